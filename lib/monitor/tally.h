/* SPDX-License-Identifier: MIT */
/* What a device keeps for its statistics alone. Nothing here is on the path of a success. */
#ifndef MONITOR_TALLY_H
#define MONITOR_TALLY_H

#include "core/list.h"

#include <accel/stats.h>
#include <pthread.h>

struct tally {
	struct list link; /* in the monitor's devices */
	uint64_t opened_ns;

	/* Of the queues that have been destroyed. Under the device's lock. */
	uint64_t executed;
	uint64_t busy_ns;

	pthread_mutex_t lock; /* for the rest; no other is taken under it */
	uint64_t failed;
	uint64_t error_count;
	accel_stats_error errors[ACCEL_STATS_ERRORS]; /* the nth is at n % ACCEL_STATS_ERRORS */
};

void tally_init(struct tally *tally);

/* A command's failure, or with queue 0 the device's fault. The message may be in shared memory. */
__attribute__((cold)) void tally_error(struct tally *tally, uint32_t queue, accel_status status,
				       const char *message);

/* The rest are under the device's lock. */

/* Never less than the last time. */
uint64_t tally_busy_ns(accel_queue *queue);

uint64_t tally_executed(const accel_queue *queue);

void tally_retire_queue(accel_queue *queue);

#endif
