/* SPDX-License-Identifier: MIT */
/* The inner loops for x86 with AVX2 and FMA. */
#include "simd.h"

#ifdef __x86_64__

#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define VECTOR_SIZE 32
#include "simd/vector.h"

static inline vf64 load_f32_as_f64(const float *in)
{
	return _mm256_cvtps_pd(_mm_loadu_ps(in));
}

static inline vs16 load_s8_as_s16(const int8_t *in)
{
	return (vs16)_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)in));
}

static inline vs16 load_s8_pairs(const int8_t *even, const int8_t *odd)
{
	__m128i pairs = _mm_unpacklo_epi8(_mm_loadu_si64(even), _mm_loadu_si64(odd));

	return (vs16)_mm256_cvtepi8_epi16(pairs);
}

/* Not vpmaddubsw, which does twice as much but saturates. */
static inline vu32 dot_pairs(vs16 a, vs16 b)
{
	return (vu32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

#define SIMD_TABLE simd_avx2
#include "simd/table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

#endif
