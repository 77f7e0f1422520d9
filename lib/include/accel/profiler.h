/* SPDX-License-Identifier: MIT */
/*
 * A profiler: a record of what this process and all of its devices do between a start and a stop.
 * Several may run at once. None changes a result, and with none running nothing is recorded.
 */
#ifndef ACCEL_PROFILER_H
#define ACCEL_PROFILER_H

#include <accel/base.h>

typedef struct accel_profiler accel_profiler;

/* What the host records; <accel/types.h> has the device's. Skip kinds that you do not know. */
enum {
	ACCEL_TRACE_RANGE = 1, /* of accel_range_end() */
	ACCEL_TRACE_SUBMIT,
	ACCEL_TRACE_WAIT,
	ACCEL_TRACE_ALLOC,
	ACCEL_TRACE_FREE,
	ACCEL_TRACE_HOST_CALL, /* a host call or a host computation */
	ACCEL_TRACE_TRANSFER,  /* the host's part of a write, a read or a load */
};

#define ACCEL_TRACE_ON_DEVICE(kind) ((kind) >= ACCEL_TRACE_KERNEL)

/* A range's name is cut to this many bytes. */
#define ACCEL_MAX_RANGE_NAME 111

typedef struct accel_trace_event {
	size_t struct_size;
	const char *name;  /* a kernel's or a range's, else a fixed word; any bytes */
	uint64_t begin_ns; /* on CLOCK_MONOTONIC, a device's too */
	uint64_t end_ns;
	/* The same for a submit, its work and the waits for it, and never for another; or 0. */
	uint64_t id;
	uint64_t bytes;	     /* moved, filled, allocated or freed */
	uint32_t kind;	     /* ACCEL_TRACE_* */
	accel_status status; /* how it ended */
	uint32_t device;     /* from 1, in the order of opening; or 0 */
	uint32_t queue;	     /* from 1, in the order of creating on any device; or 0 */
	int32_t thread;	     /* the host's thread id, or 0 on a device */
	int32_t graph_node;  /* its number in the graph, or -1 */
	int32_t numa_node;   /* of the CPU that moved the bytes, or -1 */
	uint32_t reserved;
} accel_trace_event;

/* The event, and its name, last until this returns. */
typedef void accel_trace_fn(void *context, const accel_trace_event *event);

typedef struct accel_profiler_desc {
	size_t struct_size;
	/* The most that it keeps. Later events are dropped, and counted. Default: 1,000,000. */
	uint64_t max_events;
	/*
	 * If set, it gets the events and none is kept. It runs a few milliseconds after each, on
	 * the one thread that serves all profilers, and may make any call but to stop or destroy
	 * one.
	 */
	accel_trace_fn *fn;
	void *context;
	/*
	 * If set, it records that process, which must have a device open. Then fn has a thread of
	 * its own, and the profiler stops by itself when the process ends or closes its last
	 * device.
	 */
	int32_t pid;
	uint32_t flags; /* none yet */
} accel_profiler_desc;

typedef struct accel_profiler_info {
	size_t struct_size;
	uint64_t event_count; /* kept, or given to fn */
	uint64_t dropped;
	uint64_t begin_ns;
	uint64_t end_ns;	    /* 0 while it runs */
	uint64_t begin_realtime_ns; /* begin_ns on CLOCK_REALTIME */
	int32_t pid;		    /* of the process that it records */
	uint32_t reserved;
} accel_profiler_info;

/* desc may be NULL. It records the work that is submitted from now on. */
ACCEL_API accel_status accel_profiler_start(const accel_profiler_desc *desc,
					    accel_profiler **profiler);

/* Takes in all that has ended so far, and no more. Stopping again does nothing. */
ACCEL_API accel_status accel_profiler_stop(accel_profiler *profiler);

/* Stops it first. */
ACCEL_API void accel_profiler_destroy(accel_profiler *profiler);

ACCEL_API accel_status accel_profiler_get_info(accel_profiler *profiler, accel_profiler_info *info);

/*
 * After the stop: events in no particular order, whose names last as long as the profiler.
 * ACCEL_NOT_FOUND ends the list.
 */
ACCEL_API accel_status accel_profiler_get_event(const accel_profiler *profiler, uint64_t index,
						accel_trace_event *event);

/* "kernel", "host_call" and so on, or "other". */
ACCEL_API const char *accel_trace_kind_name(uint32_t kind);

/*
 * A named span of the caller's: accel_range_end(began, "decode") after began = accel_range_begin().
 * `began` is 0 while no profiler runs, and then the end does nothing. Nothing else is held between
 * the two, so a range may be abandoned, or ended on another thread.
 */
ACCEL_API uint64_t accel_range_begin(void);
ACCEL_API void accel_range_end(uint64_t began, const char *name);

#endif
