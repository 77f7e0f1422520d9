/* SPDX-License-Identifier: MIT */
/* Creating thunks, and binding operands to them. */
#include "harness/fixture.h"

#include <string.h>

static accel_thunk_info info_of(const accel_thunk *thunk)
{
	accel_thunk_info info = { sizeof(info) };

	CHECK_OK(accel_thunk_get_info(thunk, &info));
	return info;
}

static accel_status run_slices(struct fixture *f, accel_thunk *thunk, const accel_slice *slices,
			       size_t count, const int64_t *dims, size_t dim_count)
{
	accel_bindings bindings = { sizeof(bindings), slices, count, dims, dim_count };
	accel_fence fence;
	accel_status status = accel_submit_slices(f->queue, thunk, &bindings, &fence);

	accel_queue_clear(f->queue);
	return status ?: accel_wait(fence, PATIENCE);
}

TEST(thunk, results_come_from_the_rule)
{
	accel_thunk_info info;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, NULL);
	info = info_of(fixture_thunk(&f, "matmul", "s8[?0,3] s8[3,5] -> _", "{}"));
	CHECK(info.arg_count == 2 && info.result_count == 1 && info.dim_count == 1);
	CHECK(!strcmp(info.target, "matmul") && !strcmp(info.config, "{}"));
	CHECK(info.results[0].dtype == ACCEL_S32 && info.results[0].dims[0] == ACCEL_DIM(0));
	CHECK_FAILS(fixture_try_thunk(&f, "matmul", "f32[2,3] f32[3,5] -> f32[5,2]", NULL, &thunk),
		    ACCEL_INVALID_ARGUMENT,
		    "has shape f32[5,2], but these arguments give f32[2,5]");
	fixture_close(&f);
}

TEST(thunk, results_are_like_the_first_argument_without_a_rule)
{
	char text[ACCEL_SHAPE_TEXT_SIZE];
	accel_thunk_info info;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	info = info_of(fixture_thunk(&f, "sum", "u16[7,2] f32[] -> _ _", NULL));
	CHECK(!strcmp(accel_shape_format(&info.results[1], text, sizeof(text)), "u16[7,2]"));
	CHECK_FAILS(fixture_try_thunk(&f, "sum", "-> _", NULL, &thunk), ACCEL_INVALID_ARGUMENT,
		    "give the results' shapes");
	fixture_close(&f);
}

TEST(thunk, is_held_to_what_its_kernel_declares)
{
	static const char *const cases[][3] = {
		{ "f32[] s8[] -> s64[]", NULL, "takes 3 arguments, not 2" },
		{ "f32[] s8[] c64[] ->", NULL, "gives 1 result, not 0" },
		{ "f64[] s8[] c64[] -> s64[]", NULL, "argument 0 has type f64, but must be f32" },
		{ "f32[] s16[] c64[] -> s64[]", NULL,
		  "argument 1 has type s16, but must be s8|u8" },
		{ "f32[] u8[] c64[] -> _", NULL, "result 0 has type f32" },
		{ "f32[] u8[] c64[] -> s64[]", "{alph = 1}", "unknown attribute 'alph'; it takes" },
		{ "f32[] u8[] c64[] -> s64[]", "{alpha = }", "column 10" },
	};
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_FAILS(fixture_try_thunk(&f, "typed", cases[i][0], cases[i][1], &thunk),
			    ACCEL_INVALID_ARGUMENT, cases[i][2]);
		CHECK_CONTAINS(accel_error_message(), "'typed'");
	}
	fixture_thunk(&f, "typed", "f32[] u8[] pred[0] -> s64[]", "{beta = 1}");
	fixture_close(&f);
}

