/* SPDX-License-Identifier: MIT */
/*
 * Division and square roots, for which Hexagon has no instructions. The compiler calls these, and
 * distributions do not build its own library for this target. Floats round to nearest, ties to
 * even.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define HELPER(type, name, ...)                             \
	type name(__VA_ARGS__) __asm__("__hexagon_" #name); \
	type name(__VA_ARGS__)

struct division {
	uint64_t quotient;
	uint64_t remainder;
};

static inline struct division divide(uint64_t a, uint64_t b)
{
	uint64_t quotient = 0;

	if (!b)
		abort();
	for (int bit = a < b ? -1 : __builtin_clzll(b) - __builtin_clzll(a); bit >= 0; bit--) {
		bool goes = a >= b << bit;

		a -= goes ? b << bit : 0;
		quotient = quotient << 1 | goes;
	}
	return (struct division){ quotient, a };
}

static uint64_t magnitude(int64_t x)
{
	return x < 0 ? -(uint64_t)x : (uint64_t)x;
}

HELPER(uint64_t, udivdi3, uint64_t a, uint64_t b)
{
	return divide(a, b).quotient;
}

HELPER(uint64_t, umoddi3, uint64_t a, uint64_t b)
{
	return divide(a, b).remainder;
}

HELPER(int64_t, divdi3, int64_t a, int64_t b)
{
	uint64_t quotient = udivdi3(magnitude(a), magnitude(b));

	return (int64_t)((a < 0) != (b < 0) ? -quotient : quotient);
}

HELPER(int64_t, moddi3, int64_t a, int64_t b)
{
	uint64_t remainder = umoddi3(magnitude(a), magnitude(b));

	return (int64_t)(a < 0 ? -remainder : remainder);
}

HELPER(uint32_t, udivsi3, uint32_t a, uint32_t b)
{
	return (uint32_t)udivdi3(a, b);
}

HELPER(uint32_t, umodsi3, uint32_t a, uint32_t b)
{
	return (uint32_t)umoddi3(a, b);
}

HELPER(int32_t, divsi3, int32_t a, int32_t b)
{
	return (int32_t)divdi3(a, b);
}

HELPER(int32_t, modsi3, int32_t a, int32_t b)
{
	return (int32_t)moddi3(a, b);
}

#define FRACTION_BITS 52
#define ONE (UINT64_C(1) << FRACTION_BITS)
#define SIGN (UINT64_C(1) << 63)
#define BIAS 1023

union number {
	double value;
	uint64_t bits;
};

/*
 * For a finite x that is not 0: |x| = result / ONE * 2^exponent, with the result in [ONE, 2 ONE).
 */
static uint64_t unpack(double x, int *exponent)
{
	uint64_t bits = (union number){ x }.bits & ~SIGN;
	int shift = bits < ONE ? __builtin_clzll(bits) - __builtin_clzll(ONE) : 0;

	*exponent = (bits < ONE ? 1 - shift : (int)(bits >> FRACTION_BITS)) - BIAS;
	return (bits << shift) % ONE | ONE;
}

/* The reverse, from digits that have one bit more, and whether any further ones were not 0. */
static double pack(uint64_t digits, bool inexact, int exponent)
{
	int field = exponent + BIAS;
	int dropped = field < 1 ? 2 - field : 1;
	uint64_t kept;

	if (exponent > BIAS)
		return INFINITY;
	if (dropped > FRACTION_BITS + 2)
		return 0;
	kept = digits >> dropped;
	inexact |= (digits & ((UINT64_C(1) << (dropped - 1)) - 1)) != 0;
	kept += digits >> (dropped - 1) & (inexact | kept) & 1;
	/* The leading one adds itself to the exponent, as does a carry from rounding. */
	if (field > 1)
		kept += (uint64_t)(field - 1) << FRACTION_BITS;
	return (union number){ .bits = kept }.value;
}

static double divide_magnitudes(double x, double y)
{
	uint64_t digits = 0;
	int x_exponent;
	int y_exponent;

	if (isinf(x) || y == 0)
		return INFINITY;
	if (isinf(y) || x == 0)
		return 0;

	uint64_t a = unpack(x, &x_exponent);
	uint64_t b = unpack(y, &y_exponent);
	bool below_one = a < b;

	a <<= below_one;
	for (int i = 0; i < FRACTION_BITS + 2; i++) {
		digits = digits << 1 | (a >= b);
		a = (a >= b ? a - b : a) << 1;
	}
	return pack(digits, a, x_exponent - y_exponent - below_one);
}

HELPER(double, divdf3, double x, double y)
{
	uint64_t sign = ((union number){ x }.bits ^ (union number){ y }.bits) & SIGN;

	if (isnan(x) || isnan(y) || (isinf(x) && isinf(y)) || (x == 0 && y == 0))
		return NAN;
	return (union number){ .bits = (union number){ divide_magnitudes(x, y) }.bits | sign }
		.value;
}

/* A double has over twice the bits of a float, so rounding twice gives what rounding once would. */
HELPER(float, divsf3, float x, float y)
{
	return (float)divdf3(x, y);
}

double sqrt(double x)
{
	uint64_t digits = 0;
	uint64_t rest;
	int exponent;

	if (!(x > 0) || isinf(x))
		return x < 0 ? NAN : x;
	rest = unpack(x, &exponent);
	rest <<= 1 + (exponent & 1);
	for (uint64_t bit = 2 * ONE; bit; bit >>= 1, rest <<= 1) {
		if (rest < 2 * digits + bit)
			continue;
		rest -= 2 * digits + bit;
		digits += bit;
	}
	return pack(digits, rest, exponent >> 1);
}

float sqrtf(float x)
{
	return (float)sqrt((double)x);
}

HELPER(double, sqrtdf2, double x)
{
	return sqrt(x);
}

float builtin_sqrtf(float x) __asm__("__hexagon_sqrtf") __attribute__((alias("sqrtf")));
