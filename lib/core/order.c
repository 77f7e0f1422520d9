/* SPDX-License-Identifier: MIT */
/* Changing when work runs: after another fence, or not at all. */
#include "core/step.h"

#include <stdio.h>
#include <stdlib.h>

/* A step that waits for a fence. The watch has a hold on it, and on the step's device. */
struct bridge {
	struct step step;
	struct watch watch;
	accel_queue *source;
};

static void unhook(struct bridge *bridge)
{
	accel_device *device = bridge->step.device;

	step_drop(&bridge->step);
	device_drop(device, 1);
}

/* Under the lock of the fence's device, so the step's own device is left to its service thread. */
static void awaited_ended(struct watch *watch)
{
	struct bridge *bridge = container_of(watch, struct bridge, watch);
	struct step *step = &bridge->step;
	char cause[ERROR_SIZE];

	if (queue_judge(bridge->source, watch->seq, cause)) {
		step->status = ACCEL_ABORTED;
		snprintf(step->message, sizeof(step->message),
			 "not run, as the work that it waited for failed: %.440s", cause);
	}
	step->resolved = true;
	if (step->device != bridge->source->object.device)
		device_wake_service(step->device);
	else if (step->queue)
		step_serve(step->queue);
	unhook(bridge);
}

static accel_status wait_through_host(accel_queue *queue, accel_fence awaited, accel_fence *fence)
{
	accel_device *source = awaited.queue->object.device;
	struct bridge *bridge = calloc(1, sizeof(*bridge));
	accel_status status;

	if (!bridge)
		return fail_no_memory();
	bridge->step.device = queue->object.device;
	bridge->step.holds = 1;
	bridge->watch = (struct watch){ .seq = awaited.seq, .fire = awaited_ended };
	bridge->source = awaited.queue;
	device_hold(bridge->step.device);
	queue_hold(awaited.queue);
	status = step_push(queue, &bridge->step, ACCEL_OP_HOST, NULL, NULL, 0, fence);

	device_lock(source);
	if (status)
		unhook(bridge);
	else if (!watch_add(awaited.queue, &bridge->watch))
		awaited_ended(&bridge->watch);
	queue_drop_locked(awaited.queue);
	device_unlock(source);
	return status;
}

accel_status accel_submit_wait(accel_queue *queue, accel_fence awaited, accel_fence *fence)
{
	accel_status status = queue_check(queue, fence) ?: fence_check(awaited);
	accel_queue *source = awaited.queue;
	char message[ERROR_SIZE];
	bool ended;

	if (status)
		return status;
	/* The host judges what has ended, as the device may have forgotten by the time it looks. */
	ended = queue_progress(source) >= awaited.seq;
	if (ended && !queue_judge(source, awaited.seq, message))
		return queue_push(queue, ACCEL_OP_NOTHING, 0, NULL, 0, fence);
	if (ended || source->is_event || source->object.device != queue->object.device)
		return wait_through_host(queue, awaited, fence);
	usage_mark(&source->usage, queue->bit);
	return queue_push(queue, ACCEL_OP_WAIT, source->object.id, &awaited.seq, 1, fence);
}

accel_status accel_cancel(accel_fence fence)
{
	accel_status status = fence_check(fence);
	accel_queue *queue = fence.queue;
	accel_device *device;

	if (status || queue_progress(queue) >= fence.seq)
		return status;
	device = queue->object.device;
	device_lock(device);
	if (queue->is_event)
		event_end(queue, ACCEL_CANCELLED, "an event was cancelled");
	else
		queue_mark_cancelled(queue, fence.seq);
	/*
	 * The device cannot end a step by itself, as it cannot know whether a function is running.
	 */
	step_serve(queue);
	device_unlock(device);
	return ACCEL_OK;
}
