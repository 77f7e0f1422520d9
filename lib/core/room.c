/* SPDX-License-Identifier: MIT */
/* Back-pressure: what a submit does when the ring may be full. */
#include "core/queue.h"

/* How long it holds out for a good batch of slots, and not just its own. */
#define BATCH_WAIT_NS ACCEL_MILLISECOND

static accel_status no_room(const accel_queue *queue, accel_status status)
{
	if (status == ACCEL_INTERRUPTED)
		return fail(status, "interrupted while waiting for room in the queue");
	return fail(status, "the queue's %u slots stayed full for %g s", queue->ring.mask + 1,
		    (double)queue->submit_timeout_ns / ACCEL_SECOND);
}

/* Waits until slot `last` is free, and if that is quick, until a quarter of the ring is. */
static accel_status await_room(accel_queue *queue, uint64_t last, struct sleep *sleep)
{
	uint64_t depth = queue->ring.mask + 1;
	uint64_t needed = last - depth;
	uint64_t deadline = sleep->deadline;
	accel_status status;

	sleep->deadline = earlier(deadline, now_ns() + BATCH_WAIT_NS);
	status = queue_await(queue, earlier(needed + depth / 4, queue_submitted(queue)), sleep);
	sleep->deadline = deadline;
	return status == ACCEL_DEADLINE_EXCEEDED ? queue_await(queue, needed, sleep) : status;
}

accel_status queue_make_room(accel_queue *queue, uint32_t slots, struct sleep *sleep)
{
	uint32_t depth = queue->ring.mask + 1;

	if (slots > depth)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "the command needs %u slots, but the queue's depth is %u", slots,
			    depth);
	for (;;) {
		uint64_t last = queue_submitted(queue) + slots;
		uint64_t ended = queue_progress(queue);
		accel_status status = device_check(queue->object.device);

		if (status)
			return status;
		if (queue->submit.destroyed)
			return fail(ACCEL_CANCELLED, "the queue was destroyed while it was full");
		queue->submit.limit = ended + depth;
		if (last <= queue->submit.limit)
			return ACCEL_OK;
		if (queue->nonblocking)
			return fail(ACCEL_UNAVAILABLE,
				    "the queue is full, and submitting would block");
		if (!sleep->deadline)
			sleep->deadline = deadline_after(now_ns(), queue->submit_timeout_ns);
		else if (now_ns() >= sleep->deadline)
			return no_room(queue, ACCEL_DEADLINE_EXCEEDED);

		pthread_mutex_unlock(&queue->submit.lock);
		status = await_room(queue, last, sleep);
		pthread_mutex_lock(&queue->submit.lock);
		if (status)
			return no_room(queue, status);
	}
}
