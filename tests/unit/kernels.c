/* SPDX-License-Identifier: MIT */
/*
 * The conformance suite sees only the loops that this CPU picks, and only its number of threads.
 * These tests hold the portable loops to the same results, and cut products for any number.
 * Arrays come from malloc() at their exact size, so that ASan sees a loop that reads past one.
 */
#include "harness/test.h"
#include "kernels/simd.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct simd *vector_twin(void)
{
	if (simd_best() == &simd_portable)
		test_skip("this CPU runs the portable loops");
	return simd_best();
}

static void *random_bytes(size_t size)
{
	uint8_t *bytes = malloc(size);

	CHECK(bytes);
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)test_random();
	return bytes;
}

/* Half of them are edge cases, as an f32 or as an s32. */
static uint32_t *random_elements(size_t count)
{
	static const uint32_t edges[] = { 0,	      1,	  7,	      0x7f800000,
					  0x7fffffff, 0x80000000, 0xff800000, 0xffffffff };
	uint32_t *elements = random_bytes(count * sizeof(*elements));

	for (size_t i = 0; i < count; i++) {
		if (test_random() % 2)
			elements[i] = edges[test_random() % ARRAY_SIZE(edges)];
	}
	return elements;
}

static bool is_nan(uint32_t bits)
{
	return (bits & 0x7fffffff) > 0x7f800000;
}

TEST(kernels, elementwise_twins_agree)
{
	const struct simd *twin = vector_twin();

	for (size_t count = 1; count <= 100; count++) {
		uint32_t *a = random_elements(count);
		uint32_t *b = random_elements(count);
		uint32_t *got = random_elements(count);
		uint32_t *want = random_elements(count);

		for (enum simd_op op = 0; op < SIMD_OPS; op++) {
			simd_portable.s32[op](got, a, b, count);
			twin->s32[op](want, a, b, count);
			CHECK(!memcmp(got, want, count * sizeof(*got)));

			/* Which of two NaNs comes through is up to the compiler. */
			simd_portable.f32[op](got, a, b, count);
			twin->f32[op](want, a, b, count);
			for (size_t i = 0; i < count; i++)
				CHECK(got[i] == want[i] || (is_nan(got[i]) && is_nan(want[i])));
		}
		free(a);
		free(b);
		free(got);
		free(want);
	}
}

static bool is_near(double got, double want, double tolerance)
{
	return isnan(want) ? isnan(got) : got == want || fabs(got - want) <= tolerance * fabs(want);
}

/* Only one twin fuses multiply and add, and they sum in different orders. */
TEST(kernels, row_twins_agree)
{
	static const float edges[] = { 1, -INFINITY, INFINITY, NAN, FLT_MAX };
	const struct simd *twin = vector_twin();

	for (size_t count = 1; count <= 600; count++) {
		float *in = random_bytes(count * sizeof(*in));
		float *got = random_bytes(count * sizeof(*got));
		float *want = random_bytes(count * sizeof(*want));

		for (size_t i = 0; i < count; i++)
			in[i] = (float)(int32_t)test_random() * 0x1p-25F;
		in[test_random() % count] = edges[count % ARRAY_SIZE(edges)];

		float max = twin->max(in, count);

		CHECK(simd_portable.max(in, count) == max);
		CHECK(is_near(simd_portable.square_sum(in, count), twin->square_sum(in, count),
			      1e-13));
		CHECK(is_near(simd_portable.exp_sum(got, in, count, max),
			      twin->exp_sum(want, in, count, max), 1e-6));
		for (size_t i = 0; i < count; i++)
			CHECK(is_near(got[i], want[i], 2 * FLT_EPSILON));
		simd_portable.scale(got, in, count, 0.3F);
		twin->scale(want, in, count, 0.3F);
		CHECK(!memcmp(got, want, count * sizeof(*got)));
		free(in);
		free(got);
		free(want);
	}
}