TEST(thunk, malformed_descriptions_are_refused)
{
	static const accel_shape bad[] = {
		{ 13, 0 },
		{ ACCEL_F32, ACCEL_MAX_RANK + 1 },
		{ ACCEL_F32, 1, { ACCEL_DIM(ACCEL_MAX_DIMS) } },
		{ ACCEL_F32, 2, { INT64_MAX, 2 } },
	};
	accel_thunk_desc desc = { sizeof(desc), .target = "noop", .arg_count = 1 };
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_FAILS(accel_thunk_create(f.device, &desc, &thunk), ACCEL_INVALID_ARGUMENT, "args");
	for (desc.args = bad; desc.args < bad + ARRAY_SIZE(bad); desc.args++) {
		CHECK(accel_thunk_create(f.device, &desc, &thunk) && !thunk);
		CHECK_CONTAINS(accel_error_message(), "argument 0");
	}
	desc.result_count = SIZE_MAX;
	CHECK_FAILS(accel_thunk_create(f.device, &desc, &thunk), ACCEL_RESOURCE_EXHAUSTED, "256");
	fixture_close(&f);
}

TEST(thunk, any_count_of_operands_crosses_the_end_of_the_ring)
{
	static const size_t counts[] = { 1, 2, 3, 4, 6, 7, 10, 11, 100, ACCEL_MAX_OPERANDS };
	static accel_shape shapes[ACCEL_MAX_OPERANDS];
	accel_slice slices[ACCEL_MAX_OPERANDS];
	accel_buffer *values;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	values = fixture_values(&f, ACCEL_MAX_OPERANDS);
	for (size_t i = 0; i < ACCEL_MAX_OPERANDS; i++) {
		shapes[i].dtype = ACCEL_S64;
		slices[i] = (accel_slice){ values, 8 * i, 8 };
	}
	for (int round = 0; round < 300; round++) {
		size_t last = counts[test_random() % ARRAY_SIZE(counts)] - 1;
		accel_thunk *thunk;
		int64_t want = 0;

		CHECK_OK(accel_thunk_create(
			f.device,
			ACCEL_DESC(accel_thunk_desc, f.module, "sum", shapes, last, shapes, 1),
			&thunk));
		for (size_t i = 0; i < last; i++) {
			VALUES(values)[i] = (int64_t)(test_random() % 1000);
			want += (int64_t)(i + 1) * VALUES(values)[i];
		}
		VALUES(values)[last] = 0;
		CHECK_OK(run_slices(&f, thunk, slices, last + 1, NULL, 0));
		CHECK_EQ(VALUES(values)[last], want);
		accel_thunk_destroy(thunk);
	}
	CHECK(queue_info(f.queue).submitted > 2 * (uint64_t)queue_info(f.queue).depth);
	fixture_close(&f);
}

