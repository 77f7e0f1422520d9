/* SPDX-License-Identifier: MIT */
/*
 * An event is a queue of one command, with the host in the device's place. So everything that
 * takes a fence works on it unchanged.
 */
#include "core/queue.h"

#include <accel/event.h>
#include <stdio.h>
#include <stdlib.h>

static accel_queue *queue_of(accel_event *event)
{
	return (accel_queue *)event;
}

static void event_free(struct object *object)
{
	free(container_of(object, accel_queue, object)->ring.header);
	queue_free(object);
}

static const struct object_type event_type = { .free = event_free };

accel_status accel_event_create(accel_device *device, accel_event **event)
{
	accel_queue *queue;
	accel_status status;
	void *memory;

	if (!event)
		return fail_null("event");
	*event = NULL;
	status = device_check(device);
	if (status)
		return status;
	queue = queue_new();
	if (!queue)
		return fail_no_memory();
	memory = calloc(1, accel_ring_size(1));
	status = memory ? history_init(&queue->progress.history, 1) : fail_no_memory();
	if (status) {
		free(memory);
		queue_free(&queue->object);
		return status;
	}
	queue->object = (struct object){ device, &event_type };
	queue->ring = accel_ring_at(memory, 1);
	queue->is_event = true;
	queue->submit.seq = 1;
	device_hold(device);
	*event = (accel_event *)queue;
	return ACCEL_OK;
}

bool event_end(accel_queue *queue, accel_status status, const char *message)
{
	struct accel_completion *completion = queue->ring.completions;

	if (queue_peek(queue))
		return false;
	completion->seq = 1;
	completion->status = status;
	snprintf(completion->message, sizeof(completion->message), "%s", message);
	/* As the device does; both pair with the harvest in ring.c. */
	accel_publish(&queue->ring.header->completions, 1);
	accel_announce(&queue->ring.header->done, 1);
	watch_flush(queue);
	return true;
}

accel_status accel_event_signal(accel_event *event, accel_status status, const char *message)
{
	accel_status refusal = event ? fence_check(accel_event_fence(event)) : fail_null("event");
	accel_device *device;
	bool first;

	if (refusal)
		return refusal;
	device = queue_of(event)->object.device;
	device_lock(device);
	first = event_end(queue_of(event), status, message ?: "the host failed an event");
	device_unlock(device);
	return first ? ACCEL_OK : fail(ACCEL_FAILED_PRECONDITION, "the event has already ended");
}

void accel_event_destroy(accel_event *event)
{
	accel_queue *queue = queue_of(event);
	accel_device *device = queue ? queue->object.device : NULL;

	if (!device || device_inherited(device))
		return;
	device_lock(device);
	event_end(queue, ACCEL_CANCELLED, "an event was destroyed before it was signalled");
	queue_drop_locked(queue);
	device_unlock(device);
}

accel_fence accel_event_fence(accel_event *event)
{
	return accel_queue_fence(queue_of(event));
}
