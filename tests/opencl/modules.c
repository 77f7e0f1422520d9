/* SPDX-License-Identifier: MIT */
/* Modules of OpenCL C, and the rule of docs/opencl.md for their parameters. */
#include "opencl/source.h"
#include "opencl/strict/layer.h"

#include <string.h>

static const char kernels[] =
	"#define I get_global_id(0)\n"
	"kernel void axpy(global float *y, float a, global const float *x, constant float *b)\n"
	"{ y[I] = a * x[I] + *b; }\n"
	"kernel void row_sums(global const int *m, int m_dim1, global int *sums)\n"
	"{ sums[I] = 0; for (int j = 0; j < m_dim1; j++) sums[I] += m[I * m_dim1 + j]; }\n"
	"kernel void twice(global const int4 *x, global int4 *y) { y[I] = 2 * x[I]; }\n"
	"kernel void spread(global const int *x, global int2 *y) { y[I] = x[I]; }\n"
	"kernel void shape(global uint *out) {\n"
	"    if (I || get_global_id(1)) return;\n"
	"    out[0] = get_global_size(0); out[1] = get_global_size(1);\n"
	"    out[2] = get_local_size(0); out[3] = get_local_size(1); }\n"
	"__attribute__((reqd_work_group_size(4, 1, 1)))\n"
	"kernel void count(global int *y, ulong y_count) { if (I < y_count) y[I] = I; }\n"
	"kernel void set(global uchar *y, uchar to) { y[I] = to; }\n"
	"kernel void shared(global int *y, local int *spare) {}\n"
	"kernel void vector(global int *y, int2 pair) {}\n";

static void check_result(struct fixture *f, accel_thunk *thunk, accel_buffer *const *buffers,
			 size_t count, const void *want)
{
	CHECK_OK(fixture_run(f, thunk, buffers, count));
	CHECK(fixture_holds(f, WHOLE(buffers[count - 1]), want));
}

static void check_the_rule(const char *keys)
{
	accel_buffer *numbers, *floats, *half;
	struct fixture f;

	source_open(&f, keys, kernels);
	numbers = fixture_buffer(&f, (int32_t[]){ 1, 2, 3, 4, 5, 6, 7, 8 }, 32);
	floats = fixture_buffer(&f, (float[]){ 1, 2, 3 }, 12);
	half = fixture_buffer(&f, &(float){ 0.5f }, 4);

	check_result(&f, fixture_thunk(&f, "axpy", "f32[3] f32[] -> f32[3]", "{a = 2.0}"),
		     BUFFERS(floats, half, floats), (float[]){ 2.5f, 4.5f, 6.5f });
	check_result(&f, fixture_thunk(&f, "row_sums", "s32[2,4] -> s32[2]", NULL),
		     BUFFERS(numbers, fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0)),
		     (int32_t[]){ 10, 26 });
	check_result(&f, fixture_thunk(&f, "twice", "s32[8] -> _", NULL), BUFFERS(numbers, numbers),
		     (int32_t[]){ 2, 4, 6, 8, 10, 12, 14, 16 });
	check_result(
		&f,
		fixture_thunk(&f, "shape", "-> u32[4]",
			      "{global_size = array<i64: 8, 6>, local_size = array<i64: 4, 2>}"),
		BUFFERS(fixture_buffer(&f, NULL, 16)), (uint32_t[]){ 8, 6, 4, 2 });
	check_result(&f, fixture_thunk(&f, "spread", "s32[2] -> s32[4]", NULL),
		     BUFFERS(numbers, fixture_buffer(&f, NULL, 16)), (int32_t[]){ 2, 2, 4, 4 });
	check_result(&f, fixture_thunk(&f, "count", "-> s32[5]", NULL), BUFFERS(numbers),
		     (int32_t[]){ 0, 1, 2, 3, 4, 12, 14, 16 });
	check_result(&f, fixture_thunk(&f, "set", "-> u8[0]", "{to = 9}"), BUFFERS(half),
		     &(float){ 0.5f });
	fixture_close(&f);
}

TEST(modules, parameters_become_operands_attributes_and_sizes)
{
	check_the_rule("");
	check_the_rule("memory=discrete");
}

TEST_IN_CHILD(modules, the_rule_holds_on_a_strict_card)
{
	use_strict_layer("");
	check_the_rule("");
}

/* A kernel's pointer cannot start there, so the operand goes by way of a copy. */
TEST_IN_CHILD(modules, a_slice_at_any_offset_is_written_and_its_neighbours_are_not)
{
	static uint8_t want[3 * STRICT_ALIGNMENT];
	accel_thunk *set;
	struct fixture f;

	use_strict_layer("");
	source_open(&f, "", kernels);
	set = fixture_thunk(&f, "set", "-> u8[?]", "{to = 9}");
	for (int round = 0; round < 40; round++) {
		accel_buffer *buffer = fixture_create(
			&f, sizeof(want), round % 2 ? ACCEL_SCOPE_DEVICE : ACCEL_SCOPE_SHARED, 0);
		int64_t size = 1 + (int64_t)(test_random() % 7);
		accel_slice part = { buffer, round < 2 ? 0 : test_random() % (sizeof(want) - 8),
				     (uint64_t)size };

		memset(want, 0, sizeof(want));
		memset(want + part.offset, 9, part.size);
		CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "", 1, NULL));
		CHECK_OK(accel_submit_slices(f.queue, set,
					     ACCEL_DESC(accel_bindings, &part, 1, &size, 1), NULL));
		CHECK(fixture_holds(&f, WHOLE(buffer), want));
	}
	fixture_close(&f);
}

