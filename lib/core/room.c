/* SPDX-License-Identifier: MIT */
/*
 * A submit's slow path, which it takes when it would pass submit.limit. Either the ring may be
 * full, or the queue has been diverted: the device has had a fault, or its watchdog is asleep.
 */
#include "core/queue.h"
#include "memory/loss.h"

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
	uint64_t limit = queue_progress(queue) + queue->ring.mask + 1;

	if (!queue->submit.diverted)
		queue->submit.limit = limit;
	return queue_submitted(queue) + slots <= limit;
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
	bool doomed = queue->submit.doomed && !(queue->submit.next_flags & ACCEL_COMMAND_CLEAR);
	accel_status status = check_open(queue);

	if (!status && !queue->is_lane && !ranges_empty(&device->lost))
		status = loss_admit(device, command, !doomed);
	if (status)
		return status;
	watchdog_wake(&device->watchdog);
	queue->submit.doomed = doomed;
	queue->submit.diverted = !queue->is_lane && !ranges_empty(&device->lost);
	return ACCEL_OK;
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
		if (status || !queue->submit.diverted)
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
