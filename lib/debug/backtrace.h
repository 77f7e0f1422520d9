/* SPDX-License-Identifier: MIT */
/* Gives the frames of a crash their names, long after it and outside the device. */
#ifndef DEBUG_BACKTRACE_H
#define DEBUG_BACKTRACE_H

#include <accel/base.h>
#include <accel/diagnostics.h>
#include <stdio.h>

#define MAX_ADDRESSES (2 * ACCEL_MAX_FRAMES)

/* What the tool prints of these addresses by the deadline, for free(). NULL if it cannot run. */
char *addr2line(int file, const uint64_t *addresses, size_t count, uint64_t deadline);

/* A line for each function. Without addr2line or the file, a frame has only its address. */
void backtrace_print(FILE *out, accel_device *device, const struct accel_stack_frame *frames,
		     size_t count);

#endif
