/* SPDX-License-Identifier: MIT */
/* Scopes, limits, pools and the life of a handle. */
#include "conformance/portable.h"

#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)
#define DESC(...) ACCEL_DESC(accel_buffer_desc, __VA_ARGS__)

static accel_buffer *create(struct fixture *f, const accel_buffer_desc *desc)
{
	accel_buffer *buffer;

	CHECK_OK(accel_buffer_create(f->device, desc, &buffer));
	return buffer;
}

TEST(scopes, have_their_own_names_and_those_of_tvm)
{
	static const char *const names[][2] = {
		{ "shared", "global" },
		{ "device", "global.ddr" },
		{ "scratch", "global.vtcm" },
		{ "host", "host" },
	};
	accel_scope scope;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(names); i++) {
		CHECK_OK(accel_scope_parse(names[i / 2][i % 2], &scope));
		CHECK_EQ(scope, i / 2);
	}
	CHECK_OK(accel_scope_parse(NULL, &scope));
	CHECK_EQ(scope, ACCEL_SCOPE_SHARED);
	CHECK_FAILS(accel_scope_parse("global.texture", &scope), ACCEL_INVALID_ARGUMENT,
		    "unknown scope 'global.texture'");
}

TEST(scopes, kernels_work_in_each_but_the_host_sees_only_two)
{
	static const float x[] = { 1, 2, 3 };
	static const float doubled[] = { 2, 4, 6 };
	accel_thunk *add;
	struct fixture f;

	fixture_open(&f, NULL);
	add = fixture_thunk(&f, "add", "f32[3] f32[3] -> _", NULL);
	for (accel_scope scope = 0; scope <= ACCEL_SCOPE_HOST; scope++) {
		if (scope == ACCEL_SCOPE_SCRATCH && !memory_info(f.device).scratch_size)
			continue;
		accel_buffer *a = fixture_create(&f, sizeof(x), scope, 0);
		accel_buffer *b = fixture_create(&f, sizeof(x), scope, 0);
		accel_buffer_info info = { sizeof(info) };

		CHECK_OK(accel_submit_write(f.queue, WHOLE(a), x, NULL));
		CHECK_OK(accel_submit(f.queue, add, BUFFERS(a, a, b), NULL));
		CHECK(fixture_holds(&f, WHOLE(b), doubled));
		CHECK_EQ(accel_buffer_data(b) != NULL,
			 scope == ACCEL_SCOPE_SHARED || scope == ACCEL_SCOPE_HOST);
		CHECK_OK(accel_buffer_get_info(b, &info));
		CHECK_EQ(info.scope, scope);
	}
	fixture_close(&f);
}

TEST(scopes, a_shape_gives_one_block_of_its_size)
{
	accel_buffer *buffer;
	accel_shape shape;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(accel_shape_parse("f32[3,100]", &shape));
	buffer = create(&f, DESC(.shape = &shape, .scope = ACCEL_SCOPE_DEVICE));
	CHECK_EQ(accel_buffer_size(buffer), 1200);
	accel_buffer_destroy(buffer);
	CHECK_FAILS(accel_buffer_create(f.device, DESC(.shape = &shape, .size = 1), &buffer),
		    ACCEL_INVALID_ARGUMENT, "not both");
	shape.dims[0] = shape.dims[1] = INT64_C(1) << 31;
	CHECK(accel_buffer_create(f.device, DESC(.shape = &shape), &buffer) && !buffer);
	fixture_close(&f);
}

