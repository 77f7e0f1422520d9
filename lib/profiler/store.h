/* SPDX-License-Identifier: MIT */
/* The events that a profiler keeps. All zeros is an empty one. */
#ifndef PROFILER_STORE_H
#define PROFILER_STORE_H

#include "core/array.h"

#include <accel/profiler.h>

#define RECENT_NAMES 256

struct store {
	bool copies_names; /* of every kind, and not just of ranges */
	uint64_t count;
	ARRAY_OF(void *) pages;		  /* so that growing copies nothing */
	ARRAY_OF(char *) names;		  /* the copies */
	const char *recent[RECENT_NAMES]; /* by hash: a name that comes again is kept once */
};

/* False if there is no memory. */
bool store_add(struct store *store, const accel_trace_event *event);

const accel_trace_event *store_at(const struct store *store, uint64_t index);

void store_destroy(struct store *store);

#endif
