/* SPDX-License-Identifier: MIT */
/* The vector loops for any CPU: SSE2 or NEON where there is one, else what the compiler can do. */
#include "plane.h"

typedef uint8_t vector __attribute__((vector_size(16)));
typedef uint16_t v16 __attribute__((vector_size(16)));
typedef uint32_t v32 __attribute__((vector_size(16)));
typedef uint64_t v64 __attribute__((vector_size(16)));

static inline vector load_lanes(const char *from, int64_t step)
{
	vector v;

	__builtin_memcpy(&v, from, sizeof(v));
	return v;
}

static inline void store_lanes(char *to, int64_t step, vector v)
{
	__builtin_memcpy(to, &v, sizeof(v));
}

static inline void stream_one(char *to, vector v)
{
	stream_lane(to, (const char *)&v);
}

static inline void zip(vector *out, vector a, vector b, int64_t unit)
{
	if (unit == 1) {
		out[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
						 22, 7, 23);
		out[1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
						 14, 30, 15, 31);
	} else if (unit == 2) {
		out[0] = (vector)__builtin_shufflevector((v16)a, (v16)b, 0, 8, 1, 9, 2, 10, 3, 11);
		out[1] =
			(vector)__builtin_shufflevector((v16)a, (v16)b, 4, 12, 5, 13, 6, 14, 7, 15);
	} else if (unit == 4) {
		out[0] = (vector)__builtin_shufflevector((v32)a, (v32)b, 0, 4, 1, 5);
		out[1] = (vector)__builtin_shufflevector((v32)a, (v32)b, 2, 6, 3, 7);
	} else {
		out[0] = (vector)__builtin_shufflevector((v64)a, (v64)b, 0, 2);
		out[1] = (vector)__builtin_shufflevector((v64)a, (v64)b, 1, 3);
	}
}

#define PLANE_LOOPS plane_portable
#include "plane_loops.h"
