/* SPDX-License-Identifier: MIT */
/* What the benchmarks call: a module like any user's, whose kernel does nothing. */
#include <accel/kernel.h>

static accel_status empty(const accel_call *call)
{
	return ACCEL_OK;
}

/* Leaves proof that it ran in its result, for a check before the timing. */
static accel_status count(const accel_call *call)
{
	*(float *)call->results[0].data = *(const float *)call->args[0].data + 1;
	return ACCEL_OK;
}

ACCEL_MODULE({ .name = "empty", .execute = empty }, { .name = "count", .execute = count });
