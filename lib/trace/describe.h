/* SPDX-License-Identifier: MIT */
/* What both formats say about events and rows. */
#ifndef TRACE_DESCRIBE_H
#define TRACE_DESCRIBE_H

#include "trace/timeline.h"

#define TITLE_SIZE 56

/* None has a name to which XLA gives a meaning of its own, as it does to "id". */
enum detail_key {
	DETAIL_KIND = 1,
	DETAIL_SUBMIT_ID,
	DETAIL_QUEUE,
	DETAIL_BYTES,
	DETAIL_NUMA_NODE,
	DETAIL_GRAPH_NODE,
	DETAIL_STATUS,
	DETAIL_DROPPED, /* of a whole recording */
	DETAIL_END,
};

extern const char *const detail_names[DETAIL_END];

struct detail {
	enum detail_key key;
	uint64_t number;
	const char *word; /* plain ASCII; or NULL, and the number is the value */
};

/* Returns how many apply. */
size_t describe_event(const accel_trace_event *event, struct detail details[static DETAIL_END]);

/* These return title. A row's may hold any bytes. */
const char *describe_group(uint32_t group, char title[static TITLE_SIZE]);
const char *describe_row(const struct timeline *timeline, const struct row *row,
			 char title[static TITLE_SIZE]);
const char *describe_dropped(uint64_t dropped, char title[static TITLE_SIZE]);

#endif
