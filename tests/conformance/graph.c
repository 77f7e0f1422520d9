/* SPDX-License-Identifier: MIT */
#include "conformance/portable.h"

#include <stdatomic.h>
#include <string.h>

static accel_graph *new_graph(const struct fixture *f)
{
	accel_graph *graph;

	CHECK_OK(accel_graph_create(f->device, &graph));
	return graph;
}

static accel_buffer *new_parameter(accel_graph *graph, uint64_t size)
{
	accel_buffer *parameter;

	CHECK_OK(accel_graph_add_parameter(graph, size, &parameter));
	return parameter;
}

static accel_status add_call(accel_graph *graph, accel_thunk *thunk, accel_buffer *const *buffers,
			     size_t count)
{
	accel_slice slices[4];

	for (size_t i = 0; i < count; i++)
		slices[i] = WHOLE(buffers[i]);
	return accel_graph_add_call(graph, thunk, ACCEL_DESC(accel_bindings, slices, count));
}

static accel_status launch(struct fixture *f, accel_graph *graph, const accel_slice *parameters,
			   size_t count)
{
	accel_fence fence;
	accel_status status = accel_submit_graph(f->queue, graph, parameters, count, &fence);

	accel_queue_clear(f->queue);
	return status ?: accel_wait(fence, PATIENCE);
}

static size_t depth_of(accel_graph *graph)
{
	accel_graph_info info = { sizeof(info) };

	CHECK_OK(accel_graph_get_info(graph, &info));
	return info.depth;
}

TEST(graph, is_one_command_that_keeps_what_it_names)
{
	const accel_shape shapes[2] = { { ACCEL_S32 }, { ACCEL_S32 } };
	accel_buffer *weight;
	accel_buffer *values;
	accel_graph *graph;
	accel_thunk *add;
	accel_buffer *x;
	struct fixture f;

	fixture_open(&f, NULL);
	values = fixture_buffer(&f, (int32_t[]){ 1, 2, 3 }, 12);
	CHECK_OK(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, .size = 4), &weight));
	*(int32_t *)accel_buffer_data(weight) = 10;
	CHECK_OK(accel_thunk_create(
		f.device, ACCEL_DESC(accel_thunk_desc, NULL, "add", shapes, 2, NULL, 1), &add));
	graph = new_graph(&f);
	x = new_parameter(graph, 4);
	CHECK_OK(add_call(graph, add, BUFFERS(x, weight, x)));
	CHECK_OK(add_call(graph, add, BUFFERS(x, x, x)));
	accel_buffer_destroy(weight);
	accel_thunk_destroy(add);
	CHECK_OK(accel_graph_finish(graph));
	CHECK_EQ(depth_of(graph), 2);

	for (uint64_t i = 0; i < 3; i++)
		CHECK_OK(accel_submit_graph(f.queue, graph, &(accel_slice){ values, 4 * i, 4 }, 1,
					    NULL));
	accel_graph_destroy(graph);
	CHECK_OK(accel_wait(accel_queue_fence(f.queue), PATIENCE));
	CHECK(!memcmp(accel_buffer_data(values), (int32_t[]){ 22, 24, 26 }, 12));
	CHECK_EQ(queue_info(f.queue).executed, 3);
	EVENTUALLY(memory_info(f.device).used == 12);
	fixture_close(&f);
}

