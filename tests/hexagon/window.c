/* SPDX-License-Identifier: MIT */
/* More memory than addresses. Large buffers are touched only at their ends, and so cost little. */
#include "hexagon/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define WINDOW (2816 * MIB)

static void start(struct fixture *f)
{
	trial_open(f, TRIAL_DEVICE ",memory_limit=16G");
}

static accel_buffer *create(struct fixture *f, uint64_t size)
{
	return fixture_create(f, size, ACCEL_SCOPE_HOST, 0);
}

static uint8_t *bytes_of(accel_slice slice)
{
	return (uint8_t *)accel_buffer_data(slice.buffer) + slice.offset;
}

static void set_ends(accel_slice slice, uint8_t value)
{
	bytes_of(slice)[0] = value;
	bytes_of(slice)[slice.size - 1] = value + 100;
}

static void check_ends(accel_slice slice, uint8_t value)
{
	CHECK_EQ(bytes_of(slice)[0], value);
	CHECK_EQ(bytes_of(slice)[slice.size - 1], value + 100);
}

static accel_thunk *ends_thunk(struct fixture *f, uint64_t size)
{
	char shapes[64];

	snprintf(shapes, sizeof(shapes), "-> u8[%" PRIu64 "]", size);
	return fixture_thunk(f, "ends", shapes, NULL);
}

static accel_status submit(accel_queue *queue, accel_thunk *thunk, const accel_slice *slices,
			   size_t count, accel_fence *fence)
{
	return accel_submit_slices(queue, thunk, ACCEL_DESC(accel_bindings, slices, count), fence);
}

/* With a symbolic size, which only the device's check of the command can refuse. */
static accel_status touch_ends(struct fixture *f, accel_slice slice)
{
	accel_thunk *thunk = fixture_thunk(f, "ends", "-> u8[?]", NULL);
	accel_fence fence;

	set_ends(slice, 1);
	CHECK_OK(accel_submit_slices(
		f->queue, thunk,
		ACCEL_DESC(accel_bindings, &slice, 1, &(int64_t){ (int64_t)slice.size }, 1),
		&fence));
	accel_queue_clear(f->queue);
	return accel_wait(fence, PATIENCE);
}

TEST(window, serves_twelve_gib_in_any_order)
{
	accel_buffer *buffers[12];
	uint8_t counts[12] = { 0 };
	accel_thunk *thunk;
	struct fixture f;

	start(&f);
	thunk = fixture_thunk(&f, "ends", "-> u8[1073741824] u8[1073741824]", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = create(&f, GIB);
		set_ends(WHOLE(buffers[i]), 0);
	}
	for (int round = 0; round < 60; round++) {
		size_t a = round % ARRAY_SIZE(buffers);
		size_t b = test_random() % ARRAY_SIZE(buffers);

		CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(buffers[a], buffers[b]), NULL));
		counts[a]++;
		counts[b]++;
	}
	fixture_finish(&f);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		check_ends(WHOLE(buffers[i]), counts[i]);
	fixture_close(&f);
}

TEST(window, no_offset_is_truncated)
{
	static const uint64_t edges[] = { 2 * GIB, 4 * GIB, 8 * GIB };
	static const int64_t shifts[] = { -70000, -65536, -1, 0, 1, 65536, 100 * MIB };
	accel_buffer *buffer;
	struct fixture f;

	start(&f);
	buffer = create(&f, 9 * GIB + 4097);
	for (size_t i = 0; i < ARRAY_SIZE(edges) * ARRAY_SIZE(shifts); i++) {
		uint64_t offset = edges[i % 3] + (uint64_t)shifts[i / 3];
		accel_slice slice = { buffer, offset, 80000 };

		CHECK_OK(touch_ends(&f, slice));
		check_ends(slice, 2);
	}
	/* Up to the end of a file that ends within one of the device's pages. */
	CHECK_OK(touch_ends(&f, (accel_slice){ buffer, 7 * GIB, 2 * GIB + 4097 }));
	check_ends((accel_slice){ buffer, 7 * GIB, 2 * GIB + 4097 }, 2);
	fixture_close(&f);
}

TEST(window, a_size_is_served_or_refused_and_never_truncated)
{
	static const struct {
		uint64_t size;
		const char *refusal;
	} cases[] = {
		{ 2 * GIB - 1 },
		{ 2 * GIB },
		{ 2 * GIB + 1 },
		{ WINDOW },
		{ WINDOW + 1, "kernel 'ends': its operands take 2952855552 bytes of addresses, "
			      "but the device's window has 2952790016" },
		{ 4 * GIB - 1, "take 4294967296 bytes" },
		{ 4 * GIB, "operand 0 has 4294967296 bytes, more than the device can address" },
		{ 4 * GIB + 8, "operand 0 has 4294967304 bytes" },
		{ 2 },
	};
	accel_buffer *buffer;
	accel_thunk *thunk;
	struct fixture f;

	start(&f);
	buffer = create(&f, 4 * GIB + 8);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		accel_slice slice = { buffer, 0, cases[i].size };

		CHECK_FAILS(touch_ends(&f, slice), cases[i].refusal ? ACCEL_OUT_OF_RANGE : ACCEL_OK,
			    cases[i].refusal);
		check_ends(slice, cases[i].refusal ? 1 : 2);
	}
	CHECK_FAILS(fixture_try_thunk(&f, "ends", "-> f32[1073741826]", NULL, &thunk),
		    ACCEL_OUT_OF_RANGE, "operand 0 has 4294967304 bytes");
	fixture_close(&f);
}

