/* SPDX-License-Identifier: MIT */
/*
 * The inner loops. They are written once, in simd/, and each simd_TARGET.c builds them for its
 * own vector width. Pointers need only an element's alignment, and out may be exactly an input.
 */
#ifndef KERNELS_SIMD_H
#define KERNELS_SIMD_H

#include "product.h"

#include <stdbool.h>

enum simd_op {
	SIMD_ADD,
	SIMD_SUBTRACT,
	SIMD_MULTIPLY,
	SIMD_DIVIDE,
	SIMD_MAXIMUM,
	SIMD_OPS,
};

typedef void simd_binary_fn(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t count);

#define PACK_ROWS 6
#define PACK_DEPTH 512
#define PACK_COLUMNS 256

/* Working memory of the s8 product, sized so that a stays in the L1 cache and b in L2. */
struct simd_packing {
	_Alignas(64) int16_t a[PACK_ROWS][PACK_DEPTH];
	int16_t b[PACK_DEPTH * PACK_COLUMNS];
};

struct simd {
	simd_binary_fn *f32[SIMD_OPS];
	simd_binary_fn *s32[SIMD_OPS];

	/* Passes over NaNs, and is -inf if there is nothing else. */
	float (*max)(const float *in, size_t count);
	/* Writes exp(in - max), where no element is above max, and returns the sum. */
	double (*exp_sum)(float *out, const float *in, size_t count, float max);
	double (*square_sum)(const float *in, size_t count);
	void (*scale)(float *out, const float *in, size_t count, float factor);

	void (*product_s8)(const struct product *p, struct simd_packing *packing);

	/* c has the type of a and b. Integers wrap around, so their sign makes no difference. */
	product_fn *product_f32;
	product_fn *product_f64;
	product_fn *product_u32;
	product_fn *product_u64;
};

extern const struct simd simd_portable;
extern const struct simd simd_avx2;

/* The portable loops, some of which simd_hvx_init() has replaced. */
extern struct simd simd_hvx;
void simd_hvx_init(void);

/* Cheap enough for every call. Not an ifunc, whose resolver runs before TSan is ready. */
static inline const struct simd *simd_best(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
		return &simd_avx2;
#elif defined(__HVX__)
	return &simd_hvx;
#endif
	return &simd_portable;
}

#endif