TEST(graph, misuse_is_refused)
{
	accel_graph *graphs[2];
	accel_buffer *parameter;
	accel_buffer *value;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	value = fixture_values(&f, 2);
	thunk = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	graphs[0] = new_graph(&f);
	graphs[1] = new_graph(&f);
	parameter = new_parameter(graphs[0], 8);
	CHECK(!accel_buffer_data(parameter));
	accel_buffer_destroy(parameter);
	CHECK_FAILS(add_call(graphs[1], thunk, &parameter, 1), ACCEL_INVALID_ARGUMENT,
		    "its own graph");
	CHECK_FAILS(fixture_run(&f, thunk, &parameter, 1), ACCEL_INVALID_ARGUMENT, "its own graph");
	CHECK_FAILS(accel_graph_add_fill(graphs[0], (accel_slice){ parameter, 1, 8 }, "", 1),
		    ACCEL_OUT_OF_RANGE, "overrun");
	CHECK_OK(add_call(graphs[0], thunk, &parameter, 1));
	CHECK_FAILS(launch(&f, graphs[0], &WHOLE(value), 1), ACCEL_FAILED_PRECONDITION, "finish");

	CHECK_OK(accel_graph_finish(graphs[0]));
	CHECK_FAILS(accel_graph_finish(graphs[0]), ACCEL_FAILED_PRECONDITION, "has ended");
	CHECK_FAILS(add_call(graphs[0], thunk, &value, 1), ACCEL_FAILED_PRECONDITION, "has ended");
	CHECK_FAILS(launch(&f, graphs[0], NULL, 0), ACCEL_INVALID_ARGUMENT, "has 1 parameters");
	CHECK_FAILS(launch(&f, graphs[0], &(accel_slice){ value, 0, 7 }, 1), ACCEL_OUT_OF_RANGE,
		    "parameter 0 of the graph: it needs 8 bytes");
	CHECK_FAILS(launch(&f, graphs[0], &(accel_slice){ value, 4, 8 }, 1), ACCEL_INVALID_ARGUMENT,
		    "not a multiple of 8");

	for (int i = 0; i < ACCEL_MAX_OPERANDS; i++)
		new_parameter(graphs[1], 0);
	CHECK_FAILS(accel_graph_add_parameter(graphs[1], 0, &parameter), ACCEL_RESOURCE_EXHAUSTED,
		    "256");
	CHECK_OK(accel_graph_add_call(
		graphs[1], fixture_thunk(&f, "dims", "s8[?0] -> s64[2]", NULL),
		ACCEL_DESC(accel_bindings, (accel_slice[]){ WHOLE(value), WHOLE(value) }, 2,
			   &(int64_t){ 3 }, 1)));
	CHECK_FAILS(accel_graph_finish(graphs[1]), ACCEL_INVALID_ARGUMENT,
		    "graph node 0: kernel 'dims': s8[3] is odd");
	accel_graph_destroy(graphs[0]);
	accel_graph_destroy(graphs[1]);
	fixture_close(&f);
}

TEST(graph, may_be_empty)
{
	accel_graph *graph;
	struct fixture f;

	fixture_open(&f, NULL);
	graph = new_graph(&f);
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(launch(&f, graph, NULL, 0));
	accel_graph_destroy(graph);
	fixture_close(&f);
}

static accel_status arrive(void *context, void *const *data, char *message)
{
	_Atomic int64_t *state = data[0];

	for (state[0]++; state[0] < state[1];)
		test_sleep(100000);
	return ACCEL_OK;
}

/* Each branch is a chain of a fill and then a node that returns only when all are there. */
TEST(graph, independent_branches_overlap_with_each_other_the_host_and_other_queues)
{
	accel_graph *graph;
	accel_queue *second;
	accel_buffer *state;
	accel_thunk *thunk;
	accel_fence fence;
	struct fixture f;

	fixture_open_with(&f, "threads=3", MODULE_PATH("probe"));
	fixture_need(&f, "shared-memory");
	fixture_need_threads(&f, 3);
	CHECK_OK(accel_queue_create(f.device, NULL, &second));
	state = fixture_buffer(&f, (int64_t[]){ 0, 8 }, 16);
	thunk = fixture_thunk(&f, "rendezvous", "s64[2] -> s64[]", NULL);
	graph = new_graph(&f);
	accel_buffer *parameter = new_parameter(graph, 24);

	for (uint64_t i = 0; i < 3; i++) {
		accel_slice slices[] = { WHOLE(state), { parameter, 8 * i, 8 } };

		CHECK_OK(accel_graph_add_fill(graph, slices[1], "", 1));
		CHECK_OK(accel_graph_add_call(graph, thunk, ACCEL_DESC(accel_bindings, slices, 2)));
	}
	CHECK_OK(accel_graph_add_host_call(
		graph, ACCEL_DESC(accel_host_call, arrive, NULL, &WHOLE(state), 1)));
	CHECK_OK(accel_graph_finish(graph));
	CHECK_EQ(depth_of(graph), 2);

	CHECK_OK(accel_submit_graph(second, graph, &(accel_slice){ fixture_values(&f, 3), 0, 24 },
				    1, &fence));
	CHECK_OK(launch(&f, graph, &(accel_slice){ fixture_values(&f, 3), 0, 24 }, 1));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_EQ(VALUES(state)[0], 8);
	accel_graph_destroy(graph);
	accel_queue_destroy(second);
	fixture_close(&f);
}

