/* SPDX-License-Identifier: MIT */
/* A device with the module fragile.c, and ways to make it fail. */
#ifndef FAULTS_FRAGILE_H
#define FAULTS_FRAGILE_H

#include "faults/system.h"

#include <signal.h>

/* First elements for "times". */
#define CRASH INT64_C(-1)
#define HANG INT64_C(-2)

#define PAIR "s64[2] -> s64[2]"

static inline void fragile_open(struct fixture *f, const char *name)
{
	*f = (struct fixture){ 0 };
	fixture_open_named(f, name, MODULE_PATH("fragile"));
}

static inline accel_buffer *pair_of(struct fixture *f, int64_t first, int64_t second)
{
	return fixture_buffer(f, (int64_t[]){ first, second }, 2 * sizeof(int64_t));
}

/* Returns once the host has dealt with the fault. */
static inline void kill_device(struct fixture *f)
{
	uint64_t faults;

	EVENTUALLY(health_of(f->device).state == ACCEL_HEALTH_UP);
	faults = health_of(f->device).faults;
	device_signal(f->device, SIGKILL);
	EVENTUALLY(health_of(f->device).faults > faults);
}

/* A thunk of "times" gives the right result. */
static inline void check_times(struct fixture *f, accel_thunk *thunk, int64_t factor)
{
	accel_buffer *y = pair_of(f, 0, 0);

	CHECK_OK(fixture_run(f, thunk, BUFFERS(pair_of(f, 3, 4), y)));
	CHECK_EQ(VALUES(y)[0], 3 * factor);
	CHECK_EQ(VALUES(y)[1], 4 * factor);
}

#endif
