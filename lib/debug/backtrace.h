/* SPDX-License-Identifier: MIT */
/* Gives the frames of a crash their names, long after it and outside the device. */
#ifndef DEBUG_BACKTRACE_H
#define DEBUG_BACKTRACE_H

#include <accel/base.h>
#include <accel/diagnostics.h>
#include <stdio.h>

/* A line for each function. Without addr2line or the file, a frame has only its address. */
void backtrace_print(FILE *out, accel_device *device, const struct accel_stack_frame *frames,
		     size_t count);

#endif
