/* SPDX-License-Identifier: MIT */
/* What the benchmarks call: a module like any user's, whose kernel does nothing. */
#include <accel/kernel.h>

static accel_status empty(const accel_call *call)
{
	return ACCEL_OK;
}

ACCEL_MODULE({ .name = "empty", .execute = empty });
