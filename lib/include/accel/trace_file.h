/* SPDX-License-Identifier: MIT */
/* A profiler's events for other tools: trace files, and a plug-in for XLA's profiler. */
#ifndef ACCEL_TRACE_FILE_H
#define ACCEL_TRACE_FILE_H

#include <accel/profiler.h>

/*
 * Writes the events of a stopped profiler. The path ends in ".json" for Perfetto, or ".xplane.pb"
 * for xprof. If it fails, a file that was there is still whole.
 */
ACCEL_API accel_status accel_trace_write(accel_profiler *profiler, const char *path);

/* Finds what is wrong with such a path before the work is done. It leaves no file. */
ACCEL_API accel_status accel_trace_check_path(const char *path);

/* XLA's profiler_c_api.h defines it, and may be included before or after this. */
struct PLUGIN_Profiler_Api;

/* The table through which XLA runs a profiler. It lasts as long as the process. */
ACCEL_API const struct PLUGIN_Profiler_Api *accel_profiler_plugin_api(void);

#endif