/* Widened to f32, its arguments take 2^32 + 8 bytes. */
TEST(window, a_product_s_scratch_size_does_not_wrap)
{
	accel_buffer *both;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open_named(&f, "hexagon", NULL);
	both = create(&f, GIB + 2);
	thunk = fixture_thunk(&f, "matmul", "f16[1,536870913] f16[536870913,1] -> f32[1,1]", NULL);
	CHECK_FAILS(fixture_run(&f, thunk, BUFFERS(both, both, fixture_values(&f, 1))),
		    ACCEL_RESOURCE_EXHAUSTED, "no room for 4294967304 bytes");
	fixture_close(&f);
}

/* Each has a mapping of its own from the call before, which must not serve them together. */
TEST(window, operands_that_overlap_share_their_addresses)
{
	accel_buffer *result;
	accel_slice slices[3];
	struct fixture f;

	start(&f);
	slices[0] = (accel_slice){ create(&f, GIB), 0, 100 * MIB };
	slices[1] = (accel_slice){ slices[0].buffer, 100 * MIB - 1, 100 * MIB };
	CHECK_OK(touch_ends(&f, slices[1]));
	CHECK_OK(touch_ends(&f, slices[0]));
	result = fixture_values(&f, 1);
	slices[2] = WHOLE(result);
	CHECK_OK(submit(f.queue,
			fixture_thunk(&f, "distance", "u8[104857600] u8[104857600] -> u32[]", NULL),
			slices, 3, NULL));
	fixture_finish(&f);
	CHECK_EQ(VALUES(result)[0], 100 * MIB - 1);
	fixture_close(&f);
}

/* The one test that writes all of its buffer. A piece is a quarter of the window. */
TEST(window, fills_and_copies_go_in_pieces)
{
	const uint64_t size = 4 * GIB + 8;
	const uint64_t moved = WINDOW / 4 + MIB;
	const uint64_t edges[] = { 0, MIB, WINDOW / 4 - 8, WINDOW / 4, moved - 8 };
	const int64_t pattern = 0x0102030405060708;
	accel_buffer *buffer;
	int64_t *values;
	struct fixture f;

	start(&f);
	buffer = create(&f, size + 8);
	values = VALUES(buffer);
	values[size / 8] = 0;
	CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ buffer, 0, size }, &pattern, 8, NULL));
	fixture_finish(&f);
	for (uint64_t at = 0; at < size; at += MIB)
		CHECK(values[at / 8] == pattern && (!at || values[at / 8 - 1] == pattern));
	CHECK_EQ(values[size / 8], 0);

	/* Up by 16 bytes and down again, which a wrong order of the pieces would smear. */
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		values[edges[i] / 8] = (int64_t)i;
	for (uint64_t to = 16, from = 0, round = 0; round < 2; round++, to = 0, from = 16) {
		CHECK_OK(accel_submit_copy(f.queue, (accel_slice){ buffer, to, moved },
					   (accel_slice){ buffer, from, moved }, NULL));
		fixture_finish(&f);
		for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
			CHECK_EQ(values[(to + edges[i]) / 8], i);
		CHECK_EQ(values[(to + MIB) / 8 + 2], pattern);
	}
	fixture_close(&f);
}

/* Holds 2 GiB of the window, from a queue of its own, until the gate is opened. */
static struct gate crowd(struct fixture *f, accel_queue **queue)
{
	struct gate gate = { fixture_values(f, 2) };

	CHECK_OK(accel_queue_create(f->device, NULL, queue));
	CHECK_OK(accel_submit(*queue, fixture_thunk(f, "gate", "-> s64[2] u8[2147483648]", NULL),
			      BUFFERS(gate.buffer, create(f, 2 * GIB)), &gate.fence));
	EVENTUALLY(__atomic_load_n(&VALUES(gate.buffer)[1], __ATOMIC_SEQ_CST));
	return gate;
}

