/* SPDX-License-Identifier: MIT */
/* add, subtract, multiply, divide and maximum. */
#include "kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum op {
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	MAXIMUM,
	OPS
};

static const char *const names[OPS] = { "add", "subtract", "multiply", "divide", "maximum" };

union element {
	float f32;
	int32_t s32;
};

/* A double has enough bits that rounding twice gives the correctly rounded float. */
static double want_f32(enum op op, double a, double b)
{
	double larger = a > b || (a == b && signbit(b)) ? a : b;

	return (double[OPS]){ a + b, a - b, a * b, a / b, isnan(a) ? a : larger }[op];
}

static int64_t want_s32(enum op op, int64_t a, int64_t b)
{
	return (int64_t[OPS]){ a + b, a - b, a * b, b ? a / b : -1, a > b ? a : b }[op];
}

static bool is_right(enum op op, accel_dtype dtype, union element a, union element b,
		     union element got)
{
	if (dtype == ACCEL_S32)
		return got.s32 == (int32_t)want_s32(op, a.s32, b.s32);

	union element want = { (float)want_f32(op, a.f32, b.f32) };

	return isnan(want.f32) ? isnan(got.f32) : got.s32 == want.s32;
}

static void check_ops(struct fixture *f, accel_dtype dtype, const union element *a,
		      const union element *b, size_t count, size_t in_place_of)
{
	union element *got = kernel_random_bytes(f, count * sizeof(*got));
	const char *type = accel_dtype_name(dtype);

	for (enum op op = 0; op < OPS; op++) {
		struct kernel_call call = { names[op], NULL, { a, b }, got, in_place_of };

		kernel_run(f, &call, "%s[%zu] %s[%zu] -> _", type, count, type, count);
		for (size_t i = 0; i < count; i++) {
			if (!is_right(op, dtype, a[i], b[i], got[i]))
				FAIL("%s %s[%zu]: element %zu, of %#x and %#x, is %#x", names[op],
				     type, count, i, a[i].s32, b[i].s32, got[i].s32);
		}
	}
}

static void check_random(struct fixture *f, size_t count, size_t in_place_of)
{
	union element *a = kernel_random_bytes(f, count * sizeof(*a));
	union element *b = kernel_random_bytes(f, count * sizeof(*b));

	/* Divisors of every magnitude, or nearly all quotients would be 0 or 1. */
	for (size_t i = 0; i < count; i++)
		b[i].s32 >>= (int)(test_random() % 32);
	check_ops(f, ACCEL_S32, a, b, count, in_place_of);
	check_ops(f, ACCEL_F32, (void *)kernel_random_floats(f, count, 100),
		  (void *)kernel_random_floats(f, count, 100), count, in_place_of);
	fixture_empty(f);
}

TEST(kernels, elementwise_random)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t count = 0; count <= 9; count++)
		check_random(&f, count, 0);
	for (size_t in_place_of = 0; in_place_of <= 2; in_place_of++)
		check_random(&f, test_random() % 500 * 2 + 1, in_place_of);
	fixture_close(&f);
}

TEST(kernels, elementwise_on_threads)
{
	struct fixture f;

	fixture_open(&f, NULL);
	check_random(&f, 270000 + test_random() % 1000, 1);
	fixture_close(&f);
}

TEST(kernels, elementwise_edge_values)
{
	static const float floats[] = { 0.0F,	      -0.0F,	1,	  -3,
					NAN,	      -NAN,	INFINITY, -INFINITY,
					FLT_MAX,      -FLT_MAX, FLT_MIN,  FLT_TRUE_MIN,
					-FLT_TRUE_MIN };
	static const int32_t ints[] = { 0,	   1,
					-1,	   2,
					-2,	   7,
					-7,	   65536,
					16777217,  INT32_MAX - 1,
					INT32_MAX, INT32_MIN + 1,
					INT32_MIN };
	enum {
		VALUES = ARRAY_SIZE(floats),
		PAIRS = VALUES * VALUES
	};
	union element a[2][PAIRS];
	union element b[2][PAIRS];
	struct fixture f;

	for (size_t i = 0; i < PAIRS; i++) {
		a[0][i].f32 = floats[i / VALUES];
		b[0][i].f32 = floats[i % VALUES];
		a[1][i].s32 = ints[i / VALUES];
		b[1][i].s32 = ints[i % VALUES];
	}
	fixture_open(&f, NULL);
	check_ops(&f, ACCEL_F32, a[0], b[0], PAIRS, 0);
	check_ops(&f, ACCEL_S32, a[1], b[1], PAIRS, 0);
	fixture_close(&f);
}

