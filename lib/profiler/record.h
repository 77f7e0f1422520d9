/* SPDX-License-Identifier: MIT */
/*
 * Recording on the host:
 *
 *	uint64_t began = trace_begin();
 *	...
 *	if (began)
 *		trace_end(began, (struct span){ ACCEL_TRACE_ALLOC, ... });
 */
#ifndef PROFILER_RECORD_H
#define PROFILER_RECORD_H

#include "transport/clock.h"

#include <accel/profiler.h>
#include <accel/trace.h>
#include <stdatomic.h>

/* Threads are spread over this many, so that few contend for one. */
#define HOST_LOGS 4

/* Set while a profiler runs. The logs are made for the first, and stay. */
extern __attribute__((visibility("hidden"))) atomic_bool tracing;
extern __attribute__((visibility("hidden"))) struct accel_log *host_logs;

/* In the host's logs. A range's name follows its record, in place of as many more as it needs. */
#define RECORD_TEXT_ENTRIES(record) ((record)->kind == ACCEL_TRACE_RANGE ? (record)->name : 0)

struct span {
	uint8_t kind;
	accel_status status;
	uint32_t device; /* their numbers */
	uint32_t queue;
	uint64_t seq;
	uint64_t bytes;
	uint32_t graph_node; /* plus 1 */
	uint32_t name;	     /* which of its kind: see name_of() */
};

/* The time, or 0 if nothing is to be recorded. */
static inline uint64_t trace_begin(void)
{
	/* Pairs with the store that starts the first profiler, which publishes host_logs. */
	return __builtin_expect(atomic_load_explicit(&tracing, memory_order_acquire), 0) ? now_ns()
											 : 0;
}

void trace_end(uint64_t began, struct span span);

/* Says which command's step this thread is doing, until it says another. */
void trace_enter_step(struct span command);

/* trace_end() for a part of that step: it supplies the device, the queue and the seq. */
void trace_end_in_step(uint64_t began, struct span span);

/* For the child of a fork(), whose one thread has a new id. */
void trace_forget_thread(void);

#endif
