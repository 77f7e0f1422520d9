/* SPDX-License-Identifier: MIT */
/* Vectors of VECTOR_SIZE bytes, which the including file defines. A cast keeps the bits. */
#ifndef KERNELS_SIMD_VECTOR_H
#define KERNELS_SIMD_VECTOR_H

#include "../simd.h"

/* 32-bit elements in a vector. */
#define LANES ((size_t)VECTOR_SIZE / 4)

/* For a short loop over an array of vectors, which then lives in registers. */
#define UNROLL _Pragma("GCC unroll 16")

typedef int16_t vs16 __attribute__((vector_size(VECTOR_SIZE)));
typedef int32_t vs32 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_SIZE)));
typedef float vf32 __attribute__((vector_size(VECTOR_SIZE)));
typedef double vf64 __attribute__((vector_size(VECTOR_SIZE)));

/* Without this promise, a CPU that faults on a misaligned access would go byte by byte. */
#ifdef __hexagon__
#define WORD_ALIGNED(p) __builtin_assume_aligned(p, 4)
#else
#define WORD_ALIGNED(p) (p)
#endif

static inline vu32 load(const void *in)
{
	vu32 v;

	__builtin_memcpy(&v, WORD_ALIGNED(in), sizeof(v));
	return v;
}

static inline void store(void *out, vu32 v)
{
	__builtin_memcpy(WORD_ALIGNED(out), &v, sizeof(v));
}

/* 32 bits, in every lane. */
static inline vu32 load_splat(const void *in)
{
	uint32_t bits;

	__builtin_memcpy(&bits, WORD_ALIGNED(in), sizeof(bits));
	return (vu32){ 0 } + bits;
}

/* mask is the result of a comparison. */
static inline vu32 choose(vs32 mask, vu32 if_set, vu32 if_clear)
{
	return ((vu32)mask & if_set) | (~(vu32)mask & if_clear);
}

/*
 * Loads count < LANES elements, and pads them. It stays in registers because a vector load from
 * memory that was just written in pieces stalls.
 */
static inline vu32 load_part(const void *in, size_t count, float padding)
{
	vu32 v = load_splat(&padding);
	vu32 lane;

	UNROLL
	for (uint32_t i = 0; i < LANES; i++)
		lane[i] = i;
	UNROLL
	for (uint32_t i = 0; i < LANES - 1; i++) {
		if (i >= count)
			break;
		v = choose(lane == i, load_splat((const uint32_t *)in + i), v);
	}
	return v;
}

static inline void store_part(void *out, size_t count, vu32 v)
{
	UNROLL
	for (size_t i = 0; i < LANES - 1; i++) {
		uint32_t bits = v[i];

		if (i >= count)
			break;
		__builtin_memcpy((uint32_t *)out + i, &bits, sizeof(bits));
	}
}

#endif
