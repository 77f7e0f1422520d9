/* SPDX-License-Identifier: MIT */
/*
 * The built-in kernels, and what they share.
 *
 * To add one, write builtin_NAME() in a new file, and give it a row below with a rule of rules.c.
 * Only blas.c includes a header that a freestanding compiler lacks.
 */
#ifndef KERNELS_BUILTIN_H
#define KERNELS_BUILTIN_H

#include <accel/kernel.h>

/* Their shape rules check the types, which are too many to list. */
#define ARITHMETIC "any, any -> any"

/* Name, shape rule, signature, attributes and summary. */
#define BUILTIN_KERNELS(X)                                                                      \
	X(noop, noop_shapes, NULL, NULL, "does nothing, with any operands")                     \
	X(copy, like_argument_shapes, "any -> any", "", "copies an array")                      \
	X(add, elementwise_shapes, ARITHMETIC, "", "a + b, element by element")                 \
	X(subtract, elementwise_shapes, ARITHMETIC, "", "a - b, element by element")            \
	X(multiply, elementwise_shapes, ARITHMETIC, "", "a * b, element by element")            \
	X(divide, elementwise_shapes, ARITHMETIC, "", "a / b, element by element")              \
	X(maximum, maximum_shapes, ARITHMETIC, "", "the larger of a and b, element by element") \
	X(matmul, matmul_shapes, ARITHMETIC, "narrow", "[m,k] x [k,n] -> [m,n]")                \
	X(softmax, row_shapes, "f32 -> f32", "", "exp(x) / sum(exp(x)) on the last axis")       \
	X(rms_norm, rms_norm_shapes, "f32 -> f32", "eps",                                       \
	  "x / sqrt(mean(x^2) + eps) on the last axis")                                         \
	X(transpose, transpose_shapes, "any -> any", "dimensions", "permutes the dimensions")   \
	X(broadcast, broadcast_shapes, "any -> any", "dimensions",                              \
	  "repeats an array along new dimensions")                                              \
	X(relayout, relayout_shapes, "any -> any", "dimensions, from, to",                      \
	  "copies an array from one layout to another")

#define DECLARE_KERNEL(name, shapes, ...)                    \
	accel_status builtin_##name(const accel_call *call); \
	accel_status shapes(const accel_call *call, accel_shape *results);
BUILTIN_KERNELS(DECLARE_KERNEL)

/* Whether two dimensions are equal, or could be once the ACCEL_DIM()s have values. */
static inline bool dims_may_match(int64_t a, int64_t b)
{
	return a == b || a < 0 || b < 0;
}

bool shapes_may_match(const accel_tensor *a, const accel_tensor *b);

/* For a shape rule: gives result the shape of want, or leaves the caller's if that may match. */
void set_result_shape(const accel_call *call, accel_shape *result, const accel_tensor *want);

/* Fails with "WHAT, not f32[2] and f32[3]", which names the call's two arguments. */
accel_status refuse_arguments(const accel_call *call, const char *what);

/* Fails unless the call's two arguments have one type, an integer or a real float. */
accel_status check_real_arguments(const accel_call *call);

static inline size_t tensor_size(const accel_tensor *tensor)
{
	return tensor->count * accel_dtype_size(tensor->dtype);
}

static inline bool tensors_overlap(const accel_tensor *a, const accel_tensor *b)
{
	uintptr_t a_start = (uintptr_t)a->data;
	uintptr_t b_start = (uintptr_t)b->data;

	if (a_start < b_start + tensor_size(b) && b_start < a_start + tensor_size(a))
		return a->count && b->count;
	return false;
}

/* For operands of one size: fails unless each argument is the result itself, or apart from it. */
accel_status check_in_place(const accel_call *call);

/* Fails if a product's result overlaps an argument. */
accel_status check_product_apart(const accel_call *call);

/* rms_norm's attribute, or its default. */
accel_status read_eps(const accel_call *call, double *eps);

/* Moves the argument to the result, which is apart from it and not empty. */
struct reorder;
accel_status run_reorder(const accel_call *call, const struct reorder *r);

/*
 * Runs fn over [0, count), on several threads if that pays. A grain should be about 20 us of
 * work. Waking a thread takes up to 50 us, so a few grains are done sooner without it.
 */
static inline void run_ranges(const accel_call *call, size_t count, size_t grain,
			      accel_range_fn *fn, void *context)
{
	if (count / 4 < grain)
		fn(context, 0, count);
	else
		accel_call_parallel_for(call, count, grain, fn, context);
}

#endif
