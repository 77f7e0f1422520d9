/* SPDX-License-Identifier: MIT */
/* copy, and the arithmetic of two arrays. */
#include "ports/opencl/kernels/routine.h"

/* As in builtin.cl. */
enum operation {
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	MAXIMUM,
};

accel_status builtin_copy(const accel_call *call)
{
	return stream_copy_range(fw_call_stream(call), call->results[0].data, call->args[0].data,
				 tensor_size(&call->results[0]), fw_call_message(call));
}

static accel_dtype type_of(const accel_call *call)
{
	return call->args[0].dtype == ACCEL_PRED ? ACCEL_U8 : call->args[0].dtype;
}

accel_status arithmetic_prepare(const accel_call *call, void **state)
{
	return routine_prepare(call, ARITHMETIC_ROUTINE, type_of(call));
}

static accel_status arithmetic(const accel_call *call, enum operation operation)
{
	size_t count = call->results[0].count;
	accel_status status = check_in_place(call);

	if (status || !count)
		return status;
	return routine_run(call, (struct launch){ ARITHMETIC_ROUTINE, type_of(call),
						  .numbers = { count, operation } });
}

#define DEFINE_KERNEL(name, operation)                      \
	accel_status builtin_##name(const accel_call *call) \
	{                                                   \
		return arithmetic(call, operation);         \
	}

DEFINE_KERNEL(add, ADD)
DEFINE_KERNEL(subtract, SUBTRACT)
DEFINE_KERNEL(multiply, MULTIPLY)
DEFINE_KERNEL(divide, DIVIDE)
DEFINE_KERNEL(maximum, MAXIMUM)
