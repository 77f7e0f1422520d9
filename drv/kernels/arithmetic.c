/* SPDX-License-Identifier: MIT */
/* f32 and s32 have the loops of simd/elementwise.h. The compiler vectorises the others. */
#include "arithmetic.h"

/* Halves are widened this many at a time, which stay in the L1 cache. */
#define CHUNK 512

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define EACH(T, result)                      \
	for (size_t i = 0; i < count; i++) { \
		T x = ((const T *)a)[i];     \
		T y = ((const T *)b)[i];     \
                                             \
		((T *)out)[i] = (T)(result); \
	}

/* Sums and products are taken as a W, which for integers is unsigned, and so wraps around. */
#define DEFINE_LOOPS(name, T, W, quotient, larger)                                               \
	static void name(enum simd_op op, void *out, const void *a, const void *b, size_t count) \
	{                                                                                        \
		if (op == SIMD_ADD)                                                              \
			EACH(T, (W)x + (W)y)                                                     \
		else if (op == SIMD_SUBTRACT)                                                    \
			EACH(T, (W)x - (W)y)                                                     \
		else if (op == SIMD_MULTIPLY)                                                    \
			EACH(T, ((W)x) * (W)y)                                                   \
		else if (op == SIMD_DIVIDE)                                                      \
			EACH(T, quotient)                                                        \
		else                                                                             \
			EACH(T, larger)                                                          \
	}

/* x / 0 has all bits set, and the least integer over -1 is itself. */
#define DEFINE_SIGNED(name, T, W) \
	DEFINE_LOOPS(name, T, W, !y ? -1 : y == -1 ? (T)(0 - (W)x) : x / y, x > y ? x : y)
#define DEFINE_UNSIGNED(name, T, W) DEFINE_LOOPS(name, T, W, y ? x / y : (T)-1, x > y ? x : y)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A NaN wins, and +0 is above -0. */
static inline double maximum_f64(double x, double y)
{
	return x > y || __builtin_isnan(x) || (x == y && __builtin_signbit(y)) ? x : y;
}

DEFINE_SIGNED(loops_s8, int8_t, uint32_t)
DEFINE_SIGNED(loops_s16, int16_t, uint32_t)
DEFINE_SIGNED(loops_s64, int64_t, uint64_t)
DEFINE_UNSIGNED(loops_u8, uint8_t, uint32_t)
DEFINE_UNSIGNED(loops_u16, uint16_t, uint32_t)
DEFINE_UNSIGNED(loops_u32, uint32_t, uint32_t)
DEFINE_UNSIGNED(loops_u64, uint64_t, uint64_t)
DEFINE_LOOPS(loops_f64, double, double, x / y, maximum_f64(x, y))

/* f32 has over twice the bits of either, so rounding twice gives what rounding once would. */
static void loops_half(enum simd_op op, accel_dtype dtype, uint16_t *out, const uint16_t *a,
		       const uint16_t *b, size_t count)
{
	uint32_t x[CHUNK];
	uint32_t y[CHUNK];

	for (size_t done = 0; done < count; done += CHUNK) {
		size_t part = smaller(count - done, CHUNK);

		widen(x, a + done, dtype, part);
		widen(y, b + done, dtype, part);
		simd_best()->f32[op](x, x, y, part);
		narrow(out + done, dtype, x, part);
	}
}

void arithmetic(enum simd_op op, accel_dtype dtype, void *out, const void *a, const void *b,
		size_t count)
{
	static __typeof__(loops_u8) *const loops[ACCEL_DTYPE_LIMIT] = {
		[ACCEL_S8] = loops_s8,	 [ACCEL_S16] = loops_s16, [ACCEL_S64] = loops_s64,
		[ACCEL_U8] = loops_u8,	 [ACCEL_U16] = loops_u16, [ACCEL_U32] = loops_u32,
		[ACCEL_U64] = loops_u64, [ACCEL_F64] = loops_f64,
	};

	if (dtype == ACCEL_F32)
		simd_best()->f32[op](out, a, b, count);
	else if (dtype == ACCEL_S32)
		simd_best()->s32[op](out, a, b, count);
	else if (is_half(dtype))
		loops_half(op, dtype, out, a, b, count);
	else
		loops[dtype](op, out, a, b, count);
}
