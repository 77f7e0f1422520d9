/* SPDX-License-Identifier: MIT */
/* The module's table, and the one kernel too small for a file. */
#include "builtin.h"

accel_status noop_shapes(const accel_call *call, accel_shape *results)
{
	return ACCEL_OK;
}

accel_status builtin_noop(const accel_call *call)
{
	return ACCEL_OK;
}

#define TABLE_ROW(kernel, shapes, operands, known_attributes, text) \
	{ .name = #kernel,                                          \
	  .execute = builtin_##kernel,                              \
	  .signature = (operands),                                  \
	  .attributes = (known_attributes),                         \
	  .result_shapes = (shapes),                                \
	  .summary = (text) },

ACCEL_MODULE(BUILTIN_KERNELS(TABLE_ROW));
