/* SPDX-License-Identifier: MIT */
/*
 * A device. One lock covers all that is not on the fast path: ids, requests, heaps, watches, tasks.
 * It is taken before a queue's locks, and never held across a sleep.
 */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/executor.h"
#include "core/name.h"
#include "core/recovery.h"
#include "core/thread.h"
#include "core/watch.h"
#include "core/watchdog.h"
#include "core/workers.h"
#include "debug/debug.h"
#include "memory/lane.h"
#include "memory/placement.h"
#include "memory/pools.h"
#include "memory/ranges.h"
#include "monitor/tally.h"
#include "profiler/source.h"
#include "transport/clock.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/sleep.h"

#include <accel/device.h>
#include <accel/fence.h>
#include <pthread.h>

struct accel_device {
	/* ACCEL_OK while it takes work, as in a restart. Every submit reads these two. */
	_Atomic accel_status state;
	unsigned generation;

	/* Fixed once it is open. */
	uint32_t number; /* in a trace */
	bool use_ring;
	int ring_error;
	uint32_t spin_ns;
	const char *io_reason;
	accel_device_desc options;
	struct transport *transport;
	struct device_name name;
	struct accel_reply greeting;
	struct request hello;
	pthread_t service;

	atomic_size_t holds;	     /* the owner's, and one for each object */
	_Atomic(const char *) fault; /* why the host is about to stop it, if it is */

	pthread_mutex_t cause_lock;	/* taken after any other */
	char cause[ACCEL_MESSAGE_SIZE]; /* of the latest fault */

	pthread_mutex_t lock;
	struct list requests; /* the oldest has been sent, or is about to be */
	struct list objects;  /* that the device has, the oldest first */
	struct object *garbage;
	struct ids ids[OBJECT_KIND_COUNT];
	struct pools pools;
	struct staging staging;
	struct debug debug;
	accel_module *builtin;
	bool stop_now;	      /* closing has run out of patience */
	struct list sleepers; /* in device_await() */
	struct executor executor;
	struct workers workers;
	struct usage drain;
	bool drained;
	bool ended; /* for good */
	struct recovery recovery;
	struct watchdog watchdog;
	struct ranges lost;		   /* see loss.h */
	ARRAY_OF(struct rewrite) rewrites; /* of lost bytes, by work that may not have ended */
	accel_queue *queues[ACCEL_MAX_QUEUES];

	struct source source; /* the collector's */
	struct tally tally;

	/* Needs no lock. It is large, so it stays clear of what the fast path reads. */
	struct placement placement;
};

/* An inherited handle is the parent's: its threads are missing here and its locks may be held. */
static inline bool device_inherited(const accel_device *device)
{
	return device->generation != fork_generation;
}

/* Says that it is NULL, inherited or closed, or else how it was last lost. */
__attribute__((cold)) accel_status device_refuse(const accel_device *device);

/* Fails unless the device takes work. */
static inline accel_status device_check(const accel_device *device)
{
	if (device && !device_inherited(device) &&
	    !atomic_load_explicit(&device->state, memory_order_relaxed))
		return ACCEL_OK;
	return device_refuse(device) ?: ACCEL_UNKNOWN;
}

static inline void device_lock(accel_device *device)
{
	pthread_mutex_lock(&device->lock);
}

/* Then frees the objects that ended meanwhile, and with the last of them the device. */
void device_unlock(accel_device *device);

void device_hold(accel_device *device);
void device_drop(accel_device *device, size_t holds);

static inline struct accel_diagnostics *device_diagnostics(const accel_device *device)
{
	return &((struct accel_device_page *)device->transport->page.base)->diagnostics;
}

static inline void device_wake_service(const accel_device *device)
{
	event_raise(device->transport->service_line);
}

/* Called and returns with the lock held. Fails as sleep_until_woken() does, unless done() holds. */
accel_status device_await(accel_device *device, uint64_t deadline,
			  bool (*done)(const accel_device *device, const void *context),
			  const void *context);

/* Under the lock: has those who are in device_await() look again. */
void device_wake_sleepers(const accel_device *device);

/* Has the device stopped, for a reason that stays in memory. Takes no lock. */
__attribute__((cold)) void device_fault(accel_device *device, const char *what);

/* The body of the thread that talks to the device. It returns when the device has been closed. */
void *service_main(void *arg);

/* A fence for the caller: cleared first, if it is wanted at all. */
static inline void fence_clear(accel_fence *fence)
{
	if (fence)
		*fence = (accel_fence){ 0 };
}

#define fail_null(what) fail(ACCEL_INVALID_ARGUMENT, "%s: %s is NULL", __func__, what)

#endif
