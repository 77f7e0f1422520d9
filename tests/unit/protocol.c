/* SPDX-License-Identifier: MIT */
/* A host that writes nonsense gets errors, and the device carries on. */
#include "core/queue.h"
#include "harness/fixture.h"
#include "memory/buffer.h"
#include "thunk/module.h"
#include "thunk/thunk.h"

#include <accel/wire_attrs.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

static accel_status run_words(struct fixture *f, uint8_t op, uint32_t object, const uint64_t *words,
			      uint32_t count)
{
	accel_fence fence;

	accel_queue_clear(f->queue);
	CHECK_OK(queue_push(f->queue, op, object, words, count, &fence));
	return accel_wait(fence, PATIENCE);
}

TEST(protocol, bad_commands_are_named)
{
	accel_buffer *buffer;
	uint64_t arena;
	uint64_t end;
	uint32_t id;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	buffer = fixture_values(&f, 1);
	arena = buffer->arena_id;
	end = buffer->block->arena->dma.size;
	id = fixture_thunk(&f, "increment", "-> s64[]", NULL)->object.id;
	const uint64_t bad[][2] = {
		{ 0, 0 },	{ arena + ACCEL_INDEX_LIMIT, 0 }, { arena | UINT64_C(1) << 32, 0 },
		{ arena, end }, { arena, UINT64_MAX - 7 },	  { arena, 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_FAILS(run_words(&f, ACCEL_OP_CALL, id, bad[i], 2), ACCEL_INVALID_ARGUMENT,
			    "outside its arena");
	CHECK_FAILS(run_words(&f, 200, id, bad[0], 2), ACCEL_UNIMPLEMENTED, "unknown command");
	CHECK_FAILS(run_words(&f, ACCEL_OP_CALL, id + ACCEL_INDEX_LIMIT, bad[0], 2),
		    ACCEL_NOT_FOUND, "no thunk");
	CHECK_FAILS(run_words(&f, ACCEL_OP_CALL, id, bad[0], 1), ACCEL_INVALID_ARGUMENT, "1 words");
	CHECK_OK(run_words(&f, ACCEL_OP_CALL, id, (uint64_t[]){ arena, end - 8 }, 2));
	fixture_close(&f);
}

TEST(protocol, the_device_refuses_to_write_a_read_only_arena)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	const uint64_t arena =
		fixture_create(&f, 8, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY)->arena_id;
	const uint32_t id = fixture_thunk(&f, "increment", "-> s64[]", NULL)->object.id;

	CHECK_FAILS(run_words(&f, ACCEL_OP_CALL, id, (uint64_t[]){ arena, 0 }, 2),
		    ACCEL_INVALID_ARGUMENT, "read-only");
	CHECK_FAILS(run_words(&f, ACCEL_OP_FILL, 0, (uint64_t[]){ arena, 0, 8, 0 }, 4),
		    ACCEL_INVALID_ARGUMENT, "read-only");
	CHECK_FAILS(run_words(&f, ACCEL_OP_COPY, 0, (uint64_t[]){ arena, 0, arena, 8, 8 }, 5),
		    ACCEL_INVALID_ARGUMENT, "read-only");
	fixture_close(&f);
}

/* Mostly values that get past the first checks. */
static uint64_t plausible(const uint64_t *known, size_t count)
{
	switch (test_random() % 4) {
	case 0:
		return test_random() >> test_random() % 64;
	case 1:
		return test_random() % 64;
	default:
		return known[test_random() % count];
	}
}

TEST(protocol, random_commands_leave_the_device_alive)
{
	/* Not ACCEL_OP_HOST or ACCEL_OP_WAIT, which would rightly wait for ever. */
	static const uint8_t ops[] = { 0,
				       ACCEL_OP_CALL,
				       ACCEL_OP_CALL,
				       ACCEL_OP_NOTHING,
				       ACCEL_OP_COPY,
				       ACCEL_OP_FILL,
				       ACCEL_OP_LAUNCH,
				       99 };
	uint64_t words[ACCEL_MAX_WORDS];
	size_t succeeded = 0;
	struct fixture f;

	fixture_open(&f, NULL);
	const uint64_t values[] = { fixture_values(&f, 1)->arena_id, 0, 4096 };
	const uint64_t ids[] = {
		fixture_thunk(&f, "noop", "f32[4] ->", NULL)->object.id,
		fixture_thunk(&f, "softmax", "f32[?0,?1] -> _", NULL)->object.id,
	};

	for (int round = 0; round < 20000; round++) {
		uint32_t count = test_random() % (round % 16 ? 8 : ACCEL_MAX_WORDS + 1);
		accel_status status;

		for (uint32_t i = 0; i < count; i++)
			words[i] = plausible(values, ARRAY_SIZE(values));
		status = run_words(&f, ops[test_random() % ARRAY_SIZE(ops)],
				   (uint32_t)plausible(ids, ARRAY_SIZE(ids)), words, count);
		if (status == ACCEL_DEVICE_LOST || status == ACCEL_DEADLINE_EXCEEDED)
			CHECK_OK(status);
		succeeded += !status;
	}
	CHECK(succeeded > 10);
	fixture_close(&f);
}

static accel_status ask(accel_device *device, struct accel_request wire)
{
	struct request request = { .message.request = wire };

	return request_call(device, &request, NULL);
}

TEST(protocol, bad_requests_are_named)
{
	const uint32_t id = ACCEL_INDEX_LIMIT + 500;
	struct fixture f;

	fixture_open(&f, NULL);
	const struct accel_span span = { (uint32_t)fixture_values(&f, 1)->arena_id,
					 .size = 1 << 20 };
	const struct {
		struct accel_request request;
		const char *cause;
	} cases[] = {
		{ { 999 }, "unknown request" },
		{ { ACCEL_REQUEST_HELLO }, "second hello" },
		{ { ACCEL_REQUEST_ARENA_MAP, 5 }, "no generation" },
		{ { ACCEL_REQUEST_ARENA_MAP, span.arena }, "is taken" },
		{ { ACCEL_REQUEST_ARENA_MAP, id, .arena.size = 4096 }, "not a sealed memfd" },
		{ { ACCEL_REQUEST_ARENA_UNMAP, 0 }, "no object" },
		{ { ACCEL_REQUEST_QUEUE_CREATE, id, { span.arena, .size = UINT64_MAX } },
		  "outside" },
		{ { ACCEL_REQUEST_QUEUE_CREATE, id, span, .queue = { 1, 3 } }, "malformed" },
		{ { ACCEL_REQUEST_QUEUE_CREATE, id, span, .queue = { 1, 65536 } }, "malformed" },
		{ { ACCEL_REQUEST_QUEUE_CREATE, id, span, .queue = { 1, 4 } }, "did not reach" },
		{ { ACCEL_REQUEST_MODULE_LOAD, id, span }, "too long" },
		{ { ACCEL_REQUEST_MODULE_LIST, id, span }, "no module" },
		{ { ACCEL_REQUEST_THUNK_CREATE, id, span, .thunk.arg_count = UINT32_MAX },
		  "malformed" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK(ask(f.device, cases[i].request));
		CHECK_CONTAINS(accel_error_message(), cases[i].cause);
	}
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
	fixture_close(&f);
}

static void check_kept(struct fixture *f, uint32_t op, uint32_t id)
{
	CHECK_FAILS(ask(f->device, (struct accel_request){ op, id }), ACCEL_FAILED_PRECONDITION,
		    "in use");
}

TEST(protocol, an_object_that_another_uses_is_not_destroyed)
{
	accel_buffer *value;
	accel_thunk *thunk;
	accel_graph *graph;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	value = fixture_values(&f, 1);
	thunk = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_call(graph, thunk,
				      ACCEL_DESC(accel_bindings, &WHOLE(value), .slice_count = 1)));
	CHECK_OK(accel_graph_finish(graph));

	check_kept(&f, ACCEL_REQUEST_THUNK_DESTROY, thunk->object.id);
	check_kept(&f, ACCEL_REQUEST_MODULE_UNLOAD, f.module->object.id);
	check_kept(&f, ACCEL_REQUEST_ARENA_UNMAP, f.queue->arena->object.id);
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, NULL));
	fixture_finish(&f);
	CHECK_EQ(VALUES(value)[0], 1);
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(protocol, damaged_thunk_requests_leave_the_device_alive)
{
	const struct {
		accel_shape shapes[2];
		struct accel_wire_attr attrs[2];
		double eps;
		char names[8];
		char target[16];
	} good = {
		{ { ACCEL_F32, 2, { 2, 3 } } },
		{ { ACCEL_ATTR_DICT, 0, 43, 16, 1 }, { ACCEL_ATTR_SCALAR, ACCEL_F64, 40, 32, 1 } },
		0.5,
		"eps",
		"rms_norm",
	};
	const size_t attrs_at = sizeof(good.shapes);
	size_t refused = 0;
	accel_buffer *data;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(accel_module_load(f.device, NULL, &f.module));
	data = fixture_buffer(&f, NULL, sizeof(good));
	struct accel_request request = {
		.id = ACCEL_INDEX_LIMIT + 500,
		.data = { (uint32_t)data->arena_id, 0, data->offset, sizeof(good) },
		.thunk = { f.module->object.id, ACCEL_THUNK_INFER_RESULTS, 1, 1, 48 },
	};

	for (int round = 0; round < 2000; round++) {
		unsigned char *bytes = memcpy(accel_buffer_data(data), &good, sizeof(good));
		accel_status status;

		if (round)
			bytes[round % 2 ? test_random() % 24 : attrs_at + test_random() % 64] =
				(unsigned char)(test_random() >> (56 + test_random() % 8));
		request.op = ACCEL_REQUEST_THUNK_CREATE;
		status = ask(f.device, request);
		CHECK(round ? status != ACCEL_DEVICE_LOST : !status);
		refused += status != 0;
		request.op = ACCEL_REQUEST_THUNK_DESTROY;
		CHECK_EQ(ask(f.device, request), status ? ACCEL_NOT_FOUND : ACCEL_OK);
	}
	CHECK(refused > 500);
	fixture_close(&f);
}

