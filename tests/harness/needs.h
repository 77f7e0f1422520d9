/* SPDX-License-Identifier: MIT */
/* What a device may lack: the ACCEL_CAP_* bits, and then what its sizes tell. */
#ifndef HARNESS_NEEDS_H
#define HARNESS_NEEDS_H

#include "harness/fixture.h"

/* NULL past the last. */
const char *capability_name(size_t index);

/* -1 if there is no such capability. */
int capability_index(const char *name);

/* Has the bit of each index that the device has. */
uint64_t capabilities_of(accel_device *device);

#endif