/* Launches until the first and last of some independent nodes ran on one thread, or on two. */
static void check_threads(const char *config, bool shared)
{
	accel_buffer *ids[2];
	accel_graph *graph;
	struct fixture f;
	int streak = 0;

	fixture_open_with(&f, "threads=2", MODULE_PATH("probe"));
	fixture_need_threads(&f, 2);
	graph = new_graph(&f);
	for (int i = 0; i < 2; i++) {
		ids[i] = fixture_values(&f, 1);
		CHECK_OK(add_call(graph, fixture_thunk(&f, "thread_id", "-> s64[]", config),
				  &ids[i], 1));
	}
	CHECK_OK(accel_graph_finish(graph));
	for (int i = 0; i < 1000 && streak < 10; i++) {
		CHECK_OK(launch(&f, graph, NULL, 0));
		streak = (VALUES(ids[0])[0] == VALUES(ids[1])[0]) == shared ? streak + 1 : 0;
	}
	CHECK_EQ(streak, 10);
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(graph, uses_threads_only_where_they_pay)
{
	check_threads("{delay_us = 5000}", false);
	check_threads(NULL, true);
}

TEST(graph, a_failure_names_its_node_and_stops_what_depends_on_it)
{
	for (int parallel = 0; parallel < 2; parallel++) {
		accel_buffer *value;
		struct counter counter;
		accel_graph *graph;
		struct fixture f;

		fixture_open(&f, NULL);
		value = fixture_values(&f, 1);
		counter = counter_create(&f);
		graph = new_graph(&f);
		CHECK_OK(add_call(graph, counter.add, BUFFERS(value, counter.one, value)));
		CHECK_OK(add_call(graph, counter.matmul, BUFFERS(value, value, value)));
		CHECK_OK(add_call(graph, counter.add, BUFFERS(value, counter.one, value)));
		if (parallel)
			CHECK_OK(add_call(graph, counter.add,
					  BUFFERS(counter.one, counter.one, counter.spare)));
		CHECK_OK(accel_graph_finish(graph));
		for (int i = 1; i <= 3; i++) {
			CHECK_FAILS(launch(&f, graph, NULL, 0), FAILURE,
				    "graph node 1: " FAILURE_TEXT);
			CHECK_EQ(VALUES(value)[0], i);
		}
		accel_graph_destroy(graph);
		fixture_close(&f);
	}
}

TEST(graph, a_cancelled_launch_starts_no_more_nodes)
{
	for (int parallel = 0; parallel < 2; parallel++) {
		accel_buffer *state;
		accel_buffer *value;
		accel_graph *graph;
		accel_fence fence;
		struct fixture f;

		fixture_open(&f, MODULE_PATH("probe"));
		fixture_need(&f, "shared-memory");
		state = fixture_buffer(&f, (int64_t[]){ 0, 2 }, 16);
		value = fixture_values(&f, 1);
		graph = new_graph(&f);
		CHECK_OK(add_call(graph, fixture_thunk(&f, "rendezvous", "s64[2] -> s64[]", NULL),
				  BUFFERS(state, value)));
		CHECK_OK(add_call(graph, fixture_thunk(&f, "increment", "-> s64[]", NULL), &value,
				  1));
		if (parallel)
			CHECK_OK(accel_graph_add_fill(
				graph, (accel_slice){ fixture_values(&f, 1), 0, 8 }, "", 1));
		CHECK_OK(accel_graph_finish(graph));
		CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, &fence));
		EVENTUALLY(__atomic_load_n(VALUES(state), __ATOMIC_SEQ_CST));
		CHECK_OK(accel_cancel(fence));
		CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_CANCELLED,
			    "cancelled before it started");
		CHECK_EQ(VALUES(value)[0], 0);
		accel_graph_destroy(graph);
		fixture_close(&f);
	}
}

/* By pairs there would be billions of edges, and past the size limit the graph would be refused. */
TEST(graph, many_writers_and_many_readers_need_few_edges)
{
	enum {
		WIDTH = 25000
	};
	accel_buffer *cells;
	accel_thunk *reader;
	accel_graph *graph;
	struct fixture f;

	fixture_open(&f, NULL);
	cells = fixture_values(&f, WIDTH);
	reader = fixture_thunk(&f, "noop", "s64[25000] ->", NULL);
	graph = new_graph(&f);
	for (uint64_t round = 1; round <= 2; round++) {
		for (uint64_t i = 0; i < WIDTH; i++)
			CHECK_OK(accel_graph_add_fill(graph, (accel_slice){ cells, 8 * i, 8 },
						      &(uint64_t){ round * i }, 8));
		for (int i = 0; i < WIDTH; i++)
			CHECK_OK(add_call(graph, reader, &cells, 1));
	}
	CHECK_OK(accel_graph_finish(graph));
	CHECK_EQ(depth_of(graph), 4);
	CHECK_OK(launch(&f, graph, NULL, 0));
	for (int i = 0; i < WIDTH; i++)
		CHECK_EQ(VALUES(cells)[i], 2 * i);
	accel_graph_destroy(graph);
	fixture_close(&f);
}
