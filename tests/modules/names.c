/* SPDX-License-Identifier: MIT */
/* A kernel that does nothing, under a name that could break a trace or drive a terminal. */
#include <accel/kernel.h>

static accel_status nothing(const accel_call *call)
{
	return ACCEL_OK;
}

/* clang-format off */
ACCEL_MODULE(
	{ .name = "odd\x1b[2J\xff\"\n", .execute = nothing });
/* clang-format on */
