/* SPDX-License-Identifier: MIT */
/* The firmware that has kernels/trial.c. */
#ifndef HEXAGON_TRIAL_H
#define HEXAGON_TRIAL_H

#include "harness/fixture.h"

#define TRIAL_DEVICE "hexagon:" BUILD_DIR "/tests/hexagon-firmware"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static inline void trial_open(struct fixture *f, const char *name)
{
	fixture_open_named(f, name, NULL);
	CHECK_OK(accel_module_load(f->device, SOURCE_DIR "/tests/hexagon/kernels/trial.c",
				   &f->module));
}

#endif