TEST(thunk, bad_bindings_submit_nothing)
{
	accel_buffer *buffer;
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_values(&f, 4);
	thunk = fixture_thunk(&f, "noop", "s64[2] -> s64[]", NULL);
	const struct {
		accel_slice slice;
		accel_status status;
		const char *cause;
	} cases[] = {
		{ { NULL, 0, 16 }, ACCEL_INVALID_ARGUMENT, "is NULL" },
		{ { buffer, 0, 15 }, ACCEL_OUT_OF_RANGE, "needs 16 bytes, but was given 15" },
		{ { buffer, 4, 16 }, ACCEL_INVALID_ARGUMENT, "not a multiple of 8" },
		{ { buffer, 24, 16 }, ACCEL_OUT_OF_RANGE, "overrun a buffer of 32" },
		{ { buffer, UINT64_MAX - 7, 16 }, ACCEL_OUT_OF_RANGE, "overrun" },
		{ { buffer, 8, UINT64_MAX }, ACCEL_OUT_OF_RANGE, "overrun" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		accel_slice slices[] = { cases[i].slice, { buffer, 0, 8 } };

		CHECK_FAILS(run_slices(&f, thunk, slices, 2, NULL, 0), cases[i].status,
			    cases[i].cause);
		CHECK_CONTAINS(accel_error_message(), "argument 0 of 'noop', s64[2]");
	}
	CHECK_FAILS(fixture_run(&f, thunk, &buffer, 1), ACCEL_INVALID_ARGUMENT, "needs 2 buffers");
	CHECK_FAILS(fixture_run(&f, thunk, BUFFERS(buffer, fixture_buffer(&f, NULL, 7))),
		    ACCEL_OUT_OF_RANGE, "result 0 of 'noop'");
	CHECK_EQ(queue_info(f.queue).submitted, 0);
	fixture_close(&f);
}

TEST(thunk, takes_dimensions_at_submit)
{
	accel_slice slices[2];
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	slices[0] = (accel_slice){ fixture_buffer(&f, NULL, 600), 0, 600 };
	slices[1] = (accel_slice){ fixture_values(&f, 4), 0, 32 };
	thunk = fixture_thunk(&f, "dims", "s8[?1,3,?0] -> s64[4]", NULL);
	for (int64_t n = 0; n <= 40; n += 2) {
		CHECK_OK(run_slices(&f, thunk, slices, 2, (int64_t[]){ 5, n }, 2));
		CHECK(!memcmp(VALUES(slices[1].buffer), (int64_t[]){ n, 3, 5, 15 * n }, 32));
	}
	CHECK_FAILS(run_slices(&f, thunk, slices, 2, (int64_t[]){ 5, 42 }, 2), ACCEL_OUT_OF_RANGE,
		    "needs 630 bytes");
	CHECK_FAILS(run_slices(&f, thunk, slices, 2, (int64_t[]){ 5, -2 }, 2),
		    ACCEL_INVALID_ARGUMENT, "negative");
	CHECK_FAILS(run_slices(&f, thunk, slices, 2, (int64_t[]){ INT64_MAX, 4 }, 2),
		    ACCEL_INVALID_ARGUMENT, "overflows");
	CHECK_FAILS(run_slices(&f, thunk, slices, 2, NULL, 0), ACCEL_INVALID_ARGUMENT,
		    "needs 2 dimensions");
	CHECK_FAILS(run_slices(&f, thunk, slices, 2, (int64_t[]){ 5, 3 }, 2),
		    ACCEL_INVALID_ARGUMENT, "s8[3,3,5] is odd");
	fixture_close(&f);
}

static int64_t live_states(struct fixture *f, accel_thunk *count_states, accel_buffer *value)
{
	CHECK_OK(fixture_run(f, count_states, &value, 1));
	return VALUES(value)[0];
}

TEST(thunk, state_lasts_until_its_work_has_run)
{
	const accel_shape scalar = { ACCEL_S64 };
	accel_thunk_desc desc = { sizeof(desc), .target = "counter", .results = &scalar,
				  .result_count = 1, .config = "{start = 10}" };
	accel_buffer *values[2];
	accel_thunk *count_states;
	accel_thunk *thunk;
	accel_queue *queue;
	struct gate gate;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	values[0] = fixture_values(&f, 1);
	values[1] = fixture_values(&f, 1);
	count_states = fixture_thunk(&f, "count_states", "-> s64[]", NULL);
	desc.module = f.module;
	CHECK_OK(accel_thunk_create(f.device, &desc, &thunk));
	CHECK_OK(accel_queue_create(f.device, NULL, &queue));

	gate = gate_close(&f, queue, "gate");
	for (int i = 0; i < 3; i++)
		CHECK_OK(accel_submit(queue, thunk, &values[0], 1, NULL));
	accel_thunk_destroy(thunk);
	accel_queue_destroy(queue);
	CHECK_FAILS(fixture_try_thunk(&f, "counter", "", "{start = -1}", &thunk),
		    ACCEL_OUT_OF_RANGE, "kernel 'counter': start is negative");
	CHECK_EQ(live_states(&f, count_states, values[1]), 1);
	gate_open(gate);
	EVENTUALLY(live_states(&f, count_states, values[1]) == 0);
	CHECK_EQ(VALUES(values[0])[0], 13);
	fixture_close(&f);
}
