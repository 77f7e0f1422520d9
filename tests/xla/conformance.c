/* SPDX-License-Identifier: MIT */
/* Handlers written for XLA's FFI. These join the conformance suite if the plug-in is built. */
#include "harness/fixture.h"

#include <string.h>

#define HANDLERS MODULE_PATH("xla_handlers")
#define COUNTER "Count,instantiate=MakeCounter,type_id=counter_id,type_info=counter_info"

static accel_status run_once(struct fixture *f, const char *target, const char *config)
{
	return fixture_run(f, fixture_thunk(f, target, "-> s64[3]", config),
			   BUFFERS(fixture_values(f, 3)));
}

static int64_t value_of(struct fixture *f, accel_thunk *thunk)
{
	accel_buffer *value = f->buffer_count ? f->buffers[0] : fixture_values(f, 3);

	CHECK_OK(fixture_run(f, thunk, &value, 1));
	return VALUES(value)[0];
}

TEST(ffi, a_frame_has_the_dimensions_of_its_submit)
{
	accel_buffer *x, *y;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, HANDLERS);
	x = fixture_values(&f, 8);
	y = fixture_buffer(&f, NULL, 4096);
	thunk = fixture_thunk(&f, "Describe", "f32[?0,2] -> u8[4096]",
			      "{eight_ch = {eight_ch = 7}}");
	for (int64_t rows = 1; rows <= 8; rows++) {
		accel_slice slices[] = { { x, 0, (uint64_t)rows * 8 }, { y, 0, 4096 } };
		int64_t want[] = { 3,
				   1,
				   1,
				   1,
				   ACCEL_F32,
				   ACCEL_S64,
				   2,
				   rows,
				   2,
				   1,
				   ACCEL_ATTR_DICT,
				   0,
				   1,
				   ACCEL_ATTR_SCALAR,
				   0,
				   ACCEL_S64,
				   1,
				   7 };
		accel_fence fence;

		memcpy(&want[11], "eight_ch", sizeof(*want));
		want[14] = want[11];
		CHECK_OK(accel_submit_slices(f.queue, thunk,
					     ACCEL_DESC(accel_bindings, .slices = slices,
							.slice_count = 2, .dims = &rows,
							.dim_count = 1),
					     &fence));
		CHECK_OK(accel_wait(fence, PATIENCE));
		CHECK(!memcmp(accel_buffer_data(y), want, sizeof(want)));
	}
	fixture_close(&f);
}

TEST(ffi, an_error_keeps_its_code_and_text_by_every_way)
{
	static const char *const targets[] = { "Fail", "Ready", "Later" };
	struct fixture f;

	fixture_open(&f, HANDLERS);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		CHECK_FAILS(run_once(&f, targets[i], "{code = 11}"), ACCEL_OUT_OF_RANGE,
			    "': 50%s of two lines");
		CHECK_FAILS(run_once(&f, targets[i], "{code = 18}"), ACCEL_UNKNOWN, targets[i]);
		CHECK_OK(run_once(&f, targets[i], "{code = 0}"));
	}
	CHECK_FAILS(run_once(&f, "WantsStream", NULL), ACCEL_UNIMPLEMENTED, "no GPU stream");
	fixture_close(&f);
}

TEST(ffi, each_thunk_has_a_state_until_it_is_destroyed)
{
	accel_thunk *live, *first, *second, *none;
	struct fixture f;

	fixture_open(&f, HANDLERS);
	live = fixture_thunk(&f, "LiveStates", "-> s64[]", NULL);
	CHECK_FAILS(fixture_try_thunk(&f, "Count,instantiate=MakeCounter", "", NULL, &none),
		    ACCEL_INVALID_ARGUMENT, "type_id= and type_info=");
	CHECK_FAILS(run_once(&f, "Count", NULL), ACCEL_NOT_FOUND, "instantiate=");
	CHECK_FAILS(fixture_try_thunk(&f, COUNTER, "", "{start = -7}", &none),
		    ACCEL_PERMISSION_DENIED, "two lines");
	CHECK_EQ(value_of(&f, live), 0);

	first = fixture_thunk(&f, COUNTER, "-> s64[]", "{start = 10}");
	second = fixture_thunk(&f, COUNTER, "-> s64[]", "{start = 20}");
	CHECK_EQ(value_of(&f, first), 11);
	CHECK_EQ(value_of(&f, second), 21);
	CHECK_EQ(value_of(&f, first), 12);
	CHECK_EQ(value_of(&f, live), 2);
	accel_thunk_destroy(f.thunks[--f.thunk_count]);
	EVENTUALLY(value_of(&f, live) == 1);
	fixture_close(&f);
}

