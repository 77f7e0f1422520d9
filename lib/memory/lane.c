/* SPDX-License-Identifier: MIT */
#include "common/stream.h"
#include "core/queue.h"
#include "memory/transfer.h"

#include <stdlib.h>
#include <string.h>

char *lane_chunk(const struct lane *lane, unsigned chunk)
{
	return (char *)block_data(lane->memory) + chunk * CHUNK_SIZE;
}

void lane_copy(struct lane *lane, unsigned chunk, uint64_t skip, accel_slice slice,
	       accel_direction direction, uint64_t total)
{
	bool streams = direction == ACCEL_TO_DEVICE && total >= STREAM_THRESHOLD;
	accel_fence fence = { 0 };

	/* There is always room, so it fails only after a fault, which lane_await() reports. */
	transfer_push_copy(lane->queue, slice, direction, lane->memory, chunk * CHUNK_SIZE + skip,
			   streams ? ACCEL_COPY_STREAMING : 0, &fence);
	lane->seqs[chunk] = fence.seq;
}

accel_status lane_await(struct lane *lane, unsigned chunk)
{
	accel_fence fence = { lane->queue, lane->seqs[chunk] };
	accel_status status = fence.seq ? accel_wait(fence, ACCEL_FOREVER) : ACCEL_OK;

	lane->seqs[chunk] = 0;
	/* Even if it cost no copy, a fault has taken the device's own memory with it. */
	return status || !lane->queue->submit.doomed ? status
						     : device_refuse(lane->queue->object.device);
}

/* Under the lock. */
static void lane_free(struct lane *lane)
{
	heap_free(lane->memory);
	if (lane->queue)
		queue_destroy_locked(lane->queue);
	free(lane);
}

/* Each side takes its page faults now, and not during the first transfers. */
static accel_status start(accel_device *device, struct lane *lane)
{
	uint64_t words[] = { lane->memory->arena->object.id, 0, LANE_SIZE, 0 };
	accel_status status = accel_queue_create(
		device, ACCEL_DESC(accel_queue_desc, .depth = 2 * LANE_CHUNKS), &lane->queue);

	if (status)
		return status;
	device_lock(device);
	lane->queue->is_lane = true;
	lane->queue->submit.doomed = device->recovery.state == ACCEL_HEALTH_DOWN;
	device_unlock(device);
	memset(lane_chunk(lane, 0), 0, LANE_SIZE);
	queue_push(lane->queue, ACCEL_OP_FILL, 0, words, 4, NULL);
	for (unsigned chunk = 0; chunk < LANE_CHUNKS; chunk++)
		lane->seqs[chunk] = queue_submitted(lane->queue);
	return ACCEL_OK;
}

static void put_back(struct staging *staging, struct lane *lane)
{
	if (staging->stopped) {
		staging->count--;
		lane_free(lane);
		return;
	}
	lane->next = staging->idle;
	staging->idle = lane;
}

/* Called and returns with the lock held. */
static accel_status add_lane(accel_device *device)
{
	struct staging *staging = &device->staging;
	struct lane *lane = calloc(1, sizeof(*lane));
	accel_status status;

	if (!lane)
		return fail_no_memory();
	staging->growing++;
	status = device_check(device)
			 ?: pools_alloc_whole(device, DMA_STAGING, LANE_SIZE, &lane->memory);
	if (!status) {
		device_unlock(device);
		status = start(device, lane);
		device_lock(device);
	}
	staging->growing--;
	pthread_cond_broadcast(&staging->returned);
	if (status) {
		lane_free(lane);
		return fail(status, "cannot set staging up: %s", error_message());
	}
	staging->lanes[staging->count++] = lane;
	put_back(staging, lane);
	return ACCEL_OK;
}

static bool may_grow(const struct staging *staging)
{
	return staging->count + staging->growing < MAX_LANES;
}

/* Called and returns with the lock held. Too rare to deserve a wake-up. */
static accel_status await_growth(accel_device *device)
{
	struct sleep sleep = { NEVER };
	accel_status status = ACCEL_OK;

	/* The wait is for other threads' requests, which have deadlines. */
	while (status != ACCEL_INTERRUPTED && !device->staging.count &&
	       !may_grow(&device->staging)) {
		device_unlock(device);
		sleep.deadline = now_ns() + ACCEL_MILLISECOND;
		status = sleep_until_woken(&sleep);
		device_lock(device);
	}
	device_unlock(device);
	sleep_end(&sleep);
	device_lock(device);
	return status == ACCEL_INTERRUPTED ? fail(status, "interrupted while waiting for staging")
					   : ACCEL_OK;
}

/*
 * It makes its own if it may: the one that is on its way may be that of a call that it interrupts.
 */
accel_status lanes_prepare(accel_device *device)
{
	NO_CANCELLING;
	struct staging *staging = &device->staging;
	accel_status status = ACCEL_OK;

	device_lock(device);
	if (!staging->count && !may_grow(staging))
		status = await_growth(device);
	if (!status && !staging->count)
		status = add_lane(device);
	device_unlock(device);
	return status;
}

/* Under the lock. A fault before this is no concern of the transfer that is about to start. */
static void revive(struct lane *lane)
{
	accel_queue *queue = lane->queue;

	if (!queue->submit.doomed || queue->object.device->recovery.state == ACCEL_HEALTH_DOWN)
		return;
	queue->submit.doomed = false;
	memset(lane->seqs, 0, sizeof(lane->seqs));
	accel_queue_clear(queue);
}

accel_status lane_take(accel_device *device, struct lane **lane)
{
	struct staging *staging = &device->staging;
	accel_status status = ACCEL_OK;

	device_lock(device);
	if (!staging->idle && may_grow(staging))
		status = add_lane(device);
	while (!staging->idle && !staging->stopped && staging->count + staging->growing)
		pthread_cond_wait(&staging->returned, &device->lock);
	*lane = staging->idle;
	if (*lane) {
		staging->idle = (*lane)->next;
		revive(*lane);
	}
	device_unlock(device);
	if (*lane)
		return ACCEL_OK;
	status = status ?: device_check(device);
	return status ?: fail(ACCEL_UNAVAILABLE, "staging could not be set up");
}

accel_status lane_give(struct lane *lane, accel_status status)
{
	accel_device *device = lane->queue->object.device;

	/* After a failure the rest are aborted, and their messages would only hide the cause. */
	for (unsigned chunk = 0; chunk < LANE_CHUNKS && !status; chunk++)
		status = lane_await(lane, chunk);
	if (status) {
		struct sleep sleep = { NEVER };

		queue_await(lane->queue, queue_submitted(lane->queue), &sleep);
		sleep_end(&sleep);
		memset(lane->seqs, 0, sizeof(lane->seqs));
		accel_queue_clear(lane->queue);
	}
	device_lock(device);
	put_back(&device->staging, lane);
	pthread_cond_broadcast(&device->staging.returned);
	device_unlock(device);
	return status;
}

void lanes_stop(accel_device *device)
{
	struct staging *staging = &device->staging;

	staging->stopped = true;
	while (staging->idle) {
		struct lane *lane = staging->idle;

		staging->idle = lane->next;
		put_back(staging, lane);
	}
	pthread_cond_broadcast(&staging->returned);
}
