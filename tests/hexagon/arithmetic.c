/* SPDX-License-Identifier: MIT */
/* HVX, and the firmware's own division and roots, against soft and this machine's CPU. */
#include "hexagon/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PART ((size_t)256 << 10)

/* Each has a buffer of three parts, for two arguments and a result. */
struct twins {
	struct fixture sides[2];
	accel_buffer *buffers[2];
};

static void start(struct twins *t)
{
	for (int side = 0; side < 2; side++) {
		fixture_open_named(&t->sides[side], side ? "hexagon" : "soft", NULL);
		t->buffers[side] = fixture_buffer(&t->sides[side], NULL, 3 * PART);
	}
}

static void finish(struct twins *t)
{
	fixture_close(&t->sides[0]);
	fixture_close(&t->sides[1]);
}

/* An edge of the type, a number of a random magnitude, or any bits. */
static uint64_t random_element(size_t width)
{
	uint64_t sign = UINT64_C(1) << (8 * width - 1);
	const uint64_t edges[] = { 0, 1, UINT64_MAX, sign, sign - 1 };
	uint64_t choice = test_random() % 12;

	if (choice < ARRAY_SIZE(edges))
		return edges[choice];
	return choice < 8 ? test_random() >> test_random() % 64 : test_random();
}

static void fill(void *memory, size_t size, size_t width)
{
	for (size_t at = 0; at < size; at += width)
		memcpy((char *)memory + at, &(uint64_t){ random_element(width) }, width);
}

/* Runs a kernel on both, with operands that are aligned to `width` or 4 bytes and no more. */
static void run_both(struct twins *t, const char *target, const char *shapes, size_t width)
{
	accel_slice slices[3];

	fill(VALUES(t->buffers[0]), 2 * PART, width);
	memcpy(VALUES(t->buffers[1]), VALUES(t->buffers[0]), 3 * PART);
	for (size_t i = 0; i < 3; i++) {
		size_t unit = i == 2 && width < 4 ? 4 : width;

		slices[i].offset = i * PART + test_random() % 128 / unit * unit;
		slices[i].size = PART - 128;
	}
	for (int side = 0; side < 2; side++) {
		struct fixture *f = &t->sides[side];

		slices[0].buffer = slices[1].buffer = slices[2].buffer = t->buffers[side];
		CHECK_OK(accel_submit_slices(f->queue, fixture_thunk(f, target, shapes, NULL),
					     ACCEL_DESC(accel_bindings, slices, 3), NULL));
		fixture_finish(f);
	}
}

static void check_same(struct twins *t, const char *target, const char *shapes, size_t width)
{
	run_both(t, target, shapes, width);
	if (memcmp(VALUES(t->buffers[0]), VALUES(t->buffers[1]), 3 * PART))
		FAIL("%s differs on %s", target, shapes);
}

static const char *const integers[] = { "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64" };
static const char *const operations[] = { "add", "subtract", "multiply", "divide", "maximum" };

TEST(arithmetic, integer_elementwise_is_that_of_soft)
{
	static const int s32_counts[] = { 1, 2, 31, 32, 33, 63, 64, 95, 129 };
	struct twins t;
	char shapes[64];

	start(&t);
	for (size_t op = 0; op < ARRAY_SIZE(operations); op++) {
		for (size_t i = 0; i < ARRAY_SIZE(integers); i++) {
			snprintf(shapes, sizeof(shapes), "%1$s[9001] %1$s[9001] -> _", integers[i]);
			check_same(&t, operations[op], shapes, (size_t)1 << i / 2);
		}
		for (size_t i = 0; i < ARRAY_SIZE(s32_counts); i++) {
			snprintf(shapes, sizeof(shapes), "s32[%1$d] s32[%1$d] -> _", s32_counts[i]);
			check_same(&t, operations[op], shapes, 4);
		}
	}
	finish(&t);
}

static void check_product(struct twins *t, size_t type, int m, int k, int n)
{
	char shapes[64];

	snprintf(shapes, sizeof(shapes), "%1$s[%2$d,%3$d] %1$s[%3$d,%4$d] -> _", integers[type], m,
		 k, n);
	check_same(t, "matmul", shapes, (size_t)1 << type / 2);
}

/* Around the edges of a vector of sums, of a panel, and of the four steps that vrmpy takes. */
TEST(arithmetic, integer_products_are_those_of_soft)
{
	static const int depths[] = { 1, 3, 4, 5, 127, 128, 129, 1023, 1024, 1027 };
	static const int widths[] = { 1, 2, 31, 32, 33, 127, 128, 129, 200 };
	struct twins t;

	start(&t);
	for (size_t k = 0; k < ARRAY_SIZE(depths); k++) {
		for (size_t n = 0; n < ARRAY_SIZE(widths); n++)
			check_product(&t, 0, 1 + (int)(test_random() % 7), depths[k], widths[n]);
	}
	check_product(&t, 0, 190, 300, 270); /* on several threads */
	for (size_t type = 1; type < ARRAY_SIZE(integers); type++)
		check_product(&t, type, 7, 301, 19);
	finish(&t);
}

static double element_at(const void *array, size_t width, size_t index)
{
	return width == 4 ? ((const float *)array)[index] : ((const double *)array)[index];
}

/* The two CPUs make different NaNs. */
static void check_float(double got, double want)
{
	if (isnan(want) ? !isnan(got) : got != want || signbit(got) != signbit(want))
		FAIL("got %a, want %a", got, want);
}

TEST(arithmetic, floats_round_as_on_soft)
{
	struct twins t;

	start(&t);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(operations); i++) {
		size_t width = i % 2 ? 8 : 4;

		memset(VALUES(t.buffers[0]), 0, 3 * PART);
		run_both(&t, operations[i / 2],
			 i % 2 ? "f64[30000] f64[30000] -> _" : "f32[30000] f32[30000] -> _",
			 width);
		for (size_t j = 2 * PART / width; j < 3 * PART / width; j++)
			check_float(element_at(VALUES(t.buffers[1]), width, j),
				    element_at(VALUES(t.buffers[0]), width, j));
	}
	finish(&t);
}

TEST(arithmetic, square_roots_are_correctly_rounded)
{
	struct fixture f;

	trial_open(&f, TRIAL_DEVICE);
	for (size_t width = 4; width <= 8; width += 4) {
		accel_buffer *x = fixture_values(&f, 20000);
		accel_buffer *y = fixture_values(&f, 20000);
		const char *shapes = width == 4 ? "f32[20000] -> _" : "f64[20000] -> _";

		fill(VALUES(x), 20000 * width, width);
		CHECK_OK(fixture_run(&f, fixture_thunk(&f, "root", shapes, NULL), BUFFERS(x, y)));
		for (size_t i = 0; i < 20000; i++) {
			double value = element_at(VALUES(x), width, i);

			check_float(element_at(VALUES(y), width, i),
				    width == 4 ? sqrtf((float)value) : sqrt(value));
		}
	}
	fixture_close(&f);
}
