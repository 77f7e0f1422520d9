/* SPDX-License-Identifier: MIT */
/* A profiler of another process. A thread of its own takes the collector's place. */
#ifndef PROFILER_FOLLOW_H
#define PROFILER_FOLLOW_H

#include "profiler/collect.h"

/* As collector_start() and collector_stop(). */
accel_status follow_start(accel_profiler *profiler);
accel_status follow_stop(accel_profiler *profiler);

#endif
