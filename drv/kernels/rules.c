/* SPDX-License-Identifier: MIT */
/* What the arithmetic kernels accept and give, whichever processor runs their loops. */
#include "builtin.h"
#include "convert.h"
#include "product.h"

#include <float.h>

#define DEFAULT_EPS 1e-6

static accel_status equal_shapes(const accel_call *call, accel_shape *results)
{
	if (!shapes_may_match(&call->args[0], &call->args[1]))
		return refuse_arguments(call, "the arguments must have the same shape");
	return like_argument_shapes(call, results);
}

accel_status elementwise_shapes(const accel_call *call, accel_shape *results)
{
	return check_real_arguments(call) ?: equal_shapes(call, results);
}

/* The others have logical operations of their own in XLA, but JAX's maximum of bools is this. */
accel_status maximum_shapes(const accel_call *call, accel_shape *results)
{
	if (call->args[0].dtype == ACCEL_PRED && call->args[1].dtype == ACCEL_PRED)
		return equal_shapes(call, results);
	return elementwise_shapes(call, results);
}

static bool beyond_blas(const accel_tensor *matrix)
{
	return matrix->dims[0] > PRODUCT_F32_LIMIT || matrix->dims[1] > PRODUCT_F32_LIMIT;
}

/* A narrow type's result may also be of its wide type. That of s8 is, unless it asks not to be. */
static accel_status choose_type(const accel_call *call, accel_dtype given, accel_dtype *dtype)
{
	accel_dtype own = call->args[0].dtype;
	int64_t stays_narrow = own != ACCEL_S8 && given != wide_type(own);
	accel_status status = accel_call_attr_int(call, "narrow", &stays_narrow);

	*dtype = stays_narrow ? own : wide_type(own);
	return status;
}

accel_status matmul_shapes(const accel_call *call, accel_shape *results)
{
	const accel_tensor *a = &call->args[0];
	const accel_tensor *b = &call->args[1];
	accel_dtype dtype;
	accel_status status =
		check_real_arguments(call) ?: choose_type(call, results[0].dtype, &dtype);

	if (status)
		return status;
	if (a->rank != 2 || b->rank != 2)
		return refuse_arguments(call, "the arguments must have two dimensions each");
	if (!dims_may_match(a->dims[1], b->dims[0]))
		return refuse_arguments(call, "the inner dimensions must agree: "
					      "the shapes must be [m,k] and [k,n]");
	if (wide_type(a->dtype) == ACCEL_F32 && (beyond_blas(a) || beyond_blas(b)))
		return refuse_arguments(call, "f32 shapes must have dimensions up to 2147483647");

	int64_t dims[] = { a->dims[0], b->dims[1] };

	set_result_shape(call, &results[0],
			 &(accel_tensor){ .dims = dims, .dtype = dtype, .rank = 2 });
	return ACCEL_OK;
}

accel_status check_product_apart(const accel_call *call)
{
	const accel_tensor *c = &call->results[0];

	for (unsigned int i = 0; i < 2; i++) {
		if (tensors_overlap(&call->args[i], c))
			return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
					       "the result overlaps argument %u; "
					       "a product cannot be computed in place",
					       i);
	}
	return ACCEL_OK;
}

accel_status row_shapes(const accel_call *call, accel_shape *results)
{
	if (!call->args[0].rank)
		return accel_call_fail(
			call, ACCEL_INVALID_ARGUMENT,
			"the argument needs at least one dimension, but has shape %s",
			accel_call_shape_text(call, &call->args[0]));
	return like_argument_shapes(call, results);
}

accel_status read_eps(const accel_call *call, double *eps)
{
	*eps = DEFAULT_EPS;

	accel_status status = accel_call_attr_float(call, "eps", eps);

	if (status || (*eps >= 0 && *eps <= DBL_MAX))
		return status;
	return accel_call_fail(call, ACCEL_INVALID_ARGUMENT, "eps must be finite and not negative");
}

/* Checks eps too, so that a bad one fails the thunk's creation and not its first run. */
accel_status rms_norm_shapes(const accel_call *call, accel_shape *results)
{
	double eps;

	return read_eps(call, &eps) ?: row_shapes(call, results);
}
