/* SPDX-License-Identifier: MIT */
/*
 * The collector: one thread, while any profiler runs, that empties all the logs and gives each
 * event to every profiler.  While it runs, nothing else reads a log or lets go of one.
 */
#ifndef PROFILER_COLLECT_H
#define PROFILER_COLLECT_H

#include "profiler/source.h"
#include "profiler/store.h"

#include <stdatomic.h>

struct accel_profiler {
	accel_profiler_desc desc;
	unsigned generation;
	uint64_t begin_ns;
	uint64_t begin_realtime_ns;
	uint64_t skew_ns;	 /* how far the clock of desc.pid is ahead */
	_Atomic uint64_t end_ns; /* 0 until it is asked to stop */
	_Atomic uint64_t event_count;
	_Atomic uint64_t dropped;
	atomic_bool stopped; /* the collector has let go; publishes store */

	/* The collector's. */
	struct list link;
	bool last_pass;
	struct store store;
};

/* On the collector's thread. */
void profiler_take(accel_profiler *profiler, const struct reading *batch, size_t count,
		   uint64_t dropped);

/* Sets its times too. */
accel_status collector_start(accel_profiler *profiler);

/* Returns when the profiler has had its last event. */
accel_status collector_stop(accel_profiler *profiler);

/* A device's log is read from the first of these until the pass after the second. */
void collector_add_device(accel_device *device);
void collector_remove_device(accel_device *device);

#endif
