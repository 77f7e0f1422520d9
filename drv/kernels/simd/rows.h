/* SPDX-License-Identifier: MIT */
/*
 * The passes of softmax and rms_norm. Long sums are kept in doubles, so length costs no accuracy.
 */
#ifndef KERNELS_SIMD_ROWS_H
#define KERNELS_SIMD_ROWS_H

#include "vector.h"

#define MINUS_INFINITY (-__builtin_inff())

/* Independent accumulators, to cover the latency of each step. */
#define CHAINS 4

/* How many terms a lane adds up as floats before their sum moves to a double. */
#define FLOAT_TERMS 32

static inline vf32 larger(vf32 candidate, vf32 best)
{
	return (vf32)choose(candidate > best, (vu32)candidate, (vu32)best);
}

static float row_max(const float *in, size_t count)
{
	vf32 best[CHAINS];
	size_t i = 0;

	UNROLL
	for (size_t c = 0; c < CHAINS; c++)
		best[c] = (vf32){ 0 } + MINUS_INFINITY;
	for (; i + CHAINS * LANES <= count; i += CHAINS * LANES) {
		UNROLL
		for (size_t c = 0; c < CHAINS; c++)
			best[c] = larger((vf32)load(in + i + c * LANES), best[c]);
	}
	UNROLL
	for (size_t c = 1; c < CHAINS; c++)
		best[0] = larger(best[c], best[0]);
	for (; i + LANES <= count; i += LANES)
		best[0] = larger((vf32)load(in + i), best[0]);

	float max = MINUS_INFINITY;

	UNROLL
	for (size_t lane = 0; lane < LANES; lane++)
		max = best[0][lane] > max ? best[0][lane] : max;
	for (; i < count; i++)
		max = in[i] > max ? in[i] : max;
	return max;
}

/*
 * exp(x) for x <= 0 or NaN, as 2^n exp(r) with |r| <= ln(2) / 2, where eight terms of the Taylor
 * series are exact to a float. A result that would be subnormal is 0, as in XLA.
 */
static inline vf32 exp_nonpositive(vf32 x)
{
	/* Adding this rounds to an integer, and leaves it, biased, in the lowest bits. */
	const float rounder = 0x1.8p23F + 127;
	/* ln(2) in two parts, the first so short that n times it is exact. */
	const float ln2_high = 0x1.62e4p-1F;
	const float ln2_low = 0x1.7f7d1cp-20F;
	const float log2_e = 0x1.715476p0F;

	vu32 in_range = ~(vu32)(x < -87.3365F);

	x = (vf32)((vu32)x & in_range);

	vf32 rounded = x * log2_e + rounder;
	vf32 n = rounded - rounder;
	vf32 r = x - n * ln2_high - n * ln2_low;
	vf32 series = r * (1.0F / 5040) + 1.0F / 720;

	series = series * r + 1.0F / 120;
	series = series * r + 1.0F / 24;
	series = series * r + 1.0F / 6;
	series = series * r + 1.0F / 2;
	series = series * r + 1;
	series = series * r + 1;
	return series * (vf32)((vu32)rounded << 23 & in_range);
}

static inline double sum_lanes(vf32 v)
{
	float lanes[LANES];
	double sum = 0;

	store(lanes, (vu32)v);

	vf64 halves = load_f32_as_f64(lanes) + load_f32_as_f64(lanes + LANES / 2);

	UNROLL
	for (size_t lane = 0; lane < LANES / 2; lane++)
		sum += halves[lane];
	return sum;
}

static double row_exp_sum(float *out, const float *in, size_t count, float max)
{
	size_t rest = count % LANES;
	size_t whole = count - rest;
	double sum = 0;

	for (size_t i = 0; i < whole;) {
		size_t end = i + smaller(whole - i, FLOAT_TERMS * LANES);
		vf32 terms = { 0 };

		for (; i < end; i += LANES) {
			vf32 term = exp_nonpositive((vf32)load(in + i) - max);

			store(out + i, (vu32)term);
			terms += term;
		}
		sum += sum_lanes(terms);
	}
	if (rest) {
		vf32 term =
			exp_nonpositive((vf32)load_part(in + whole, rest, MINUS_INFINITY) - max);

		store_part(out + whole, rest, (vu32)term);
		sum += sum_lanes(term);
	}
	return sum;
}

/* In a double, the square of a float is exact, and neither overflows nor vanishes. */
static double row_square_sum(const float *in, size_t count)
{
	const size_t half = LANES / 2;
	vf64 sums[CHAINS] = { 0 };
	double sum = 0;
	size_t i = 0;

	for (; i + CHAINS * half <= count; i += CHAINS * half) {
		UNROLL
		for (size_t c = 0; c < CHAINS; c++) {
			vf64 x = load_f32_as_f64(in + i + c * half);

			sums[c] += x * x;
		}
	}
	UNROLL
	for (size_t c = 1; c < CHAINS; c++)
		sums[0] += sums[c];
	UNROLL
	for (size_t lane = 0; lane < half; lane++)
		sum += sums[0][lane];
	for (; i < count; i++)
		sum += (double)in[i] * in[i];
	return sum;
}

static void row_scale(float *out, const float *in, size_t count, float factor)
{
	size_t i = 0;

	for (; i + LANES <= count; i += LANES)
		store(out + i, (vu32)((vf32)load(in + i) * factor));
	for (; i < count; i++)
		out[i] = in[i] * factor;
}

#endif