/* These answers are JAX 0.10.2's, on its CPU back end. */
TEST(kernels, divide_and_maximum_as_xla)
{
	static const int32_t dividends[] = { 7, 0, INT32_MIN, INT32_MIN, -7, 7 };
	static const int32_t divisors[] = { 0, 0, 0, -1, 2, -7 };
	static const int32_t quotients[] = { -1, -1, -1, INT32_MIN, -3, -1 };
	static const uint32_t a[] = { 0, 0x80000000, 0x80000000, 0x7fc00001, 0x7f800000 };
	static const uint32_t b[] = { 0x80000000, 0, 0x80000000, 0x7f800000, 0x7fc00001 };
	static const uint32_t maxima[] = { 0, 0, 0x80000000, 0x7fc00001, 0x7fc00001 };
	uint32_t got[6];
	struct fixture f;

	fixture_open(&f, NULL);
	kernel_run(&f, &(struct kernel_call){ "divide", NULL, { dividends, divisors }, got },
		   "s32[2,3] s32[2,3] -> s32[2,3]");
	CHECK(!memcmp(got, quotients, sizeof(quotients)));
	kernel_run(&f, &(struct kernel_call){ "maximum", NULL, { a, b }, got },
		   "f32[5] f32[5] -> _");
	CHECK(!memcmp(got, maxima, sizeof(maxima)));
	fixture_close(&f);
}

TEST(kernels, elementwise_refuses_other_shapes)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (enum op op = 0; op < OPS; op++) {
		CHECK_REFUSED(&f, names[op], "f32[2,3] f32[3,2] -> _", NULL,
			      "same shape, not f32[2,3] and f32[3,2]");
		CHECK_REFUSED(&f, names[op], "f32[3] f32[] -> _", NULL, "same shape");
		CHECK_REFUSED(&f, names[op], "f32[?,3] f32[?,4] -> _", NULL, "same shape");
		CHECK_REFUSED(&f, names[op], "f32[3] s32[3] -> _", NULL, "same element type");
		CHECK_REFUSED(&f, names[op], "c64[3] c64[3] -> _", NULL, "real float, not c64[3]");
		CHECK_REFUSED(&f, names[op], "f32[3] f32[3] -> f32[4]", NULL, "f32[4]");
		CHECK_REFUSED(&f, names[op], "f32[3] f32[3] -> s32[3]", NULL, "s32[3]");
	}
	fixture_close(&f);
}

TEST(kernels, elementwise_refuses_partial_overlap)
{
	static const int32_t values[] = { 1, 2, 3, 4, 5, 6 };
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = fixture_buffer(&f, values, sizeof(values));
	accel_thunk *add = fixture_thunk(&f, "add", "s32[2] s32[2] -> _", NULL);

	CHECK_FAILS(kernel_run_at(&f, add, buffer, (uint64_t[]){ 0, 16, 4 }, NULL),
		    ACCEL_INVALID_ARGUMENT, "overlaps part of argument 0");
	CHECK_FAILS(kernel_run_at(&f, add, buffer, (uint64_t[]){ 0, 4, 0 }, NULL),
		    ACCEL_INVALID_ARGUMENT, "overlaps part of argument 1");
	CHECK(!memcmp(accel_buffer_data(buffer), values, sizeof(values)));

	/* Arguments may overlap each other, and may touch the result. */
	CHECK_OK(kernel_run_at(&f, add, buffer, (uint64_t[]){ 0, 4, 12 }, NULL));
	CHECK(!memcmp(accel_buffer_data(buffer), (int32_t[]){ 1, 2, 3, 3, 5, 6 }, sizeof(values)));
	fixture_close(&f);
}

TEST(kernels, elementwise_checks_symbolic_dimensions_when_it_runs)
{
	static const int32_t values[] = { 1, 2, 10, 20, 0, 0 };
	static const uint64_t offsets[] = { 0, 8, 16 };
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = fixture_buffer(&f, values, sizeof(values));
	accel_thunk *add = fixture_thunk(&f, "add", "s32[?] s32[?1] -> s32[2]", NULL);

	CHECK_FAILS(kernel_run_at(&f, add, buffer, offsets, (int64_t[]){ 2, 1 }),
		    ACCEL_INVALID_ARGUMENT, "s32[2] and s32[1]");
	CHECK_FAILS(kernel_run_at(&f, add, buffer, offsets, (int64_t[]){ 1, 1 }),
		    ACCEL_INVALID_ARGUMENT, "s32[1]");
	CHECK_OK(kernel_run_at(&f, add, buffer, offsets, (int64_t[]){ 2, 2 }));
	CHECK(!memcmp(accel_buffer_data(buffer), (int32_t[]){ 1, 2, 10, 20, 11, 22 },
		      sizeof(values)));
	fixture_close(&f);
}
