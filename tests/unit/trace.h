/* SPDX-License-Identifier: MIT */
/* Made-up recordings for the tests of the encoders. */
#ifndef UNIT_TRACE_H
#define UNIT_TRACE_H

#include "harness/test.h"
#include "trace/timeline.h"

/* When they start. The times given to the two macros are from here. */
#define ORIGIN UINT64_C(5000000000)

#define MADE_UP(what, text, begin, end, ...)                \
	((accel_trace_event){ .kind = ACCEL_TRACE_##what,   \
			      .name = (text),               \
			      .begin_ns = ORIGIN + (begin), \
			      .end_ns = ORIGIN + (end),     \
			      .graph_node = -1,             \
			      .numa_node = -1,              \
			      __VA_ARGS__ })
#define ON_HOST(what, text, begin, end, ...) \
	MADE_UP(what, text, begin, end, .thread = 4000000, __VA_ARGS__)
#define ON_DEVICE(what, text, begin, end, ...) \
	MADE_UP(what, text, begin, end, .device = 3, .queue = 7, __VA_ARGS__)

struct timeline timeline_of(const accel_trace_event *events, size_t count, uint64_t dropped);

/* Awkward names, and what a reader must find. NULL ends them. */
extern const struct awkward {
	const char *given;
	const char *read;
} awkward_names[];

#endif
