/* SPDX-License-Identifier: MIT */
/* Arithmetic on the bits of f32 and s32 elements, with XLA's answer in each edge case. */
#ifndef KERNELS_SIMD_ELEMENTWISE_H
#define KERNELS_SIMD_ELEMENTWISE_H

#include "vector.h"

static inline vu32 add_f32(vu32 a, vu32 b)
{
	return (vu32)((vf32)a + (vf32)b);
}

static inline vu32 subtract_f32(vu32 a, vu32 b)
{
	return (vu32)((vf32)a - (vf32)b);
}

static inline vu32 multiply_f32(vu32 a, vu32 b)
{
	return (vu32)((vf32)a * (vf32)b);
}

static inline vu32 divide_f32(vu32 a, vu32 b)
{
	return (vu32)((vf32)a / (vf32)b);
}

/* A NaN wins, and +0 is above -0. */
static inline vu32 maximum_f32(vu32 a, vu32 b)
{
	vs32 a_is_nan = (vs32)(a & INT32_MAX) > 0x7f800000;
	vu32 larger = choose(((vf32)a > (vf32)b) | a_is_nan, a, b);

	return choose((vf32)a == (vf32)b, a & b, larger);
}

static inline vu32 add_s32(vu32 a, vu32 b)
{
	return a + b;
}

static inline vu32 subtract_s32(vu32 a, vu32 b)
{
	return a - b;
}

static inline vu32 multiply_s32(vu32 a, vu32 b)
{
	return a * b;
}

/*
 * x / 0 is -1, and INT_MIN / -1 is INT_MIN. Vector units divide no integers, but a double has so
 * many bits to spare that rounding never carries a quotient across a whole number.
 */
static inline vu32 divide_s32(vu32 a, vu32 b)
{
	typedef double wide __attribute__((vector_size(2 * VECTOR_SIZE)));

	vs32 by_zero = b == 0;
	vs32 overflows = ((vs32)a == INT32_MIN) & ((vs32)b == -1);
	vs32 divisor = (vs32)choose(by_zero | overflows, (vu32){ 0 } + 1, b);
	wide quotient =
		__builtin_convertvector((vs32)a, wide) / __builtin_convertvector(divisor, wide);

	return (vu32)(__builtin_convertvector(quotient, vs32) | by_zero);
}

static inline vu32 maximum_s32(vu32 a, vu32 b)
{
	return choose((vs32)a > (vs32)b, a, b);
}

__attribute__((always_inline)) static inline void binary_loop(vu32 (*op)(vu32, vu32), uint32_t *out,
							      const uint32_t *a, const uint32_t *b,
							      size_t count)
{
	size_t rest = count % LANES;
	size_t i = 0;

	for (; i < count - rest; i += LANES)
		store(out + i, op(load(a + i), load(b + i)));
	if (rest)
		store_part(out + i, rest, op(load_part(a + i, rest, 1), load_part(b + i, rest, 1)));
}

#define DEFINE_LOOP(op)                                                                          \
	static void op##_loop(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t count) \
	{                                                                                        \
		binary_loop(op, out, a, b, count);                                               \
	}

DEFINE_LOOP(add_f32)
DEFINE_LOOP(subtract_f32)
DEFINE_LOOP(multiply_f32)
DEFINE_LOOP(divide_f32)
DEFINE_LOOP(maximum_f32)
DEFINE_LOOP(add_s32)
DEFINE_LOOP(subtract_s32)
DEFINE_LOOP(multiply_s32)
DEFINE_LOOP(divide_s32)
DEFINE_LOOP(maximum_s32)

#endif
