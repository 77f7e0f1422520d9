/* SPDX-License-Identifier: MIT */
/* The inner loops for any CPU: SSE2 or NEON where there is one, else what the compiler can do. */
#define VECTOR_SIZE 16
#include "simd/vector.h"

static inline vf64 load_f32_as_f64(const float *in)
{
	return (vf64){ in[0], in[1] };
}

static inline vs16 load_s8_as_s16(const int8_t *in)
{
	int8_t __attribute__((vector_size(VECTOR_SIZE / 2))) bytes;

	__builtin_memcpy(&bytes, in, sizeof(bytes));
	return __builtin_convertvector(bytes, vs16);
}

static inline vs16 load_s8_pairs(const int8_t *even, const int8_t *odd)
{
	return (vs16){ even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3] };
}

static inline vu32 dot_pairs(vs16 a, vs16 b)
{
	/* A product of two s8 fits in 16 bits, though a sum of two such products does not. */
	vu32 products = (vu32)(a * b);

	return (vu32)(((vs32)(products << 16) >> 16) + ((vs32)products >> 16));
}

#define SIMD_TABLE simd_portable
#include "simd/table.h"