TEST(ffi, a_bad_bundle_is_refused)
{
	static const struct {
		const char *target;
		accel_status status;
		const char *cause;
	} cases[] = {
		{ "TooNew", ACCEL_INVALID_ARGUMENT, "make xla XLA_INCLUDE=" },
		{ "Count,instantiate=TooNew", ACCEL_INVALID_ARGUMENT, "its instantiate handler" },
		{ "Cuont,instantiate=MakeCounter", ACCEL_NOT_FOUND, "the nearest is 'Count'" },
		{ "Count,instantiate=abort", ACCEL_NOT_FOUND, "its instantiate, 'abort'" },
		{ "Count,instantiate=counter_id", ACCEL_NOT_FOUND, "'counter_id'" },
		{ "Count,type_id=environ", ACCEL_NOT_FOUND, "'environ'" },
		{ "Count,prepare=Ready", ACCEL_INVALID_ARGUMENT, "not 'prepare'" },
		{ "Count,", ACCEL_INVALID_ARGUMENT, "expected instantiate=" },
		{ "Count,instantiate=Ready,instantiate=Fail", ACCEL_INVALID_ARGUMENT, "already" },
		{ "Count,type_info=counter_info", ACCEL_INVALID_ARGUMENT, "needs a type_id=" },
		{ "Count,type_id=counter_info,type_info=counter_id", ACCEL_INVALID_ARGUMENT,
		  "no XLA_FFI_TypeInfo" },
	};
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, HANDLERS);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(fixture_try_thunk(&f, cases[i].target, "", NULL, &thunk),
			    cases[i].status, cases[i].cause);
	CHECK_FAILS(fixture_try_thunk(&f, "Count,instantiate=Ready", "", "{code = 15}", &thunk),
		    ACCEL_DATA_LOSS, "two lines");
	fixture_close(&f);
}

TEST(ffi, a_call_learns_where_it_runs)
{
	accel_thunk *thunk;
	struct fixture f;
	int64_t run_id;

	fixture_open(&f, HANDLERS);
	thunk = fixture_thunk(&f, "Whereabouts", "-> s64[3]", NULL);
	run_id = value_of(&f, thunk);
	CHECK(value_of(&f, thunk) != run_id);
	CHECK_EQ(VALUES(f.buffers[0])[1], 0);
	CHECK_EQ(VALUES(f.buffers[0])[2], device_info(f.device).threads);
	fixture_close(&f);
}

TEST(ffi, a_pending_future_holds_up_only_its_queue)
{
	accel_queue *other;
	struct fixture f;
	struct gate gate;

	fixture_open(&f, HANDLERS);
	CHECK_OK(accel_queue_create(f.device, NULL, &other));
	gate = gate_close(&f, other, "Gate");
	CHECK_OK(run_once(&f, "Later", NULL));
	CHECK_EQ(accel_wait(gate.fence, 0), ACCEL_DEADLINE_EXCEEDED);
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	accel_queue_destroy(other);
	fixture_close(&f);
}

TEST(ffi, one_thunk_runs_on_several_queues_at_once)
{
	enum {
		QUEUES = 4,
		CALLS = 300
	};
	accel_queue *queues[QUEUES];
	accel_fence fences[QUEUES];
	accel_thunk *later, *counter;
	struct fixture f;

	fixture_open(&f, HANDLERS);
	later = fixture_thunk(&f, "Later", "-> s64[2]", NULL);
	counter = fixture_thunk(&f, COUNTER, "-> s64[]", NULL);
	for (size_t q = 0; q < QUEUES; q++) {
		CHECK_OK(accel_queue_create(f.device, NULL, &queues[q]));
		fixture_values(&f, 1);
		fixture_values(&f, 2);
	}
	for (size_t i = 0; i < (size_t)QUEUES * CALLS; i++) {
		size_t q = i % QUEUES;

		CHECK_OK(accel_submit(queues[q], counter, &f.buffers[2 * q], 1, NULL));
		CHECK_OK(accel_submit(queues[q], later, &f.buffers[2 * q + 1], 1, &fences[q]));
	}
	for (size_t q = 0; q < QUEUES; q++) {
		CHECK_OK(accel_wait(fences[q], PATIENCE));
		CHECK_EQ(VALUES(f.buffers[2 * q + 1])[0], CALLS);
		accel_queue_destroy(queues[q]);
	}
	CHECK_EQ(value_of(&f, counter), QUEUES * CALLS + 1);
	fixture_close(&f);
}

TEST(ffi, a_graph_has_several_futures_pending_at_once)
{
	struct gate gates[3] = { 0 };
	accel_thunk *thunk;
	accel_graph *graph;
	accel_fence fence;
	struct fixture f;

	fixture_open_with(&f, "threads=1", HANDLERS);
	fixture_need(&f, "shared-memory");
	thunk = fixture_thunk(&f, "Gate", "-> s64[2]", NULL);
	CHECK_OK(accel_graph_create(f.device, &graph));
	for (int i = 0; i < 3; i++) {
		gates[i].buffer = fixture_values(&f, 2);
		CHECK_OK(accel_graph_add_call(
			graph, thunk, ACCEL_DESC(accel_bindings, &WHOLE(gates[i].buffer), 1)));
	}
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, &fence));
	for (int i = 0; i < 3; i++)
		EVENTUALLY(__atomic_load_n(&VALUES(gates[i].buffer)[1], __ATOMIC_SEQ_CST));
	for (int i = 0; i < 3; i++) {
		CHECK_EQ(accel_wait(fence, ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED);
		gate_open(gates[i]);
	}
	CHECK_OK(accel_wait(fence, PATIENCE));
	accel_graph_destroy(graph);
	fixture_close(&f);
}
