/* SPDX-License-Identifier: MIT */
/* add, subtract, multiply, divide and maximum: checks them and shares them out. */
#include "arithmetic.h"
#include "builtin.h"

#define GRAIN_ELEMENTS ((size_t)64 * 1024)

struct job {
	const accel_call *call;
	enum simd_op op;
};

static void run_range(void *context, size_t begin, size_t end)
{
	const struct job *job = context;
	const accel_tensor *args = job->call->args;
	accel_dtype dtype = args[0].dtype == ACCEL_PRED ? ACCEL_U8 : args[0].dtype;
	size_t offset = begin * accel_dtype_size(dtype);

	arithmetic(job->op, dtype, (char *)job->call->results[0].data + offset,
		   (const char *)args[0].data + offset, (const char *)args[1].data + offset,
		   end - begin);
}

static accel_status elementwise(const accel_call *call, enum simd_op op)
{
	size_t count = call->results[0].count;
	accel_status status = check_in_place(call);

	if (!status && count)
		run_ranges(call, count, GRAIN_ELEMENTS, run_range, &(struct job){ call, op });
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
