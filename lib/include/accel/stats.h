/* SPDX-License-Identifier: MIT */
/*
 * Statistics of the open devices of this process, or of others, as they were at one moment.
 * Counters run from a device's opening, and go on across its restarts.
 */
#ifndef ACCEL_STATS_H
#define ACCEL_STATS_H

#include <accel/health.h>
#include <accel/numa.h>

typedef struct accel_stats accel_stats;

/* In place of a pid. */
#define ACCEL_STATS_SELF 0
#define ACCEL_STATS_ALL (-1) /* the processes of the caller's user; for root, everyone's */

#define ACCEL_STATS_ERRORS 4
#define ACCEL_STATS_NAME_SIZE 128

/* Every string here ends with a NUL, and may hold any other byte. */
typedef struct accel_stats_error {
	uint64_t realtime_ns; /* when the host saw it, on CLOCK_REALTIME */
	uint32_t queue;	      /* or 0 for a fault of the device */
	accel_status status;
	char message[ACCEL_MESSAGE_SIZE];
} accel_stats_error;

typedef struct accel_device_stats {
	size_t struct_size;
	int32_t pid;
	uint32_t uid;
	uint32_t device;   /* from 1, in the order of opening, as in a trace */
	uint32_t stale;	   /* 1 if the process did not answer: all is as it last reported */
	uint64_t taken_ns; /* on the process's CLOCK_MONOTONIC */
	char command[ACCEL_STATS_NAME_SIZE];
	char name[ACCEL_STATS_NAME_SIZE];
	int32_t device_pid; /* of the device's process, or 0 if it has none in this pid namespace */
	uint32_t reserved;

	uint32_t state; /* ACCEL_HEALTH_* */
	uint32_t refused_thunks;
	uint64_t faults;
	uint64_t restarts;
	uint64_t lost_bytes;

	/* Sums over its queues; the counters include those that have been destroyed. */
	uint64_t queue_count;
	uint64_t depth;
	uint64_t executed;
	uint64_t busy_ns;
	uint64_t failed; /* commands, apart from those that were aborted after one */

	/* In bytes. */
	uint64_t memory_limit;
	uint64_t memory_reserved;
	uint64_t in_scope[8]; /* buffers, by accel_scope, with room for more */
	uint64_t bytes_to_device;
	uint64_t bytes_to_host;
	/* The memory that it shares with the host and has been touched, estimated from a sample. */
	uint64_t on_node[ACCEL_MAX_NUMA_NODES];

	uint64_t error_count;
	accel_stats_error errors[ACCEL_STATS_ERRORS]; /* the latest first */
} accel_device_stats;

typedef struct accel_queue_stats {
	size_t struct_size;
	int32_t pid;
	uint32_t device;
	uint32_t queue; /* from 1, in the order of creating on any device, as in a trace */
	uint32_t stale;
	uint64_t capacity; /* slots in the ring */
	uint64_t depth;	   /* of those, in use by commands that have not ended */
	uint64_t executed; /* commands that the device started */
	uint64_t busy_ns;  /* with a command under way, other than a wait for another queue */
	char running[ACCEL_STATS_NAME_SIZE]; /* the kernel that it is in, or "" */
} accel_queue_stats;

/*
 * Takes the statistics of one process, or of all. Other processes get a second to answer.
 * ACCEL_NOT_FOUND if a pid is given, and no such process has a device open.
 */
ACCEL_API accel_status accel_stats_take(int32_t pid, accel_stats **stats);
ACCEL_API void accel_stats_destroy(accel_stats *stats);

/* In order of pid, then of device. ACCEL_NOT_FOUND ends each list. */
ACCEL_API accel_status accel_stats_get_device(const accel_stats *stats, size_t index,
					      accel_device_stats *device);
ACCEL_API accel_status accel_stats_get_queue(const accel_stats *stats, size_t index,
					     accel_queue_stats *queue);

/* In Prometheus's text format. */
ACCEL_API accel_status accel_stats_print_metrics(const accel_stats *stats, char **text,
						 size_t *size);

#endif
