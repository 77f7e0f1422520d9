/* SPDX-License-Identifier: MIT */
#ifndef TRACE_FILE_H
#define TRACE_FILE_H

#include <accel/status.h>

/* Where the ending that gives the format starts in path, or NULL if it has none. */
const char *trace_ending(const char *path);

/* Starts the trace that $ACCEL_TRACE asks for, unless this process has it already. */
accel_status trace_from_environment(void);

#endif