TEST(protocol, damaged_graphs_leave_the_device_alive)
{
	size_t launched = 0;
	accel_buffer *target;
	accel_buffer *data;
	struct fixture f;

	fixture_open(&f, NULL);
	target = fixture_values(&f, 64);
	const uint32_t thunk = fixture_thunk(&f, "softmax", "f32[?0] -> _", NULL)->object.id;
	/* clang-format off */
	const uint64_t good[] = {
		0, 0, 64,
		target->arena_id, target->offset + 64, 64,
		accel_header(ACCEL_OP_FILL, 0, 4, 0), 0, 0, 64, 1,
		accel_header(ACCEL_OP_CALL, 0, 5, thunk), 0, 0, 1, 0, 16,
		accel_header(ACCEL_OP_NOTHING, 0, 0, 0),
		accel_header(ACCEL_OP_COPY, 0, 5, 0), 1, 0, 0, 8, 16,
		UINT64_C(1) << 32, UINT64_C(2) << 32 | 1, UINT64_C(3) << 32 | 2,
	};
	/* clang-format on */

	data = fixture_buffer(&f, NULL, sizeof(good));
	struct accel_request request = {
		.id = ACCEL_INDEX_LIMIT + 500,
		.data = { (uint32_t)data->arena_id, 0, data->offset, sizeof(good) },
		.graph = { 0, 1, 2, 4, 3 },
	};

	for (int round = 0; round < 2000; round++) {
		uint64_t *words = memcpy(accel_buffer_data(data), good, sizeof(good));
		accel_status status;

		if (round)
			words[test_random() % ARRAY_SIZE(good)] ^= UINT64_C(1)
								   << test_random() % 64;
		/* A host step would rightly wait for ever. */
		if (ACCEL_HEADER_OP(words[17]) == ACCEL_OP_HOST)
			continue;
		request.op = ACCEL_REQUEST_GRAPH_CREATE;
		if (ask(f.device, request)) {
			CHECK(round && !health_of(f.device).faults);
			continue;
		}
		status = run_words(&f, ACCEL_OP_LAUNCH, request.id,
				   (uint64_t[]){ target->arena_id, target->offset, round % 2 }, 3);
		CHECK(status == ACCEL_OK || status == ACCEL_INVALID_ARGUMENT);
		launched += !status;
		request.op = ACCEL_REQUEST_GRAPH_DESTROY;
		CHECK_OK(ask(f.device, request));
	}
	CHECK(launched > 50 && launched < 1000);
	fixture_close(&f);
}

