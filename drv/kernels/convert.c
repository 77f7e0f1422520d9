/* SPDX-License-Identifier: MIT */
#include "convert.h"

#define F32_SIGN 0x80000000u
#define F32_INFINITY 0x7f800000u

/* f16 has 13 bits of fraction fewer than f32, and the bias of its exponent is 112 less. */
#define F16_SHIFT 13
#define F16_REBIAS (112u << 23)
#define F16_INFINITY 0x7c00u
#define F16_QUIET_NAN 0x7e00u
#define F16_LEAST_NORMAL 0x0400u

union word {
	uint32_t bits;
	float value;
};

static inline uint32_t from_f16(uint16_t half)
{
	uint32_t magnitude = half & 0x7fffu;
	uint32_t bits = (magnitude << F16_SHIFT) + F16_REBIAS;

	if (magnitude >= F16_INFINITY)
		bits |= F32_INFINITY;
	else if (magnitude < F16_LEAST_NORMAL)
		bits = (union word){ .value = (float)magnitude * 0x1p-24F }.bits;
	return bits | (uint32_t)(half ^ magnitude) << 16;
}

/* Drops the low bits, to the nearest and ties to even. A carry goes on into the exponent. */
static inline uint32_t round_off(uint32_t bits, unsigned int dropped)
{
	return (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

static inline uint16_t to_f16(uint32_t bits)
{
	union word magnitude = { bits & ~F32_SIGN };
	uint32_t half = round_off(magnitude.bits - F16_REBIAS, F16_SHIFT);

	/* Floats from 0.5 up are as far apart as f16's subnormals, so the addition rounds. */
	if (magnitude.value < 0x1p-14F)
		half = (union word){ .value = magnitude.value + 0.5F }.bits & 0xffff;
	else if (magnitude.bits > F32_INFINITY)
		half = F16_QUIET_NAN;
	else if (half > F16_INFINITY)
		half = F16_INFINITY;
	return (uint16_t)(half | (bits & F32_SIGN) >> 16);
}

static inline uint16_t to_bf16(uint32_t bits)
{
	bool is_nan = (bits & ~F32_SIGN) > F32_INFINITY;

	return (uint16_t)(is_nan ? bits >> 16 | 0x40 : round_off(bits, 16));
}

#define EACH(statement)                    \
	for (size_t i = 0; i < count; i++) \
	statement

void widen(uint32_t *out, const void *in, accel_dtype dtype, size_t count)
{
	const uint16_t *words = in;

	if (dtype == ACCEL_F16)
		EACH(out[i] = from_f16(words[i]));
	else if (dtype == ACCEL_BF16)
		EACH(out[i] = (uint32_t)words[i] << 16);
	else if (dtype == ACCEL_U16)
		EACH(out[i] = words[i]);
	else if (dtype == ACCEL_S16)
		EACH(out[i] = (uint32_t)((const int16_t *)in)[i]);
	else if (dtype == ACCEL_U8)
		EACH(out[i] = ((const uint8_t *)in)[i]);
	else
		EACH(out[i] = (uint32_t)((const int8_t *)in)[i]);
}

void narrow(void *out, accel_dtype dtype, const uint32_t *in, size_t count)
{
	uint16_t *words = out;

	if (dtype == ACCEL_F16)
		EACH(words[i] = to_f16(in[i]));
	else if (dtype == ACCEL_BF16)
		EACH(words[i] = to_bf16(in[i]));
	else if (accel_dtype_size(dtype) == sizeof(*words))
		EACH(words[i] = (uint16_t)in[i]);
	else
		EACH(((uint8_t *)out)[i] = (uint8_t)in[i]);
}
