/* SPDX-License-Identifier: MIT */
/* softmax and rms_norm. */
#include "kernels.h"

#include <float.h>
#include <math.h>

/* Relative, whatever the length of the row. */
#define TOLERANCE 1e-6

static void check_element(const char *target, size_t length, size_t i, float got, double want)
{
	if (isnan(want) ? !isnan(got) : !(fabs(got - want) <= TOLERANCE * fabs(want) + FLT_MIN))
		FAIL("%s: element %zu of a row of %zu is %.9g, not %.9g", target, i, length, got,
		     want);
}

static void check_softmax(struct fixture *f, const float *in, size_t rows, size_t length,
			  bool in_place)
{
	float *got = kernel_random_floats(f, rows * length, 1);

	kernel_run(f, &(struct kernel_call){ "softmax", NULL, { in }, got, in_place },
		   "f32[%zu,%zu] -> _", rows, length);
	for (size_t row = 0; row < rows; row++, in += length, got += length) {
		float max = -INFINITY;
		double sum = 0;

		for (size_t i = 0; i < length; i++)
			max = fmaxf(max, in[i]);
		/* The difference is rounded to a float, as in jax.nn.softmax. */
		for (size_t i = 0; i < length; i++)
			sum += exp((double)(in[i] - max));
		for (size_t i = 0; i < length; i++)
			check_element("softmax", length, i, got[i],
				      exp((double)(in[i] - max)) / sum);
	}
}

static void check_rms_norm(struct fixture *f, const float *in, size_t rows, size_t length,
			   bool in_place, const char *config, double eps)
{
	float *got = kernel_random_floats(f, rows * length, 1);

	kernel_run(f, &(struct kernel_call){ "rms_norm", config, { in }, got, in_place },
		   "f32[1,%zu,%zu] -> _", rows, length);
	for (size_t row = 0; row < rows; row++, in += length, got += length) {
		double sum = 0;

		for (size_t i = 0; i < length; i++)
			sum += (double)in[i] * in[i];

		double root = sqrt(sum / (double)length + eps);

		for (size_t i = 0; i < length; i++)
			check_element("rms_norm", length, i, got[i], in[i] / root);
	}
}

static void check_random(struct fixture *f, size_t rows, size_t length, float limit, bool in_place)
{
	const float *in = kernel_random_floats(f, rows * length, limit);

	check_softmax(f, in, rows, length, in_place);
	check_rms_norm(f, in, rows, length, in_place, NULL, 1e-6);
}

TEST(kernels, rows_random)
{
	static const float limits[] = { 0.001F, 3, 60 };
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t length = 0; length <= 17; length++)
		check_random(&f, 3, length, limits[length % 3], length % 2);
	for (size_t i = 0; i < 12; i++)
		check_random(&f, 1 + test_random() % 9, test_random() % 2000, limits[i % 3], i % 2);
	check_random(&f, 0, 5, 1, false);
	fixture_close(&f);
}

TEST(kernels, rows_on_threads)
{
	struct fixture f;

	fixture_open(&f, NULL);
	check_random(&f, 1021, 301, 10, false);
	check_random(&f, 3, 140001, 10, true);
	check_random(&f, 1, 530003, 60, false);
	fixture_close(&f);
}

/* Adding equal terms is the worst case for a float sum: every rounding goes the same way. */
TEST(kernels, rows_stay_accurate_when_long)
{
	const size_t length = 2000003;
	struct fixture f;

	fixture_open(&f, NULL);

	float *in = kernel_random_floats(&f, length, 0);

	for (size_t i = 0; i < length; i++)
		in[i] = 99.7F;
	in[length - 1] = 100;
	check_softmax(&f, in, 1, length, true);
	check_rms_norm(&f, in, 1, length, true, NULL, 1e-6);
	fixture_close(&f);
}

