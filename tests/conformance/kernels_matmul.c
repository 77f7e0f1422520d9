/* SPDX-License-Identifier: MIT */
#include "kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

static void check_f32(struct fixture *f, size_t m, size_t k, size_t n)
{
	const float *a = kernel_random_floats(f, m * k, 1);
	const float *b = kernel_random_floats(f, k * n, 1);
	float *c = kernel_random_floats(f, m * n, 1);

	kernel_run(f, &(struct kernel_call){ "matmul", NULL, { a, b }, c },
		   "f32[%zu,%zu] f32[%zu,%zu] -> _", m, k, k, n);
	for (size_t i = 0; i < m * n; i++) {
		double want = 0;
		double magnitude = 0;

		for (size_t j = 0; j < k; j++) {
			double term = (double)a[i / n * k + j] * b[j * n + i % n];

			want += term;
			magnitude += fabs(term);
		}
		if (!(fabs(c[i] - want) <= 8 * FLT_EPSILON * magnitude))
			FAIL("f32 %zu x %zu x %zu: element %zu is %g, not %g", m, k, n, i, c[i],
			     want);
	}
}

static void check_s8_of(struct fixture *f, const int8_t *a, const int8_t *b, size_t m, size_t k,
			size_t n)
{
	int32_t *c = kernel_random_bytes(f, m * n * sizeof(*c));

	kernel_run(f, &(struct kernel_call){ "matmul", NULL, { a, b }, c },
		   "s8[%zu,%zu] s8[%zu,%zu] -> s32[%zu,%zu]", m, k, k, n, m, n);
	for (size_t i = 0; i < m * n; i++) {
		int64_t want = 0;

		for (size_t j = 0; j < k; j++)
			want += (int64_t)a[i / n * k + j] * b[j * n + i % n];
		if (c[i] != (int32_t)want)
			FAIL("s8 %zu x %zu x %zu: element %zu is %d, not %d", m, k, n, i, c[i],
			     (int32_t)want);
	}
}

static void check_both(struct fixture *f, size_t m, size_t k, size_t n)
{
	check_f32(f, m, k, n);
	check_s8_of(f, kernel_random_bytes(f, m * k), kernel_random_bytes(f, k * n), m, k, n);
	fixture_empty(f);
}

TEST(kernels, matmul_random)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (int i = 0; i < 12; i++) {
		size_t m = i % 4 == 0 ? 1 : 1 + test_random() % 40;
		size_t n = i % 3 == 0 ? 1 : 1 + test_random() % 70;

		check_both(&f, m, 1 + test_random() % 100, n);
	}
	check_both(&f, 5, 1, 19);
	check_both(&f, 7, 1031, 275);
	fixture_close(&f);
}

TEST(kernels, matmul_empty)
{
	struct fixture f;

	fixture_open(&f, NULL);
	check_both(&f, 0, 3, 4);
	check_both(&f, 3, 4, 0);
	check_both(&f, 0, 0, 0);
	check_both(&f, 3, 0, 5); /* all zeros */
	fixture_close(&f);
}

TEST(kernels, matmul_on_threads)
{
	struct fixture f;

	fixture_open(&f, NULL);
	check_both(&f, 301, 211, 67);
	check_both(&f, 35, 523, 277);
	check_both(&f, 1, 701, 1003);
	check_both(&f, 1003, 701, 1);
	fixture_close(&f);
}

TEST(kernels, matmul_s8_extremes)
{
	const size_t k = 131075; /* enough for -128 * -128 to wrap around */
	struct fixture f;

	fixture_open(&f, NULL);

	int8_t *low = memset(kernel_random_bytes(&f, 17 * k), INT8_MIN, 17 * k);
	int8_t *high = memset(kernel_random_bytes(&f, 17 * k), INT8_MAX, 17 * k);

	check_s8_of(&f, low, low, 2, k, 17);
	check_s8_of(&f, low, low, 1, k, 17);
	check_s8_of(&f, low, low, 2, k, 1);
	check_s8_of(&f, low, high, 7, 100, 17);
	check_s8_of(&f, high, low, 7, 100, 17);
	fixture_close(&f);
}

/* Some BLAS routines skip a zero, and would miss that 0 * inf is NaN. */
TEST(kernels, matmul_f32_keeps_nan)
{
	static const float zeros[4];
	static const float infinite[] = { INFINITY, 1, 1, 1 };
	static const char *const shapes[] = { "f32[2,2] f32[2,2]", "f32[1,2] f32[2,2]",
					      "f32[2,2] f32[2,1]" };
	struct fixture f;
	float c[4];

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		kernel_run(&f, &(struct kernel_call){ "matmul", NULL, { zeros, infinite }, c },
			   "%s -> _", shapes[i]);
		CHECK(isnan(c[0]));
		kernel_run(&f, &(struct kernel_call){ "matmul", NULL, { infinite, zeros }, c },
			   "%s -> _", shapes[i]);
		CHECK(isnan(c[0]));
	}
	fixture_close(&f);
}

