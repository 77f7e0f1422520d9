/* SPDX-License-Identifier: MIT */
/* The names that `info` prints, and that the conformance suite asks for. */
#ifndef ACCELCTL_CAPABILITIES_H
#define ACCELCTL_CAPABILITIES_H

#include <accel/base.h>

static const struct {
	uint64_t bit;
	const char *name;
} capabilities[] = {
	{ ACCEL_CAP_SHARED_MEMORY, "shared-memory" },
	{ ACCEL_CAP_NATIVE_MODULES, "native-modules" },
	{ ACCEL_CAP_DISCRETE_MEMORY, "discrete-memory" },
	{ ACCEL_CAP_LINKED_MODULES, "linked-modules" },
	{ ACCEL_CAP_ADDRESS_WINDOW, "address-window" },
	{ ACCEL_CAP_OPENCL_MODULES, "opencl-modules" },
	{ 0, NULL },
};

#endif
