/* SPDX-License-Identifier: MIT */
/* add, subtract, multiply, divide and maximum. The arithmetic is in simd/elementwise.h. */
#include "builtin.h"
#include "simd.h"

#define GRAIN_ELEMENTS ((size_t)64 * 1024)

/* Both types have 32 bits, so only the loop needs to know which it is. */
struct job {
	simd_binary_fn *loop;
	uint32_t *out;
	const uint32_t *a;
	const uint32_t *b;
};

accel_status elementwise_shapes(const accel_call *call, accel_shape *results)
{
	if (call->args[0].dtype != call->args[1].dtype)
		return refuse_arguments(call, "the arguments must have the same element type");
	if (!shapes_may_match(&call->args[0], &call->args[1]))
		return refuse_arguments(call, "the arguments must have the same shape");
	return like_argument_shapes(call, results);
}

static void run_range(void *context, size_t begin, size_t end)
{
	const struct job *job = context;

	job->loop(job->out + begin, job->a + begin, job->b + begin, end - begin);
}

static accel_status elementwise(const accel_call *call, enum simd_op op)
{
	const accel_tensor *result = &call->results[0];
	const struct simd *simd = simd_best();
	struct job job = {
		.loop = result->dtype == ACCEL_F32 ? simd->f32[op] : simd->s32[op],
		.out = result->data,
		.a = call->args[0].data,
		.b = call->args[1].data,
	};
	accel_status status = check_in_place(call);

	if (!status && result->count)
		run_ranges(call, result->count, GRAIN_ELEMENTS, run_range, &job);
	return status;
}

accel_status builtin_add(const accel_call *call)
{
	return elementwise(call, SIMD_ADD);
}

accel_status builtin_subtract(const accel_call *call)
{
	return elementwise(call, SIMD_SUBTRACT);
}

accel_status builtin_multiply(const accel_call *call)
{
	return elementwise(call, SIMD_MULTIPLY);
}

accel_status builtin_divide(const accel_call *call)
{
	return elementwise(call, SIMD_DIVIDE);
}

accel_status builtin_maximum(const accel_call *call)
{
	return elementwise(call, SIMD_MAXIMUM);
}