TEST(kernels, rows_with_an_edge_value_in_each_place)
{
	static const float edges[] = { NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e20F, 200 };
	const size_t length = 43;
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t e = 0; e < ARRAY_SIZE(edges); e++) {
		float *in = kernel_random_floats(&f, length * length, 5);

		for (size_t i = 0; i < length; i++)
			in[i * length + i] = edges[e];
		check_softmax(&f, in, length, length, false);
		check_rms_norm(&f, in, length, length, false, NULL, 1e-6);
	}
	fixture_close(&f);
}

/* These answers are JAX 0.10.2's, on its CPU back end. */
TEST(kernels, softmax_as_jax)
{
	static const float rows[][2][3] = {
		{ { INFINITY, 0, 1 }, { NAN, NAN, NAN } },
		{ { NAN, 0, 1 }, { NAN, NAN, NAN } },
		{ { -INFINITY, -INFINITY, -INFINITY }, { NAN, NAN, NAN } },
		{ { -INFINITY, 0, 1 }, { 0, 0.26894143F, 0.7310586F } },
		{ { 3e38F, -3e38F, 0 }, { 1, 0, 0 } },
		{ { 0, -88, -100 }, { 1, 0, 0 } },
	};
	struct fixture f;
	float got[3];

	fixture_open(&f, NULL);
	for (size_t row = 0; row < ARRAY_SIZE(rows); row++) {
		kernel_run(&f, &(struct kernel_call){ "softmax", NULL, { rows[row][0] }, got },
			   "f32[3] -> _");
		for (size_t i = 0; i < 3; i++) {
			check_element("softmax", 3, i, got[i], rows[row][1][i]);
			CHECK_EQ(got[i] == 0, rows[row][1][i] == 0);
		}
	}
	fixture_close(&f);
}

TEST(kernels, rms_norm_eps)
{
	static const float in[][2] = {
		{ 3, -4 }, { 0, 0 }, { 1e-30F, 2e-30F }, { 1e-42F, -3e-42F }
	};
	struct fixture f;

	fixture_open(&f, NULL);
	check_rms_norm(&f, (const float *)in, 4, 2, false, "{eps = 2.5e-01 : f32}", 0.25);
	check_rms_norm(&f, (const float *)in, 4, 2, false, "{eps = 1.0e-200 : f64}", 1e-200);
	check_rms_norm(&f, (const float *)in, 4, 2, true, "{eps = 0.0 : f32}", 0);
	CHECK_REFUSED(&f, "rms_norm", "f32[2] -> _", "{eps = -1.0e-9 : f32}", "eps must be");
	CHECK_REFUSED(&f, "rms_norm", "f32[2] -> _", "{eps = 0x7FC00000 : f32}", "eps must be");
	CHECK_REFUSED(&f, "rms_norm", "f32[2] -> _", "{eps = 0x7F800000 : f32}", "eps must be");
	CHECK_REFUSED(&f, "rms_norm", "f32[2] -> _", "{eps = \"small\"}", "eps");
	CHECK_REFUSED(&f, "rms_norm", "f32[2] -> _", "{epsilon = 1.0}", "epsilon");
	fixture_close(&f);
}

TEST(kernels, rows_refuse_other_shapes_and_partial_overlap)
{
	static const char *const targets[] = { "softmax", "rms_norm" };
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = fixture_buffer(&f, NULL, 64);

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		accel_thunk *thunk = fixture_thunk(&f, targets[i], "f32[2,?] -> _", NULL);

		CHECK_REFUSED(&f, targets[i], "f32[] -> _", NULL, "dimension, but has shape f32[]");
		CHECK_REFUSED(&f, targets[i], "f64[4] -> _", NULL, "f64");
		CHECK_REFUSED(&f, targets[i], "f32[2,4] -> f32[8]", NULL, "f32[8]");
		CHECK_OK(kernel_run_at(&f, thunk, buffer, (uint64_t[]){ 0, 28 }, (int64_t[]){ 3 }));
		CHECK_FAILS(
			kernel_run_at(&f, thunk, buffer, (uint64_t[]){ 0, 28 }, (int64_t[]){ 4 }),
			ACCEL_INVALID_ARGUMENT, "overlaps");
	}
	fixture_close(&f);
}
