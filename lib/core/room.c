/* SPDX-License-Identifier: MIT */
/*
 * A submit's slow path, which it takes when it would pass submit.limit. Either the ring may be
 * full, or the queue has been diverted: the device has had a fault, or its watchdog is asleep.
 * While bytes are lost every submit comes here, but only those that touch one take the device's
 * lock.
 */
#include "core/queue.h"
#include "memory/rewrite.h"

/* How long it holds out for a good batch of slots, and not just its own. */
#define BATCH_WAIT_NS ACCEL_MILLISECOND

/* Submits after which a queue looks again at what is lost, which may by then be nothing. */
#define REFRESH_PERIOD 1024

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

static accel_status check_open(const accel_queue *queue)
{
	const accel_device *device = queue->object.device;

	if (queue->is_lane)
		return queue->submit.doomed ? device_refuse(device) : ACCEL_OK;
	if (queue->submit.destroyed && !device->state)
		return fail(ACCEL_CANCELLED, "the queue was destroyed while it was full");
	return device_check(device);
}

static bool has_room(accel_queue *queue, uint32_t slots)
{
	bool fast = !queue->submit.diverted && ranges_empty(&queue->submit.lost);
	uint64_t depth = queue->ring.mask + 1;
	uint64_t last = queue_submitted(queue) + slots;
	uint64_t limit;

	/* A look at the device's progress would cost each of a run of slow submits a cache miss. */
	if (!fast && last <= queue->progress.ended + depth)
		return true;
	limit = queue_progress(queue) + depth;
	if (fast)
		queue->submit.limit = limit;
	return last <= limit;
}

static accel_status make_room(accel_queue *queue, uint32_t slots, struct sleep *sleep)
{
	for (;;) {
		uint64_t last = queue_submitted(queue) + slots;
		accel_status status = check_open(queue);

		if (status || has_room(queue, slots))
			return status;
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

/* Under both locks, and with room. */
static accel_status inspect(accel_queue *queue, const struct command *command)
{
	accel_device *device = queue->object.device;
	accel_status status = check_open(queue);

	if (!status && !queue->is_lane && !ranges_empty(&device->lost))
		status = rewrites_admit(queue, command);
	if (status)
		return status;
	watchdog_wake(&device->watchdog);
	/* Rewrites are settled here, and before a queue can forget how they ended. */
	queue->submit.diverted =
		!queue->is_lane &&
		(device->rewrites.count || !ranges_copy(&queue->submit.lost, &device->lost));
	queue->submit.refresh_at = queue_submitted(queue) + REFRESH_PERIOD;
	return ACCEL_OK;
}

static bool needs_inspection(const accel_queue *queue, const struct command *command)
{
	if (queue->submit.diverted || ranges_empty(&queue->submit.lost))
		return queue->submit.diverted;
	return queue_submitted(queue) >= queue->submit.refresh_at ||
	       rewrites_concern(&queue->submit.lost, command);
}

accel_status queue_admit(accel_queue *queue, const struct command *command, struct sleep *sleep)
{
	accel_device *device = queue->object.device;
	uint32_t slots = accel_slots_for(command->word_count);
	bool fits = false;
	accel_status status;

	if (slots > queue->ring.mask + 1)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "the command needs %u slots, but the queue's depth is %u", slots,
			    queue->ring.mask + 1);
	do {
		status = make_room(queue, slots, sleep);
		if (status || !needs_inspection(queue, command))
			break;
		pthread_mutex_unlock(&queue->submit.lock);
		device_lock(device);
		pthread_mutex_lock(&queue->submit.lock);
		fits = has_room(queue, slots);
		if (fits)
			status = inspect(queue, command);
		device_unlock(device);
	} while (!fits);
	return status;
}

void queue_divert(accel_queue *queue)
{
	pthread_mutex_lock(&queue->submit.lock);
	queue->submit.diverted = true;
	queue->submit.limit = 0;
	pthread_mutex_unlock(&queue->submit.lock);
}