TEST(kernels, matmul_refuses_other_shapes)
{
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_REFUSED(&f, "matmul", "f32[7,33] f32[7,33] -> _", NULL, "inner dimensions");
	CHECK_CONTAINS(accel_error_message(), "f32[7,33] and f32[7,33]");
	CHECK_REFUSED(&f, "matmul", "f32[3] f32[3,2] -> _", NULL, "two dimensions");
	CHECK_REFUSED(&f, "matmul", "s8[2,2] s8[2,2,2] -> _", NULL, "two dimensions");
	CHECK_REFUSED(&f, "matmul", "f32[2,2] s8[2,2] -> _", NULL, "same element type");
	CHECK_REFUSED(&f, "matmul", "pred[2,2] pred[2,2] -> _", NULL, "an integer or");
	CHECK_REFUSED(&f, "matmul", "f32[2,2] f32[2,2] -> f64[2,2]", NULL, "give f32[2,2]");
	CHECK_REFUSED(&f, "matmul", "s8[2,2] s8[2,2] -> f32[2,2]", NULL, "s32[2,2]");
	CHECK_REFUSED(&f, "matmul", "f32[2,3] f32[3,4] -> f32[4,2]", NULL, "f32[2,4]");
	if (!(device_info(f.device).capabilities & ACCEL_CAP_ADDRESS_WINDOW))
		CHECK_REFUSED(&f, "matmul", "f32[1,2147483648] f32[2147483648,1] -> _", NULL,
			      "2147483647");
	fixture_close(&f);
}

TEST(kernels, matmul_refuses_overlap)
{
	static const float values[12] = { 1, 2, 3, 4, 5, 6, 7, 8 };
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = fixture_buffer(&f, values, sizeof(values));
	accel_thunk *thunk = fixture_thunk(&f, "matmul", "f32[2,2] f32[2,2] -> _", NULL);
	const float *memory = accel_buffer_data(buffer);

	CHECK_FAILS(kernel_run_at(&f, thunk, buffer, (uint64_t[]){ 0, 16, 0 }, NULL),
		    ACCEL_INVALID_ARGUMENT, "overlaps argument 0");
	CHECK_FAILS(kernel_run_at(&f, thunk, buffer, (uint64_t[]){ 0, 16, 28 }, NULL),
		    ACCEL_INVALID_ARGUMENT, "overlaps argument 1");
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		CHECK(memory[i] == values[i]);

	/* A matrix may multiply itself. */
	CHECK_OK(kernel_run_at(&f, thunk, buffer, (uint64_t[]){ 0, 0, 16 }, NULL));
	CHECK(memory[4] == 7 && memory[5] == 10 && memory[6] == 15 && memory[7] == 22);
	fixture_close(&f);
}

TEST(kernels, matmul_symbolic_dimensions)
{
	static const float values[] = { 1, 2, 3, 4, 10, 100, 0, 0 };
	static const uint64_t offsets[] = { 0, 16, 24 };
	accel_thunk_info info = { sizeof(info) };
	char text[ACCEL_SHAPE_TEXT_SIZE];
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = fixture_buffer(&f, values, sizeof(values));
	accel_thunk *thunk = fixture_thunk(&f, "matmul", "f32[?,?1] f32[2,1] -> _", NULL);
	const float *c = (float *)accel_buffer_data(buffer) + 6;

	CHECK_OK(accel_thunk_get_info(thunk, &info));
	CHECK_CONTAINS(accel_shape_format(info.results, text, sizeof(text)), "f32[?,1]");
	CHECK_OK(kernel_run_at(&f, thunk, buffer, offsets, (int64_t[]){ 1, 2 }));
	CHECK(c[0] == 210 && c[1] == 0);
	CHECK_OK(kernel_run_at(&f, thunk, buffer, offsets, (int64_t[]){ 2, 2 }));
	CHECK(c[0] == 210 && c[1] == 430);
	CHECK_FAILS(kernel_run_at(&f, thunk, buffer, offsets, (int64_t[]){ 2, 1 }),
		    ACCEL_INVALID_ARGUMENT, "inner dimensions");
	fixture_close(&f);
}

/* Each call into the BLAS borrows a work buffer, and two calls must never get the same one. */
TEST(kernels, matmul_on_many_queues)
{
	enum {
		QUEUES = 4,
		ROUNDS = 50,
		SIZE = 120,
		COUNT = SIZE * SIZE
	};
	accel_queue *queues[QUEUES];
	accel_buffer *in[QUEUES];
	accel_buffer *out[QUEUES];
	struct fixture f;

	fixture_open(&f, NULL);

	accel_thunk *thunk = fixture_thunk(&f, "matmul", "f32[120,120] f32[120,120] -> _", NULL);

	for (int q = 0; q < QUEUES; q++) {
		CHECK_OK(accel_queue_create(f.device, NULL, &queues[q]));
		in[q] = fixture_buffer(&f, NULL, COUNT * sizeof(float));
		out[q] = fixture_buffer(&f, NULL, COUNT * sizeof(float));
		for (size_t i = 0; i < COUNT; i++)
			((float *)accel_buffer_data(in[q]))[i] = (float)(q + 1);
	}
	/* A device that emulates its floats does fewer rounds. */
	uint64_t enough = test_now() + ACCEL_SECOND;

	for (int round = 0; round < ROUNDS && (!round || test_now() < enough); round++) {
		for (int q = 0; q < QUEUES; q++)
			CHECK_OK(accel_submit(queues[q], thunk, BUFFERS(in[q], in[q], out[q]),
					      NULL));
		for (int q = 0; q < QUEUES; q++) {
			const float *c = accel_buffer_data(out[q]);

			CHECK_OK(accel_wait(accel_queue_fence(queues[q]), PATIENCE));
			for (size_t i = 0; i < COUNT; i++) {
				if (c[i] != (float)(SIZE * (q + 1) * (q + 1)))
					FAIL("queue %d: element %zu is %g", q, i, c[i]);
			}
		}
	}
	for (int q = 0; q < QUEUES; q++)
		accel_queue_destroy(queues[q]);
	fixture_close(&f);
}
