/* SPDX-License-Identifier: MIT */
/* Two kernels with one name. */
#include <accel/kernel.h>

static accel_status nothing(const accel_call *call)
{
	return ACCEL_OK;
}

ACCEL_MODULE({ "same", nothing }, { "same", nothing });
