/* SPDX-License-Identifier: MIT */
/*
 * Events laid out as every viewer wants them: on rows, where they nest but never partly overlap.
 * A thread or a queue has one row, and more for what does not fit on it.
 */
#ifndef TRACE_TIMELINE_H
#define TRACE_TIMELINE_H

#include "trace/sink.h"

#include <accel/profiler.h>

/* A stopped profiler, or anything that answers like one. */
struct recording {
	accel_profiler_info info;
	void (*get)(const void *context, uint64_t index, accel_trace_event *event);
	const void *context;
};

/* Where an event goes. Times are from the start of the recording. */
struct span {
	uint64_t begin;
	uint64_t end;
	uint64_t index; /* in the recording */
	uint32_t group; /* 0 for the host, or else a device */
	uint32_t owner; /* a thread or a queue */
	uint32_t level; /* which of the owner's rows */
	uint32_t kind;
};

/* Never empty. Its spans are in order of time, with each before those inside it. */
struct row {
	const struct span *spans;
	size_t count;
};

struct timeline {
	struct recording recording;
	struct span *spans;
	size_t count;
	ARRAY_OF(struct row) rows; /* by group, owner and level */
};

/* For qsort(). */
static inline int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

accel_status recording_of(accel_profiler *profiler, struct recording *recording);

/* Free it either way. */
accel_status timeline_build(struct timeline *timeline, const struct recording *recording);
void timeline_free(struct timeline *timeline);

accel_trace_event timeline_event(const struct timeline *timeline, const struct span *span);

/* These two fail only for what the sink's error does not show. */
accel_status json_encode(const struct timeline *timeline, struct sink *sink);

/* origin_ns is the time that the file gives to the start of the recording. */
accel_status xspace_encode(const struct timeline *timeline, uint64_t origin_ns, struct sink *sink);

#endif
