/* SPDX-License-Identifier: MIT */
/* The types beyond f32 and s32. tests/clients holds them to XLA on many more values. */
#include "conformance/kernels.h"

#include <stdio.h>
#include <string.h>

#define MINUS(n) ((uint64_t)0 - (n))

/* Elements as their bits. */
static const struct {
	const char *target;
	const char *type;
	uint64_t a, b, want;
} edges[] = {
	{ "add", "s8", 127, 1, 128 },
	{ "subtract", "u16", 0, 1, 0xffff },
	{ "multiply", "u16", 0xffff, 0xffff, 1 },
	{ "multiply", "s64", UINT64_C(1) << 62, 6, UINT64_C(1) << 63 },
	{ "divide", "s8", 128, MINUS(1), 128 },
	{ "divide", "s16", MINUS(7), 2, MINUS(3) },
	{ "divide", "s64", UINT64_C(1) << 63, MINUS(1), UINT64_C(1) << 63 },
	{ "divide", "s64", 5, 0, MINUS(1) },
	{ "divide", "u8", 5, 0, 255 },
	{ "divide", "u32", 0xfffffffe, 0xffffffff, 0 },
	{ "divide", "u64", MINUS(2), 2, INT64_MAX },
	{ "maximum", "s16", MINUS(1), 1, 1 },
	{ "maximum", "u32", MINUS(1), 1, MINUS(1) },
	{ "maximum", "pred", 0, 1, 1 },
	{ "maximum", "f64", UINT64_C(1) << 63, 0, 0 },
	{ "maximum", "f64", 0, UINT64_C(1) << 63, 0 },
	{ "maximum", "f64", 0x7ff8000000000000, 1, 0x7ff8000000000000 },
	{ "maximum", "f64", 1, 0x7ff8000000000000, 0x7ff8000000000000 },
	{ "maximum", "f16", 0x3c00, 0x7e00, 0x7e00 },
	{ "add", "f16", 0x6800, 0x3c00, 0x6800 },      /* 2048 + 1, a tie down to even */
	{ "add", "f16", 0x6801, 0x3c00, 0x6802 },      /* and one up */
	{ "add", "f16", 0x7bff, 0x4c00, 0x7c00 },      /* 65504 + 16 overflows */
	{ "multiply", "f16", 0x8003, 0x3800, 0x8002 }, /* half a subnormal */
	{ "add", "f16", 0x03ff, 0x0001, 0x0400 },
	{ "divide", "f16", 0xbc00, 0, 0xfc00 },
	{ "add", "bf16", 0x4380, 0x3f80, 0x4380 }, /* 256 + 1 */
	{ "add", "bf16", 0x4381, 0x3f80, 0x4382 },
	{ "subtract", "bf16", 0x7fc0, 0x3f80, 0x7fc0 },
};

static uint32_t width_of(const char *type)
{
	accel_shape shape;
	char text[16];

	snprintf(text, sizeof(text), "%s[]", type);
	CHECK_OK(accel_shape_parse(text, &shape));
	return accel_dtype_size(shape.dtype);
}

/* Which NaN comes of narrowing one is up to the processor. */
static bool is_nan(const char *type, uint64_t bits)
{
	return (!strcmp(type, "bf16") && (bits & 0x7fff) > 0x7f80) ||
	       (!strcmp(type, "f16") && (bits & 0x7fff) > 0x7c00);
}

/* More elements than a chunk of halves, and no whole number of vectors. */
#define COUNT 531

TEST(kernels, every_type_has_xla_s_edge_cases)
{
	static char a[8 * COUNT], b[8 * COUNT], got[8 * COUNT];
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		size_t width = width_of(edges[i].type);

		for (size_t j = 0; j < COUNT; j++) {
			memcpy(a + j * width, &edges[i].a, width);
			memcpy(b + j * width, &edges[i].b, width);
		}
		kernel_run(&f, &(struct kernel_call){ edges[i].target, NULL, { a, b }, got, i % 3 },
			   "%s[%d] %s[%d] -> _", edges[i].type, COUNT, edges[i].type, COUNT);
		for (size_t j = 0; j < COUNT; j++) {
			uint64_t bits = 0;

			memcpy(&bits, got + j * width, width);
			if (bits != edges[i].want << (64 - 8 * width) >> (64 - 8 * width) &&
			    !(is_nan(edges[i].type, bits) && is_nan(edges[i].type, edges[i].want)))
				FAIL("element %zu of case %zu is wrong", j, i);
		}
	}
	fixture_close(&f);
}

/* Whole numbers from 0 to 2048, which each float here holds exactly. An integer may wrap. */
static void put(void *array, size_t index, const char *type, int value)
{
	union {
		float f32;
		double f64;
		uint64_t bits;
	} element = { .bits = (uint64_t)value };
	size_t width = width_of(type);

	if (!strcmp(type, "f64"))
		element.f64 = value;
	else if (strchr(type, 'f'))
		element.f32 = (float)value;
	if (!strcmp(type, "bf16"))
		element.bits >>= 16;
	else if (!strcmp(type, "f16") && value)
		element.bits = (element.bits >> 13) - (112 << 10);
	memcpy((char *)array + index * width, &element, width);
}

/* Past one strip in depth and in width, and no whole number of tiles. */
#define M 13
#define K 300
#define N 19

TEST(kernels, matmul_takes_every_real_type)
{
	static const char *const types[][3] = {
		{ "f64", "f64" },
		{ "bf16", "f32" },
		{ "f16", "f32" },
		{ "f16", "f16" },
		{ "s8", "s8", "{narrow = true}" },
		{ "u8", "u8" },
		{ "u8", "u32" },
		{ "s16", "s32" },
		{ "u16", "u16" },
		{ "s32", "s32" },
		{ "u32", "u32" },
		{ "s64", "s64" },
		{ "u64", "u64" },
	};
	static uint64_t a[M * K], b[K * N], want[M * N], got[M * N];
	static int x[M * K], y[K * N];
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t t = 0; t < ARRAY_SIZE(types); t++) {
		const char *type = types[t][0];
		int least = type[0] == 's' ? -2 : 0;

		for (size_t i = 0; i < ARRAY_SIZE(x); i++)
			put(a, i, type, x[i] = least + (int)(test_random() % 3));
		for (size_t i = 0; i < ARRAY_SIZE(y); i++)
			put(b, i, type, y[i] = (int)(test_random() % 3));
		for (size_t i = 0; i < ARRAY_SIZE(want); i++) {
			int sum = 0;

			for (size_t k = 0; k < K; k++)
				sum += x[i / N * K + k] * y[k * N + i % N];
			put(want, i, types[t][1], sum);
		}
		kernel_run(&f, &(struct kernel_call){ "matmul", types[t][2], { a, b }, got },
			   "%s[%d,%d] %s[%d,%d] -> %s[%d,%d]", type, M, K, type, K, N, types[t][1],
			   M, N);
		if (memcmp(got, want, ARRAY_SIZE(want) * width_of(types[t][1])))
			FAIL("the product of %s in %s is wrong", type, types[t][1]);
	}
	fixture_close(&f);
}
