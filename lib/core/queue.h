/* SPDX-License-Identifier: MIT */
/* A queue. queue.c has its life, ring.c every access to its shared memory, and wait.c the waits. */
#ifndef CORE_QUEUE_H
#define CORE_QUEUE_H

#include "core/device.h"
#include "core/history.h"

#include <accel/queue.h>

/* Submitters and waiters are often different threads, so each side has its own lock and lines. */
struct accel_queue {
	struct object object;
	struct accel_ring ring;
	struct arena *arena;
	uint64_t bit; /* in a struct usage */
	uint64_t submit_timeout_ns;
	bool nonblocking;
	int doorbell;
	int waiter_line;

	struct {
		_Alignas(128) pthread_mutex_t lock;
		_Atomic uint64_t seq; /* of the latest command */
		uint64_t limit;	      /* the last slot known to be free */
		uint32_t rung_nap;    /* the device's sleep that has had its doorbell */
		uint8_t next_flags;
		_Atomic uint64_t doorbells;
	} submit;

	struct {
		_Alignas(128) pthread_mutex_t lock;
		_Atomic uint64_t ended;	      /* UINT64_MAX once the device has gone */
		_Atomic uint64_t last_failed; /* all that ended after this succeeded */
		uint64_t completions;	      /* read so far */
		bool corrupt;
		uint64_t abandoned_after; /* the last that the device ended, if it has gone */
		accel_status abandoned_as;
		struct history history;
	} progress;

	struct {
		_Atomic uint32_t spin_ns; /* how long to spin next time */
		atomic_bool line_taken;	  /* by a thread that sleeps on waiter_line */
		_Atomic uint64_t sleeps;
	} wait;

	/* Under the device's lock. */
	struct list watches; /* by seq */
	struct usage usage;
};

static inline uint64_t queue_submitted(const accel_queue *queue)
{
	return atomic_load_explicit(&queue->submit.seq, memory_order_relaxed);
}

/* A hint, for spinning on. The device may have written anything there. */
static inline uint64_t queue_peek(const accel_queue *queue)
{
	return accel_read_once(&queue->ring.header->done);
}

/* Submits one command, whole or not at all. fence may be NULL. */
accel_status queue_push(accel_queue *queue, uint8_t op, uint32_t object, const uint64_t *words,
			uint32_t count, accel_fence *fence);

/* Reads what the device has reported, and returns the seq up to which all has ended. */
uint64_t queue_progress(accel_queue *queue);

/* The status of a command that has ended, with this thread's message set. */
accel_status queue_judge(accel_queue *queue, uint64_t seq);

/* Asks the device to raise a line at seq, or for 0 not to. True if it has got there already. */
bool queue_arm(accel_queue *queue, uint32_t line, uint64_t seq);

/* Says where this thread runs. False if spinning there would only keep the device from running. */
bool queue_worth_spinning(accel_queue *queue);

/* The device has stopped: all that it did not end, now or later, ends with this status. */
void queue_abandon(accel_queue *queue, accel_status status);

/* Waits for a command to end. Fails as sleep_on() does. */
accel_status queue_await(accel_queue *queue, uint64_t seq, uint64_t timeout_ns);

#endif