TEST(scopes, random_alignments_hold_and_nothing_overlaps)
{
	accel_buffer *buffers[200] = { 0 };
	struct fixture f;

	fixture_open(&f, NULL);
	for (int round = 0; round < 3000; round++) {
		size_t i = test_random() % ARRAY_SIZE(buffers);
		uint64_t alignment = UINT64_C(1) << test_random() % 22;
		unsigned char *data = accel_buffer_data(buffers[i]);
		uint64_t size = accel_buffer_size(buffers[i]);

		CHECK(!size || (data[0] == i && !memcmp(data, data + 1, size - 1)));
		CHECK_OK(accel_buffer_destroy(buffers[i]));
		buffers[i] = create(&f, DESC(.size = test_random() % 9000, .alignment = alignment));
		CHECK_EQ((uintptr_t)accel_buffer_data(buffers[i]) % alignment, 0);
		memset(accel_buffer_data(buffers[i]), (int)i, accel_buffer_size(buffers[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		accel_buffer_destroy(buffers[i]);
	accel_device_trim(f.device);
	CHECK_EQ(memory_info(f.device).reserved, 0);
	fixture_close(&f);
}

TEST(scopes, bad_descriptions_are_refused)
{
	const struct {
		const accel_buffer_desc *desc;
		const char *part;
	} bad[] = {
		{ NULL, "NULL" },
		{ DESC(.scope = 9), "unknown scope 9" },
		{ DESC(.flags = 1u << 20), "unknown buffer flags" },
		{ DESC(.alignment = 384), "power of two" },
		{ DESC(.alignment = 4 * MIB), "up to 2097152" },
		{ DESC(.flags = ACCEL_BUFFER_MIRRORED), "only the device scope" },
		{ DESC(.scope = ACCEL_SCOPE_DEVICE, .flags = ACCEL_BUFFER_EXPORTABLE),
		  "can be exported" },
		{ DESC(.scope = ACCEL_SCOPE_SCRATCH, .flags = ACCEL_BUFFER_READ_ONLY), "scratch" },
		{ DESC(.flags = ACCEL_BUFFER_WORKSPACE | ACCEL_BUFFER_READ_ONLY), "workspace" },
	};
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_FAILS(accel_buffer_create(f.device, bad[i].desc, &buffer),
			    ACCEL_INVALID_ARGUMENT, bad[i].part);
	fixture_close(&f);
}

TEST(scopes, the_scratch_holds_its_capacity_and_no_more)
{
	accel_buffer *quarters[4];
	accel_buffer *buffer;
	struct fixture f;
	uint64_t size;

	fixture_open(&f, NULL);
	fixture_need(&f, "scratch");
	size = memory_info(f.device).scratch_size;
	accel_buffer_destroy(
		create(&f, DESC(.size = size, .scope = ACCEL_SCOPE_SCRATCH, .alignment = 2048)));
	for (int i = 0; i < 4; i++)
		quarters[i] = create(&f, DESC(.size = size / 4, .scope = ACCEL_SCOPE_SCRATCH));
	CHECK_EQ(memory_info(f.device).scratch_used, size);
	CHECK_FAILS(accel_buffer_create(f.device, DESC(.size = 1, .scope = ACCEL_SCOPE_SCRATCH),
					&buffer),
		    ACCEL_RESOURCE_EXHAUSTED, "0 are free, of the scratch capacity");
	accel_buffer_destroy(quarters[0]);
	accel_buffer_destroy(quarters[2]);
	CHECK_FAILS(accel_buffer_create(f.device,
					DESC(.size = size / 2, .scope = ACCEL_SCOPE_SCRATCH),
					&buffer),
		    ACCEL_RESOURCE_EXHAUSTED, "no free block is large enough");
	/* Any hole serves any size. */
	accel_buffer_destroy(
		create(&f, DESC(.size = size / 4 - 100, .scope = ACCEL_SCOPE_SCRATCH)));
	accel_buffer_destroy(quarters[1]);
	accel_buffer_destroy(create(&f, DESC(.size = size / 4 * 3, .scope = ACCEL_SCOPE_SCRATCH)));
	accel_buffer_destroy(quarters[3]);
	CHECK_EQ(memory_info(f.device).used + memory_info(f.device).scratch_used, 0);
	fixture_close(&f);
}

TEST(scopes, running_out_says_what_was_asked_used_and_free)
{
	accel_buffer *buffer;
	accel_memory_info info;
	struct fixture f;

	fixture_open_with(&f, "memory_limit=1000", NULL);
	fixture_create(&f, 400, ACCEL_SCOPE_SHARED, 0);
	fixture_create(&f, 300, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED);
	CHECK_FAILS(
		accel_buffer_create(f.device, DESC(.size = 301), &buffer), ACCEL_RESOURCE_EXHAUSTED,
		"301 bytes: 700 are in use and 300 are free, of the device's memory limit of 1000");
	accel_buffer_destroy(create(&f, DESC(.size = 300)));
	fixture_create(&f, 5000, ACCEL_SCOPE_HOST, 0);
	info = memory_info(f.device);
	CHECK(info.limit == 1000 && info.used == 700 && info.peak == 1000 &&
	      info.buffer_count == 3);
	CHECK(info.host_used >= 5000);
	fixture_close(&f);
}

TEST(scopes, freed_arenas_go_back_but_the_workspace_waits_for_a_trim)
{
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_need_memory(&f, 100 * MIB);
	accel_buffer_destroy(create(&f, DESC(.size = 100 * MIB, .scope = ACCEL_SCOPE_DEVICE)));
	CHECK_EQ(memory_info(f.device).reserved, 0);
	for (int i = 0; i < 3; i++) {
		accel_buffer_destroy(create(&f, DESC(.size = 100 * MIB, .scope = ACCEL_SCOPE_DEVICE,
						     .flags = ACCEL_BUFFER_WORKSPACE)));
		CHECK_EQ(memory_info(f.device).reserved, 100 * MIB);
	}
	accel_device_trim(f.device);
	CHECK_EQ(memory_info(f.device).reserved + memory_info(f.device).arena_count, 0);
	fixture_close(&f);
}

TEST(scopes, a_queue_reuses_what_it_has_freed_before_its_work_ends)
{
	int64_t results[50];
	accel_buffer *buffer;
	struct counter counter;
	struct hold hold;
	struct fixture f;

	fixture_open_with(&f, "memory_limit=1048592", NULL); /* 1 MiB and the counter */
	counter = counter_create(&f);
	hold = hold_queue(&f, f.queue);
	for (int64_t i = 0; i < (int64_t)ARRAY_SIZE(results); i++) {
		CHECK_OK(accel_queue_alloc(f.queue, DESC(.size = MIB, .scope = ACCEL_SCOPE_DEVICE),
					   &buffer));
		CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), &i, 8, NULL));
		CHECK_OK(counter_increment(&counter, f.queue, buffer, NULL));
		CHECK_OK(accel_submit_read(f.queue, &results[i], (accel_slice){ buffer, 0, 8 },
					   NULL));
		CHECK_OK(accel_queue_free(f.queue, buffer));
	}
	/* Nobody else may have it yet. */
	CHECK_FAILS(accel_buffer_create(f.device, DESC(.size = MIB), &buffer),
		    ACCEL_RESOURCE_EXHAUSTED, "that work still uses hold 1048576");
	hold_release(hold);
	fixture_finish(&f);
	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		CHECK_EQ(results[i], i + 1);
	EVENTUALLY(memory_info(f.device).used == 16);
	fixture_close(&f);
}

TEST(scopes, a_queue_does_not_reuse_what_another_queue_uses)
{
	accel_buffer *first;
	accel_buffer *second;
	accel_queue *other;
	struct hold hold;
	struct fixture f;
	void *data;

	fixture_open(&f, NULL);
	CHECK_OK(accel_queue_create(f.device, NULL, &other));
	hold = hold_queue(&f, other);
	CHECK_OK(accel_queue_alloc(f.queue, DESC(.size = 64), &first));
	data = accel_buffer_data(first);
	CHECK_OK(accel_submit_fill(other, WHOLE(first), "x", 1, NULL));
	CHECK_OK(accel_queue_free(f.queue, first));
	CHECK_OK(accel_queue_alloc(f.queue, DESC(.size = 64), &second));
	CHECK(accel_buffer_data(second) != data);
	hold_release(hold);
	accel_buffer_destroy(second);
	accel_queue_destroy(other);
	fixture_close(&f);
}

TEST(scopes, stale_and_foreign_handles_are_refused)
{
	uint64_t junk[32] = { 1, 2, 3 };
	accel_buffer *bad[2] = { NULL, (accel_buffer *)junk };
	accel_buffer *newer;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, NULL);
	thunk = fixture_thunk(&f, "noop", "-> s64[]", NULL);
	bad[0] = create(&f, DESC(.size = 8));
	CHECK_OK(accel_buffer_destroy(bad[0]));
	newer = fixture_values(&f, 1);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		const char *part = "has been destroyed, or is no buffer";

		CHECK_FAILS(accel_buffer_destroy(bad[i]), ACCEL_INVALID_ARGUMENT, part);
		CHECK_FAILS(accel_queue_free(f.queue, bad[i]), ACCEL_INVALID_ARGUMENT, part);
		CHECK_FAILS(accel_submit(f.queue, thunk, &bad[i], 1, NULL), ACCEL_INVALID_ARGUMENT,
			    part);
		CHECK_FAILS(accel_submit_write(f.queue, (accel_slice){ bad[i], 0, 8 }, junk, NULL),
			    ACCEL_INVALID_ARGUMENT, part);
		CHECK_FAILS(accel_submit_copy(f.queue, WHOLE(newer), (accel_slice){ bad[i], 0, 8 },
					      NULL),
			    ACCEL_INVALID_ARGUMENT, part);
		CHECK(!accel_buffer_data(bad[i]));
	}
	CHECK_EQ(memory_info(f.device).used, 8);
	fixture_close(&f);
	CHECK_FAILS(accel_buffer_destroy(newer), ACCEL_INVALID_ARGUMENT, "has been destroyed");
}