TEST(window, a_call_waits_for_room_and_can_be_cancelled_meanwhile)
{
	accel_buffer *buffer;
	accel_thunk *thunk;
	accel_queue *other;
	accel_fence fence;
	struct gate gate;
	struct fixture f;

	start(&f);
	gate = crowd(&f, &other);
	buffer = create(&f, GIB);
	thunk = ends_thunk(&f, GIB);
	CHECK_OK(touch_ends(&f, (accel_slice){ buffer, 0, GIB / 2 }));
	set_ends(WHOLE(buffer), 0);
	for (int round = 0; round < 2; round++) {
		accel_queue_clear(f.queue);
		CHECK_OK(accel_submit(f.queue, thunk, &buffer, 1, &fence));
		CHECK_FAILS(accel_wait(fence, 30 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
		if (round)
			break;
		CHECK_OK(accel_cancel(fence));
		CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_CANCELLED, "cancelled");
	}
	gate_open(gate);
	CHECK_OK(accel_wait(fence, PATIENCE));
	check_ends(WHOLE(buffer), 1);
	accel_queue_destroy(other);
	fixture_close(&f);
}

TEST(window, other_traffic_does_not_keep_a_wait_for_room_from_the_watchdog)
{
	accel_shape shape = { ACCEL_U8, 1, { GIB } };
	uint64_t give_up = test_now() + PATIENCE;
	accel_queue *other, *third;
	accel_buffer *small;
	accel_thunk *thunk;
	accel_fence fence;
	struct fixture f;

	start(&f);
	crowd(&f, &other);
	small = fixture_values(&f, 1);
	CHECK_OK(accel_queue_create(f.device, NULL, &third));
	CHECK_OK(accel_thunk_create(f.device,
				    ACCEL_DESC(accel_thunk_desc, NULL, "noop", &shape, 1,
					       .watchdog_ns = 300 * ACCEL_MILLISECOND),
				    &thunk));
	CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(create(&f, GIB)), &fence));
	while (accel_wait(fence, ACCEL_MILLISECOND) == ACCEL_DEADLINE_EXCEEDED &&
	       test_now() < give_up)
		accel_submit_fill(third, WHOLE(small), "", 1, NULL);
	CHECK_FAILS(accel_wait(fence, 0), ACCEL_DEVICE_LOST, "limit of 0.3 s");
	accel_thunk_destroy(thunk);
	accel_queue_destroy(third);
	accel_queue_destroy(other);
	fixture_close(&f);
}

TEST(window, queues_that_cannot_fit_together_take_turns)
{
	accel_buffer *buffers[4];
	accel_queue *queues[4];
	accel_thunk *thunk;
	struct fixture f;

	start(&f);
	thunk = ends_thunk(&f, 2 * GIB);
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		CHECK_OK(accel_queue_create(f.device, NULL, &queues[i]));
		buffers[i] = create(&f, 2 * GIB);
		set_ends(WHOLE(buffers[i]), 0);
	}
	for (size_t i = 0; i < 50 * ARRAY_SIZE(queues); i++)
		CHECK_OK(accel_submit(queues[i % 4], thunk, &buffers[i % 4], 1, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		CHECK_OK(accel_wait(accel_queue_fence(queues[i]), PATIENCE));
		check_ends(WHOLE(buffers[i]), 50);
		accel_queue_destroy(queues[i]);
	}
	fixture_close(&f);
}

static void add_ends(struct fixture *f, accel_graph *graph, accel_slice slice)
{
	CHECK_OK(accel_graph_add_call(graph, ends_thunk(f, slice.size),
				      ACCEL_DESC(accel_bindings, &slice, 1)));
}

TEST(window, a_graph_that_does_not_fit_is_mapped_node_by_node)
{
	accel_buffer *buffers[3];
	accel_buffer *parameter;
	accel_graph *graph;
	accel_queue *other;
	accel_fence fence;
	struct gate gate;
	struct fixture f;

	start(&f);
	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_parameter(graph, 5 * GIB, &parameter));
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		buffers[i] = create(&f, i == 2 ? 5 * GIB : i ? 2 * GIB : MIB);

	const accel_slice tail = { buffers[2], 4 * GIB + 1, GIB - 1 };

	add_ends(&f, graph, WHOLE(buffers[0]));
	add_ends(&f, graph, WHOLE(buffers[1]));
	add_ends(&f, graph, (accel_slice){ parameter, tail.offset, tail.size });
	add_ends(&f, graph, WHOLE(buffers[1]));
	CHECK_OK(accel_graph_finish(graph));
	set_ends(WHOLE(buffers[0]), 0);
	set_ends(WHOLE(buffers[1]), 0);
	set_ends(tail, 0);

	/* Its second node has to wait. */
	gate = crowd(&f, &other);
	CHECK_OK(accel_submit_graph(f.queue, graph, &WHOLE(buffers[2]), 1, &fence));
	EVENTUALLY(__atomic_load_n(bytes_of(WHOLE(buffers[0])), __ATOMIC_SEQ_CST));
	CHECK_FAILS(accel_wait(fence, 30 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	gate_open(gate);
	CHECK_OK(accel_wait(fence, PATIENCE));
	check_ends(WHOLE(buffers[0]), 1);
	check_ends(WHOLE(buffers[1]), 2);
	check_ends(tail, 1);
	accel_graph_destroy(graph);

	CHECK_OK(accel_graph_create(f.device, &graph));
	add_ends(&f, graph, (accel_slice){ buffers[2], 0, 3 * GIB });
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, &fence));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_OUT_OF_RANGE,
		    "graph node 0: its operands take 3221225472 bytes");
	accel_graph_destroy(graph);
	accel_queue_destroy(other);
	fixture_close(&f);
}
