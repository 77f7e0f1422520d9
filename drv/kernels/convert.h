/* SPDX-License-Identifier: MIT */
/* Types of fewer than 32 bits, which are computed in the 32-bit type of their kind. */
#ifndef KERNELS_CONVERT_H
#define KERNELS_CONVERT_H

#include <accel/types.h>

static inline bool is_integer(accel_dtype dtype)
{
	return dtype >= ACCEL_S8 && dtype <= ACCEL_U64;
}

static inline bool is_half(accel_dtype dtype)
{
	return dtype == ACCEL_F16 || dtype == ACCEL_BF16;
}

static inline bool is_real(accel_dtype dtype)
{
	return is_integer(dtype) || is_half(dtype) || dtype == ACCEL_F32 || dtype == ACCEL_F64;
}

/* f32, s32 or u32 for a narrow type, and any other type itself. */
static inline accel_dtype wide_type(accel_dtype dtype)
{
	if (dtype == ACCEL_S8 || dtype == ACCEL_S16)
		return ACCEL_S32;
	if (dtype == ACCEL_U8 || dtype == ACCEL_U16)
		return ACCEL_U32;
	return is_half(dtype) ? ACCEL_F32 : dtype;
}

/* From a narrow type to the bits of its wide_type(), exactly. */
void widen(uint32_t *out, const void *in, accel_dtype dtype, size_t count);

/* And back. Floats round to the nearest, ties to even, and integers wrap around. */
void narrow(void *out, accel_dtype dtype, const uint32_t *in, size_t count);

#endif