static accel_status do_nothing(void *context, void *const *data, char *message)
{
	return ACCEL_OK;
}

/* A graph that fills its first parameter, and shows its second to the host. */
static accel_graph *record_demands(struct fixture *f)
{
	accel_buffer *parameters[2];
	accel_graph *graph;

	CHECK_OK(accel_graph_create(f->device, &graph));
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_graph_add_parameter(graph, 8, &parameters[i]));
	CHECK_OK(accel_graph_add_fill(graph, WHOLE(parameters[0]), "x", 1));
	CHECK_OK(accel_graph_add_host_call(graph, ACCEL_DESC(accel_host_call, .fn = do_nothing,
							     .slices = &WHOLE(parameters[1]),
							     .arg_count = 1)));
	CHECK_OK(accel_graph_finish(graph));
	return graph;
}

TEST(scopes, work_that_a_buffer_does_not_allow_is_refused)
{
	accel_buffer *plain;
	accel_buffer *weights;
	accel_buffer *private;
	accel_graph *graph;
	struct fixture f;

	fixture_open(&f, NULL);
	plain = fixture_values(&f, 1);
	weights = fixture_create(&f, 8, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY);
	private = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0);
	graph = record_demands(&f);
	CHECK_FAILS(accel_submit(f.queue, fixture_thunk(&f, "copy", "u8[8] -> _", NULL),
				 BUFFERS(plain, weights), NULL),
		    ACCEL_PERMISSION_DENIED, "result 0 of 'copy'");
	CHECK_FAILS(accel_submit_copy(f.queue, WHOLE(weights), WHOLE(plain), NULL),
		    ACCEL_PERMISSION_DENIED, "read-only");
	CHECK_FAILS(accel_submit_fill(f.queue, WHOLE(weights), "x", 1, NULL),
		    ACCEL_PERMISSION_DENIED, "read-only");
	CHECK_FAILS(accel_submit_graph(f.queue, graph,
				       (accel_slice[]){ WHOLE(weights), WHOLE(plain) }, 2, NULL),
		    ACCEL_PERMISSION_DENIED, "parameter 0");
	CHECK_FAILS(accel_submit_graph(f.queue, graph,
				       (accel_slice[]){ WHOLE(plain), WHOLE(private) }, 2, NULL),
		    ACCEL_INVALID_ARGUMENT, "shared or the host scope");
	CHECK_FAILS(accel_submit_host_call(f.queue,
					   ACCEL_DESC(accel_host_call, .fn = do_nothing,
						      .slices = &WHOLE(private), .arg_count = 1),
					   NULL),
		    ACCEL_INVALID_ARGUMENT, "shared or the host scope");
	CHECK_EQ(queue_info(f.queue).submitted, 0);
	CHECK_OK(accel_submit_graph(f.queue, graph,
				    (accel_slice[]){ WHOLE(private), WHOLE(weights) }, 2, NULL));
	CHECK(fixture_holds(&f, WHOLE(private), "xxxxxxxx"));
	accel_graph_destroy(graph);
	fixture_close(&f);
}
