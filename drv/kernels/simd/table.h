/* SPDX-License-Identifier: MIT */
/*
 * Builds every loop for one target, as SIMD_TABLE. Before it includes this, a target includes
 * vector.h and defines the operations that compilers do not find by themselves:
 *
 *   load_f32_as_f64(in)       LANES / 2 floats, widened
 *   load_s8_as_s16(in)        2 * LANES bytes, widened
 *   load_s8_pairs(even, odd)  LANES bytes from each, widened and interleaved
 *   dot_pairs(a, b)           a[2i] * b[2i] + a[2i+1] * b[2i+1], for values that fit in s8
 */
#include "elementwise.h"
#include "product_s8.h"
#include "rows.h"

#define ELEMENT float
#define PRODUCT tiled_f32
#include "product_tiled.h"

#define ELEMENT double
#define PRODUCT tiled_f64
#include "product_tiled.h"

#define ELEMENT uint32_t
#define PRODUCT tiled_u32
#include "product_tiled.h"

#define ELEMENT uint64_t
#define PRODUCT tiled_u64
#include "product_tiled.h"

const struct simd SIMD_TABLE = {
	.f32[SIMD_ADD] = add_f32_loop,
	.f32[SIMD_SUBTRACT] = subtract_f32_loop,
	.f32[SIMD_MULTIPLY] = multiply_f32_loop,
	.f32[SIMD_DIVIDE] = divide_f32_loop,
	.f32[SIMD_MAXIMUM] = maximum_f32_loop,
	.s32[SIMD_ADD] = add_s32_loop,
	.s32[SIMD_SUBTRACT] = subtract_s32_loop,
	.s32[SIMD_MULTIPLY] = multiply_s32_loop,
	.s32[SIMD_DIVIDE] = divide_s32_loop,
	.s32[SIMD_MAXIMUM] = maximum_s32_loop,
	.max = row_max,
	.exp_sum = row_exp_sum,
	.square_sum = row_square_sum,
	.scale = row_scale,
	.product_s8 = product_s8,
	.product_f32 = tiled_f32,
	.product_f64 = tiled_f64,
	.product_u32 = tiled_u32,
	.product_u64 = tiled_u64,
};
