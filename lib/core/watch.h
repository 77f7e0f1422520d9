/* SPDX-License-Identifier: MIT */
/* Acting when a queue gets somewhere. All of it happens under the device's lock. */
#ifndef CORE_WATCH_H
#define CORE_WATCH_H

#include "core/list.h"

#include <accel/base.h>
#include <stdatomic.h>

struct watch {
	struct list link;
	uint64_t seq;
	/* Runs with the lock held, mostly on the service thread, so it must not block. */
	void (*fire)(struct watch *watch);
};

/* False, and nothing will fire, if the queue has already got there. */
bool watch_add(accel_queue *queue, struct watch *watch);

/* Harmless if it has fired. */
void watch_remove(struct watch *watch);

/* Fires the watches that are due. */
void watch_flush(accel_queue *queue);

/*
 * Which queues have used an object, so that its release can wait for them. Unlike a reference
 * count it costs a submit only a load, and threads that share weights share no written line.
 */
struct usage {
	_Atomic uint64_t queues; /* a bit for each index modulo 64 */
	size_t holds;		 /* by graphs, besides the owner's */
	uint32_t cursor;	 /* the next queue to wait for */
	accel_device *device;
	void (*release)(struct usage *usage);
	struct watch watch;
};

static inline void usage_mark(struct usage *usage, uint64_t queue_bit)
{
	if (~atomic_load_explicit(&usage->queues, memory_order_relaxed) & queue_bit)
		atomic_fetch_or_explicit(&usage->queues, queue_bit, memory_order_relaxed);
}

/*
 * Drops one hold. After the last it calls release, now or later, once those queues have ended all
 * that was submitted so far.
 */
void usage_retire(struct usage *usage, accel_device *device, void (*release)(struct usage *usage));

/* Whether nothing but its owner holds it, and those queues have ended all their work. */
bool usage_is_idle(const struct usage *usage, const accel_device *device);

/* usage_retire() for a public call: it takes the lock, and leaves an inherited handle alone. */
void usage_destroy(struct usage *usage, accel_device *device, void (*release)(struct usage *usage));

#endif
