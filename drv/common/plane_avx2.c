/* SPDX-License-Identifier: MIT */
/* The vector loops for x86 with AVX2. */
#include "plane.h"

#ifdef __x86_64__

#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

typedef __m256i vector;

static inline vector load_lanes(const char *from, int64_t step)
{
	return _mm256_loadu2_m128i((const void *)(from + step), (const void *)from);
}

static inline void store_lanes(char *to, int64_t step, vector v)
{
	_mm256_storeu2_m128i((void *)(to + step), (void *)to, v);
}

static inline void stream_one(char *to, vector v)
{
	_mm256_stream_si256((void *)to, v);
}

static inline void zip(vector *out, vector a, vector b, int64_t unit)
{
	if (unit == 1) {
		out[0] = _mm256_unpacklo_epi8(a, b);
		out[1] = _mm256_unpackhi_epi8(a, b);
	} else if (unit == 2) {
		out[0] = _mm256_unpacklo_epi16(a, b);
		out[1] = _mm256_unpackhi_epi16(a, b);
	} else if (unit == 4) {
		out[0] = _mm256_unpacklo_epi32(a, b);
		out[1] = _mm256_unpackhi_epi32(a, b);
	} else {
		out[0] = _mm256_unpacklo_epi64(a, b);
		out[1] = _mm256_unpackhi_epi64(a, b);
	}
}

#define PLANE_LOOPS plane_avx2
#include "plane_loops.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

#endif
