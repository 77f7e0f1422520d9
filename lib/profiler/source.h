/* SPDX-License-Identifier: MIT */
/* The reader's side of a log. A device's may hold anything. */
#ifndef PROFILER_SOURCE_H
#define PROFILER_SOURCE_H

#include "core/list.h"

#include <accel/profiler.h>
#include <accel/trace.h>

struct source {
	struct list link;
	struct accel_log *log;
	accel_device *device; /* NULL for the host's */
	uint32_t number;      /* the device's */
	bool closed;	      /* it is the collector's to drop, with a hold on the device */

	/* Private copies of what a device could overwrite. */
	uint64_t tail;
	uint64_t dropped;
};

/* Holds an event, and the name of a range. */
struct reading {
	accel_trace_event event;
	char name[ACCEL_MAX_RANGE_NAME + 1];
};

/* False if the next record has not been written. One that makes no sense reads as kind 0. */
bool source_read(struct source *source, struct reading *reading);

/* Lets writers have the entries that have been read. */
void source_release(struct source *source);

/* The index after the last entry that has been claimed, and at most a lap ahead. */
uint64_t source_head(const struct source *source);

/* For a device that has stopped: fills the entries that it claimed and never wrote. */
void source_mend(struct accel_log *log);

/* Since the previous call. */
uint64_t source_take_dropped(struct source *source);

#endif
