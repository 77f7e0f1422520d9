/* SPDX-License-Identifier: MIT */
/*
 * The loops of the built-in kernels, in OpenCL C 1.2. Only those for f64 need an extension.
 * routine.c launches them. With n.x = 0 they touch no memory.
 */
#define ACCEL_BUILTIN_KERNELS 1

#define MAX_GROUP 64
#define MAX_COUNTERS 128

/* A sub-buffer cannot start just anywhere, so each array is a buffer and an offset in bytes. */
#define ROUTINE(name)                                                                  \
	kernel void name(global uchar *out, ulong out_at, global const uchar *a,       \
			 ulong a_at, global const uchar *b, ulong b_at, ulong4 n)

#define OUT(T) ((global T *)(out + out_at))
#define A(T) ((global const T *)(a + a_at))
#define B(T) ((global const T *)(b + b_at))

/* Types of fewer than 32 bits are computed in the 32-bit type of their kind. */

#define load_plain(p, i) (p)[i]
#define store_plain(p, i, value) ((p)[i] = (value))
#define load_f16(p, i) vload_half(i, p)
#define store_f16(p, i, value) vstore_half_rte(value, i, p)
#define load_bf16(p, i) as_float((uint)(p)[i] << 16)
#define store_bf16(p, i, value) ((p)[i] = to_bf16(value))

ushort to_bf16(float value)
{
	uint bits = as_uint(value);

	return isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM };

/*
 * T is the stored type, V that of a value, and W that of sums and products. For integers W is
 * unsigned, and so wraps around.
 *
 * arithmetic: n is the elements and the operation.
 * product: n is the result's elements, its columns, the inner dimension, and whether it is a W.
 */