TEST_IN_CHILD(modules, a_call_that_breaks_the_rule_is_told_how)
{
	static const char *const cases[][4] = {
		{ "axpy", "f32[3] f32[] -> f32[3]", NULL, "needs the attribute 'a'" },
		{ "axpy", "s32[3] f32[] -> f32[3]", "{a = 1.0}", "s32" },
		{ "axpy", "f32[2] f32[] -> f32[3]", "{a = 1.0}", "f32[2] and f32[3] differ" },
		{ "set", "-> u8[1]", "{to = 256}", "does not fit its type, u8" },
		{ "set", "-> u8[1]", "{to = 1, too = 1}", "too" },
		{ "axpy", "f32[3] f32[] -> f32[3]", "{a = 1.0e300}", "does not fit its type, f32" },
		{ "spread", "s32[4] -> s32[4]", NULL, "s32[4] and s32[4] differ" },
		{ "twice", "s32[6] -> _", NULL, "vectors of 4" },
		{ "row_sums", "s32[8] -> s32[2]", NULL, "a dimension that s32[8] lacks" },
		{ "shape", "-> u32[4]", "{local_size = 3}", "not a multiple of its group of 3" },
		{ "shape", "-> u32[4]", "{global_size = 32, local_size = 32}", "16 in all" },
		{ "shape", "-> u32[4]", "{global_size = 0}", "must be from 1" },
		{ "shape", "-> u32[4]", "{global_size = \"all\"}", "one to three integers" },
		{ "count", "-> s32[4]", "{local_size = 2}", "reqd_work_group_size(4, 1, 1)" },
		{ "shared", "-> s32[4]", NULL, "'spare' points to local memory" },
		{ "vector", "-> s32[4]", NULL, "'pair' has type int2" },
	};
	accel_thunk *thunk;
	struct fixture f;

	use_strict_layer("");
	source_open(&f, "", kernels);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(fixture_try_thunk(&f, cases[i][0], cases[i][1], cases[i][2], &thunk),
			    ACCEL_INVALID_ARGUMENT, cases[i][3]);
	fixture_close(&f);
}

#define TEXT(literal) literal, sizeof(literal) - 1

TEST(modules, a_file_that_does_not_build_comes_back_with_the_reason)
{
	struct fixture f;

	fixture_open_named(&f, "opencl", NULL);
	CHECK_FAILS(source_try(&f, TEXT("\n\nkernel void k(global int *y) { *y = mystery; }")),
		    ACCEL_INVALID_ARGUMENT, "trial.cl:3:");
	CHECK_CONTAINS(accel_error_message(), "mystery");
	CHECK(!strchr(accel_error_message(), '\n'));
	CHECK_FAILS(source_try(&f, TEXT("int helper(void) { return 1; }")), ACCEL_INVALID_ARGUMENT,
		    "no __kernel");
	CHECK_FAILS(source_try(&f, TEXT("kernel\0")), ACCEL_INVALID_ARGUMENT, "NUL");
	CHECK_FAILS(accel_module_load(f.device, MODULE_PATH("probe"), &f.module),
		    ACCEL_INVALID_ARGUMENT, "OpenCL C");
	CHECK_EQ(health_of(f.device).faults, 0);
	fixture_close(&f);
}

static void check_loads(struct fixture *f, const void *text, size_t size)
{
	CHECK_OK(source_try(f, text, size));
	check_result(f, fixture_thunk(f, "k", "-> s32[]", NULL),
		     BUFFERS(fixture_buffer(f, NULL, 4)), &(int32_t){ 7 });
}

TEST(modules, a_file_works_however_it_was_saved)
{
	static const char plain[] = "// \xe9\r\nkernel void k(global int *y) {\r\n*y = 7; } // end";
	char wide[2 * sizeof(plain) + 1] = "\xff\xfe";
	struct fixture f;

	fixture_open_named(&f, "opencl", NULL);
	check_loads(&f, TEXT(plain));
	check_loads(&f, TEXT("\xef\xbb\xbfkernel void k(global int *y) { *y = 7; }"));
	for (size_t i = 0; plain[i]; i++)
		wide[2 + 2 * i] = plain[i];
	check_loads(&f, wide, sizeof(wide) - 1);
	memcpy(wide, "\xfe\xff", 2);
	memmove(wide + 3, wide + 2, sizeof(wide) - 3);
	wide[2] = 0;
	check_loads(&f, wide, sizeof(wide) - 1);
	fixture_close(&f);
}
