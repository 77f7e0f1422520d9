/* SPDX-License-Identifier: MIT */
/* Checks of shapes and of aliasing that several kernels need. */
#include "builtin.h"
#include "convert.h"

bool shapes_may_match(const accel_tensor *a, const accel_tensor *b)
{
	if (a->dtype != b->dtype || a->rank != b->rank)
		return false;
	for (uint32_t i = 0; i < a->rank; i++) {
		if (!dims_may_match(a->dims[i], b->dims[i]))
			return false;
	}
	return true;
}

static bool shapes_equal(const accel_tensor *a, const accel_tensor *b)
{
	if (a->dtype != b->dtype || a->rank != b->rank)
		return false;
	for (uint32_t i = 0; i < a->rank; i++) {
		if (a->dims[i] != b->dims[i])
			return false;
	}
	return true;
}

void set_result_shape(const accel_call *call, accel_shape *result, const accel_tensor *want)
{
	accel_tensor given = { .dims = result->dims, .dtype = result->dtype, .rank = result->rank };

	/* A copy of the first argument's shape is what stands in when the caller gave none. */
	if (shapes_may_match(&given, want) && !shapes_equal(&given, &call->args[0]))
		return;
	result->dtype = want->dtype;
	result->rank = want->rank;
	for (uint32_t i = 0; i < want->rank; i++)
		result->dims[i] = want->dims[i];
}

accel_status like_argument_shapes(const accel_call *call, accel_shape *results)
{
	set_result_shape(call, &results[0], &call->args[0]);
	return ACCEL_OK;
}

accel_status refuse_arguments(const accel_call *call, const char *what)
{
	return accel_call_fail(call, ACCEL_INVALID_ARGUMENT, "%s, not %s and %s", what,
			       accel_call_shape_text(call, &call->args[0]),
			       accel_call_shape_text(call, &call->args[1]));
}

accel_status check_real_arguments(const accel_call *call)
{
	if (call->args[0].dtype != call->args[1].dtype)
		return refuse_arguments(call, "the arguments must have the same element type");
	if (!is_real(call->args[0].dtype))
		return refuse_arguments(call,
					"the element type must be an integer or a real float");
	return ACCEL_OK;
}

accel_status check_in_place(const accel_call *call)
{
	const accel_tensor *result = &call->results[0];

	for (unsigned int i = 0; i < call->arg_count; i++) {
		if (call->args[i].data != result->data && tensors_overlap(&call->args[i], result))
			return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
					       "the result overlaps part of argument %u; "
					       "it must be the same memory or apart from it",
					       i);
	}
	return ACCEL_OK;
}