#define DEFINE_TYPE(name, T, V, W, format, quotient, larger)                          \
	ROUTINE(arithmetic_##name)                                                    \
	{                                                                             \
		size_t i = get_global_id(0);                                          \
                                                                                      \
		if (i >= n.x)                                                         \
			return;                                                       \
                                                                                      \
		V x = load_##format(A(T), i);                                         \
		V y = load_##format(B(T), i);                                         \
		W result = n.y == ADD	     ? (W)x + (W)y                            \
			   : n.y == SUBTRACT ? (W)x - (W)y                            \
			   : n.y == MULTIPLY ? (W)x * (W)y                            \
			   : n.y == DIVIDE   ? (W)(quotient)                          \
					     : (W)(larger);                           \
                                                                                      \
		store_##format(OUT(T), i, result);                                    \
	}                                                                             \
                                                                                      \
	ROUTINE(product_##name)                                                       \
	{                                                                             \
		size_t i = get_global_id(0);                                          \
		W sum = 0;                                                            \
                                                                                      \
		if (i >= n.x)                                                         \
			return;                                                       \
		for (size_t k = 0, row = i / n.y * n.z, at = i % n.y; k < n.z; k++)   \
			sum += (W)(V)load_##format(A(T), row + k) *                   \
			       (W)(V)load_##format(B(T), at + k * n.y);               \
		if (n.w)                                                              \
			OUT(W)[i] = sum;                                              \
		else                                                                  \
			store_##format(OUT(T), i, sum);                               \
	}

/* x / 0 has all bits set, and the least integer over -1 is itself. */
#define DEFINE_SIGNED(name, T, V, W) \
	DEFINE_TYPE(name, T, V, W, plain, !y ? (W)-1 : y == -1 ? 0 - (W)x : (W)(x / y), max(x, y))
#define DEFINE_UNSIGNED(name, T, W) DEFINE_TYPE(name, T, W, W, plain, y ? x / y : (W)-1, max(x, y))

/* A NaN wins, and +0 is above -0. */
#define DEFINE_FLOAT(name, T, V, format) \
	DEFINE_TYPE(name, T, V, V, format, x / y, x > y || isnan(x) || (x == y && signbit(y)) ? x : y)

DEFINE_SIGNED(s8, char, int, uint)
DEFINE_SIGNED(s16, short, int, uint)
DEFINE_SIGNED(s32, int, int, uint)
DEFINE_SIGNED(s64, long, long, ulong)
DEFINE_UNSIGNED(u8, uchar, uint)
DEFINE_UNSIGNED(u16, ushort, uint)
DEFINE_UNSIGNED(u32, uint, uint)
DEFINE_UNSIGNED(u64, ulong, ulong)
DEFINE_FLOAT(f16, half, float, f16)
DEFINE_FLOAT(bf16, ushort, float, bf16)
DEFINE_FLOAT(f32, float, float, plain)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
DEFINE_FLOAT(f64, double, double, plain)
#endif

/* To and from the floats that CLBlast multiplies. */
#define DEFINE_CONVERSIONS(name, T)                                \
	ROUTINE(widen_##name)                                      \
	{                                                          \
		size_t i = get_global_id(0);                       \
                                                                   \
		if (i < n.x)                                       \
			OUT(float)[i] = load_##name(A(T), i);      \
	}                                                          \
                                                                   \
	ROUTINE(narrow_##name)                                     \
	{                                                          \
		size_t i = get_global_id(0);                       \
                                                                   \
		if (i < n.x)                                       \
			store_##name(OUT(T), i, A(float)[i]);      \
	}

DEFINE_CONVERSIONS(f16, half)
DEFINE_CONVERSIONS(bf16, ushort)

/* Rows. A work group, of a power of two, takes each. n starts with the rows and their length. */

#define EACH_IN_ROW(i)                                                                  \
	for (size_t i = get_group_id(0) * n.y + get_local_id(0),                        \
		    end = (get_group_id(0) + 1) * n.y;                                  \
	     i < end; i += get_local_size(0))

/* Gives every work item the sum of their values, or the largest that is not a NaN. */
float reduce(local float *shared, float value, bool is_sum)
{
	size_t me = get_local_id(0);

	barrier(CLK_LOCAL_MEM_FENCE);
	shared[me] = value;
	for (size_t step = get_local_size(0) / 2; step; step /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (me < step)
			shared[me] = is_sum ? shared[me] + shared[me + step]
					    : fmax(shared[me], shared[me + step]);
	}
	barrier(CLK_LOCAL_MEM_FENCE);
	return shared[0];
}

/* Kahan's sum, in which y is what rounding has added. A long row is then as exact as a short one. */
float2 accumulate(float2 sum, float term)
{
	float rest = term - sum.y;
	float total = sum.x + rest;

	return (float2)(total, (total - sum.x) - rest);
}

ROUTINE(softmax)
{
	local float shared[MAX_GROUP];
	float largest = -INFINITY;
	float2 sum = 0;

	EACH_IN_ROW(i)
		largest = fmax(largest, A(float)[i]);
	largest = reduce(shared, largest, false);
	EACH_IN_ROW(i) {
		float x = A(float)[i] - largest;
		float term = x < -87.3365f ? 0 : exp(x);

		OUT(float)[i] = term;
		sum = accumulate(sum, term);
	}
	sum.x = reduce(shared, sum.x, true);
	EACH_IN_ROW(i)
		OUT(float)[i] /= sum.x;
}

/* The root of eps is n.z times 2 to the n.w. All is scaled to about 1, so no square overflows. */
ROUTINE(rms_norm)
{
	local float shared[MAX_GROUP];
	float largest = 0;
	float2 sum = 0;

	EACH_IN_ROW(i)
		largest = fmax(largest, fabs(A(float)[i]));
	largest = reduce(shared, largest, false);

	int exponent = clamp(max((int)(as_uint(largest) >> 23) - 127, (int)n.w), -252, 252);
	float first = as_float((127 - exponent / 2) << 23);
	float second = as_float((127 - exponent + exponent / 2) << 23);
	/* Its square must not vanish, or a row of zeros would be divided by zero. */
	float root_eps = ldexp(as_float((uint)n.z), clamp((int)n.w - exponent, -60, 100));

	EACH_IN_ROW(i) {
		float x = A(float)[i] * first * second;

		sum = accumulate(sum, isinf(x) ? 0 : x * x);
	}
	sum.x = reduce(shared, sum.x, true);

	float root = isinf(largest) ? sum.x + INFINITY : sqrt(sum.x / n.y + root_eps * root_eps);

	EACH_IN_ROW(i)
		OUT(float)[i] = A(float)[i] * first * second / root;
}

/* Reordering. A work item moves n.y bytes of the packed side, by the plan that reorder.c wrote. */

void move(global uchar *to, global const uchar *from, ulong size, bool is_padding)
{
	if (size == 1)
		*to = is_padding ? 0 : *from;
	else if (size == 2)
		*(global ushort *)to = is_padding ? 0 : *(global const ushort *)from;
	else if (size == 4)
		*(global uint *)to = is_padding ? 0 : *(global const uint *)from;
	else
		*(global ulong *)to = is_padding ? 0 : *(global const ulong *)from;
}

ROUTINE(gather)
{
	ulong position = get_global_id(0) * n.y;
	ulong offset = 0;

	if (get_global_id(0) >= n.x)
		return;
	for (ulong i = 0, rest = position; i < B(ulong)[0]; i++) {
		global const ulong *strides = B(ulong) + 1 + 2 * i;

		offset += rest / strides[0] * strides[1];
		rest %= strides[0];
	}
	move(OUT(uchar) + position, A(uchar) + offset, n.y, false);
}

/* As in drv/common/indexing.h. */
struct axis {
	ulong extent, stride, counter;
};

struct step {
	ulong radix, bound, high, low, split;
};

/* Returns whether a join has started from padding. */
bool take_step(ulong *counters, global const struct step *step, bool split)
{
	ulong low = counters[step->low];

	counters[step->low] = split ? low % step->radix : low + counters[step->high] * step->radix;
	counters[step->high] = split ? low / step->radix : 0;
	return !split && counters[step->low] >= step->bound;
}

/* n.z is whether the packed side is the source, and n.w how many counters there are. */
ROUTINE(retile)
{
	ulong position = get_global_id(0) * n.y;
	ulong counters[MAX_COUNTERS];
	bool is_padding = false;
	ulong offset = 0;

	if (get_global_id(0) >= n.x)
		return;

	global const ulong *side = B(ulong);
	global const struct axis *axes = (global const struct axis *)(side + 2);
	global const struct step *steps = (global const struct step *)(axes + side[0]);

	for (ulong i = 0; i < n.w; i++)
		counters[i] = 0;
	for (ulong i = 0; i < side[0]; i++)
		counters[axes[i].counter] = position / axes[i].stride % axes[i].extent;
	for (ulong i = side[1]; i--;)
		is_padding |= take_step(counters, &steps[i], !steps[i].split);

	side = (global const ulong *)(steps + side[1]);
	axes = (global const struct axis *)(side + 2);
	steps = (global const struct step *)(axes + side[0]);
	for (ulong i = 0; i < side[1]; i++)
		take_step(counters, &steps[i], steps[i].split);
	for (ulong i = 0; i < side[0] && !is_padding; i++)
		offset += counters[axes[i].counter] * axes[i].stride;

	if (!n.z)
		move(OUT(uchar) + position, A(uchar) + offset, n.y, is_padding);
	else if (!is_padding)
		move(OUT(uchar) + offset, A(uchar) + position, n.y, false);
}