/* Of the test's own, since the library would take what comes back on one of its own for a fault. */
static struct accel_ring open_raw_queue(struct fixture *f, uint32_t depth, int doorbell, int line)
{
	accel_buffer *memory = fixture_buffer(f, NULL, accel_ring_size(depth));
	struct request request = { .message = { .handle_count = 2,
						.handles = { doorbell, line } } };

	request.message.request = (struct accel_request){
		ACCEL_REQUEST_QUEUE_CREATE,
		ACCEL_INDEX_LIMIT + 500,
		{ (uint32_t)memory->arena_id, 0, memory->offset, accel_ring_size(depth) },
		.queue = { 1, depth },
	};
	CHECK_OK(request_call(f->device, &request, NULL));
	return accel_ring_at(accel_buffer_data(memory), depth);
}

/* Answers any host step with whatever its reply holds. */
static bool has_ended(struct accel_ring ring, uint64_t seq, int doorbell)
{
	accel_publish(&ring.header->host_replies[0].seq,
		      accel_acquire(&ring.header->host_requests[0].ticket));
	CHECK(!eventfd_write(doorbell, 1));
	sched_yield();
	return accel_acquire(&ring.header->done) == seq;
}

TEST(protocol, a_ring_full_of_noise_leaves_the_device_alive)
{
	const uint32_t depth = 4;
	int doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	int line = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	struct accel_ring ring;
	uint64_t next = 1;
	struct fixture f;

	fixture_open(&f, NULL);
	ring = open_raw_queue(&f, depth, doorbell, line);
	for (int round = 0; round < 500; round++) {
		struct accel_slot *slot = &ring.slots[next & ring.mask];
		uint32_t count = test_random() % (round % 2 ? 6 : UINT16_MAX + 1);
		uint8_t flags = round % 8 ? test_random() % 8 : test_random();
		uint64_t *words = (uint64_t *)ring.header;

		for (size_t i = 0; i < accel_ring_size(depth) / sizeof(*words); i++)
			accel_write_once(&words[i], test_random() | UINT64_C(1) << 63);
		accel_write_once(&ring.header->held, 0);
		slot->head.header = accel_header(test_random() % 9, flags | ACCEL_COMMAND_CLEAR,
						 count, (uint32_t)test_random());
		accel_publish(&slot->seq, next);
		next += accel_slots_for(count < ACCEL_MAX_WORDS ? count : ACCEL_MAX_WORDS);
		EVENTUALLY(has_ended(ring, next - 1, doorbell));
	}
	CHECK_OK(ask(f.device, (struct accel_request){ ACCEL_REQUEST_QUEUE_DESTROY,
						       ACCEL_INDEX_LIMIT + 500 }));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
	fixture_close(&f);
	close(doorbell);
	close(line);
}
