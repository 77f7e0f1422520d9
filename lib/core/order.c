/* SPDX-License-Identifier: MIT */
/* Changing when work runs: after another fence, or not at all. */
#include "core/step.h"

#include <stdlib.h>

static void resolve_by(struct step *step, accel_status status, const char *message)
{
	step_resolve(step, status ? ACCEL_ABORTED : ACCEL_OK,
		     "not run, as the work that it waited for failed: %s", message);
}

static void awaited_ended(void *context, accel_status status, const char *message)
{
	struct step *step = context;
	accel_device *device = step->device;

	device_lock(device);
	resolve_by(step, status, message);
	step_drop(step);
	device_unlock(device);
	device_drop(device, 1);
}

/* The step hears of the fence through a callback, which has a hold on it and on its device. */
static accel_status listen_for(struct step *step, accel_fence awaited)
{
	accel_status status;

	step->holds++;
	device_hold(step->device);
	status = accel_notify(awaited, awaited_ended, step);
	if (status)
		device_drop(step->device, 1);
	return status;
}

static accel_status wait_through_host(accel_queue *queue, accel_fence awaited, bool ended,
				      accel_fence *fence)
{
	struct step *step = calloc(1, sizeof(*step));
	char message[ERROR_SIZE] = "";
	accel_status status = ACCEL_OK;

	if (!step)
		return fail_no_memory();
	step->device = queue->object.device;
	if (ended)
		resolve_by(step, queue_judge(awaited.queue, awaited.seq, message), message);
	else
		status = listen_for(step, awaited);
	if (status) {
		free(step);
		return status;
	}
	return step_push(queue, step, ACCEL_OP_HOST, 0, NULL, 0, fence);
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
		return wait_through_host(queue, awaited, ended, fence);
	usage_mark(&source->usage, queue->bit);
	return queue_push(queue, ACCEL_OP_WAIT, source->object.id, &awaited.seq, 1, fence);
}

accel_status accel_cancel(accel_fence fence)
{
	accel_status status = fence_check(fence);
	accel_queue *queue = fence.queue;
	accel_device *device;
	struct step *step;

	if (status || queue_progress(queue) >= fence.seq)
		return status;
	device = queue->object.device;
	device_lock(device);
	if (queue->is_event)
		event_end(queue, ACCEL_CANCELLED, "an event was cancelled");
	else
		queue_mark_cancelled(queue, fence.seq);
	/* The device cannot end a step by itself, as it cannot know whether a function is running.
	 */
	step = step_find(queue, fence.seq);
	if (step && !step->run)
		step_resolve(step, ACCEL_CANCELLED, "%s", "cancelled while it waited");
	device_unlock(device);
	return ACCEL_OK;
}