TEST(kernels, exp_is_accurate_over_its_range)
{
	enum {
		COUNT = 100000
	};
	const struct simd *const twins[] = { &simd_portable, simd_best() };
	static float in[COUNT];
	static float out[COUNT];

	for (size_t i = 0; i < COUNT; i++)
		in[i] = -87.3365F * (float)i / COUNT;
	for (size_t t = 0; t < ARRAY_SIZE(twins); t++) {
		twins[t]->exp_sum(out, in, COUNT, 0);
		CHECK(out[0] == 1);
		for (size_t i = 0; i < COUNT; i++) {
			if (!is_near(out[i], exp((double)in[i]), FLT_EPSILON))
				FAIL("exp(%.9g) is %.9g", in[i], out[i]);
		}
	}
}

static void check_product(const struct simd *simd, const struct product *whole,
			  struct product_grid grid)
{
	static struct simd_packing packing;
	const int8_t *a = whole->a;
	const int8_t *b = whole->b;
	int32_t *c = memset(whole->c, 0x55, whole->m * whole->n * sizeof(*c));
	size_t area = 0;

	for (size_t i = 0; i < grid.rows * grid.columns; i++) {
		struct product block = product_block(whole, grid, i, sizeof(*a));

		CHECK(block.m && block.n);
		area += block.m * block.n;
		simd->product_s8(&block, &packing);
	}
	CHECK_EQ(area, whole->m * whole->n);
	for (size_t i = 0; i < area; i++) {
		int32_t want = 0;

		for (size_t j = 0; j < whole->k; j++)
			want += a[i / whole->n * whole->k + j] * b[j * whole->n + i % whole->n];
		if (c[i] != want)
			FAIL("%zu x %zu x %zu: element %zu is %d, not %d", whole->m, whole->k,
			     whole->n, i, c[i], want);
	}
}

TEST(kernels, s8_twins_are_exact_on_any_grid)
{
	for (int i = 0; i < 120; i++) {
		size_t m = i % 4 == 0 ? 1 : 1 + test_random() % 20;
		size_t n = i % 5 == 0 ? 1 : 1 + test_random() % (i % 7 ? 70 : 600);
		size_t k = 1 + test_random() % (i % 3 ? 40 : 1200);
		int8_t *a = random_bytes(m * k);
		int8_t *b = random_bytes(k * n);
		struct product whole = { a, b, random_bytes(m * n * sizeof(int32_t)), m, n, k, n };

		/* The depth decides only whether cutting pays. */
		struct product deep = { .m = m, .n = n, .k = INT32_MAX };
		size_t threads = i % 2 ? 1 : 1 + test_random() % 12;
		struct product_grid grid = product_plan(&deep, threads);

		CHECK(grid.rows * grid.columns <= threads);
		memset(a, INT8_MIN, k);
		memset(b, INT8_MIN, k / 2 * n);
		check_product(&simd_portable, &whole, grid);
		check_product(simd_best(), &whole, grid);
		free(a);
		free(b);
		free(whole.c);
	}
}

TEST(kernels, products_are_cut_where_it_pays)
{
	static const struct {
		size_t m, k, n, threads, rows, columns;
	} plans[] = {
		{ 64, 64, 64, 16, 1, 1 },	  { 1024, 1024, 1024, 1, 1, 1 },
		{ 1024, 1024, 1024, 2, 2, 1 },	  { 1024, 1024, 1024, 16, 4, 4 },
		{ 4096, 1024, 256, 4, 4, 1 },	  { 1, 4096, 4096, 8, 1, 8 },
		{ 4096, 4096, 1, 8, 8, 1 },	  { 1, INT32_MAX, 1, 8, 1, 1 },
		{ 8192, 8192, 8192, 1000, 8, 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(plans); i++) {
		struct product whole = { .m = plans[i].m, .n = plans[i].n, .k = plans[i].k };
		struct product_grid grid = product_plan(&whole, plans[i].threads);

		CHECK_EQ(grid.rows, plans[i].rows);
		CHECK_EQ(grid.columns, plans[i].columns);
	}
}
