/* SPDX-License-Identifier: MIT */
/*
 * Another `increment`, which takes its step from a library beside it, found through $ORIGIN. The
 * loader never unloads it, as with most C++.
 */
#include <accel/kernel.h>

int step_size(void);

static accel_status increment(const accel_call *call)
{
	*(int64_t *)call->results[0].data += step_size();
	return ACCEL_OK;
}

ACCEL_MODULE({ "increment", increment });
