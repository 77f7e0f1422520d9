/* SPDX-License-Identifier: MIT */
/* Hearing of a fence's end without blocking: a callback, or a queue's fd. */
#include "core/queue.h"

#include <stdlib.h>

struct callback {
	struct watch watch;
	struct task task;
	accel_queue *queue;
	accel_callback_fn *fn;
	void *context;
	accel_status status;
	char message[ERROR_SIZE];
};

static void run_callback(struct task *task)
{
	struct callback *callback = container_of(task, struct callback, task);

	callback->fn(callback->context, callback->status,
		     callback->status ? callback->message : "");
	free(callback);
}

/* It is judged now, since by the time that it runs the queue may have forgotten. */
static void fall_due(struct watch *watch)
{
	struct callback *callback = container_of(watch, struct callback, watch);
	accel_queue *queue = callback->queue;

	callback->status = queue_judge(queue, watch->seq, callback->message);
	executor_post(queue, &callback->task);
	executor_withdraw(queue->object.device);
}

accel_status accel_notify(accel_fence fence, accel_callback_fn *fn, void *context)
{
	accel_status status = fn ? fence_check(fence) : fail_null("fn");
	struct callback *callback;
	accel_device *device;

	if (status)
		return status;
	callback = malloc(sizeof(*callback));
	if (!callback)
		return fail_no_memory();
	callback->watch = (struct watch){ .seq = fence.seq, .fire = fall_due };
	callback->task.run = run_callback;
	callback->queue = fence.queue;
	callback->fn = fn;
	callback->context = context;

	device = fence.queue->object.device;
	device_lock(device);
	status = executor_promise(device);
	if (status) {
		free(callback);
	} else if (!watch_add(fence.queue, &callback->watch)) {
		/* Those of earlier fences come first. */
		watch_flush(fence.queue);
		fall_due(&callback->watch);
	}
	device_unlock(device);
	return status;
}

/*
 * The line stays armed for the earliest fence that the caller was told has not ended. Arming it
 * for another can lose that one's signal, so if it has ended unbeknown to the caller, or if the
 * new one ends before it is armed, the line is raised from here.
 */
static bool poll_or_arm(accel_queue *queue, uint64_t seq)
{
	uint64_t *armed = &queue->submit.polled;
	uint64_t progress;
	bool raise;

	pthread_mutex_lock(&queue->submit.lock);
	progress = queue_progress(queue);
	if (progress >= seq && seq >= *armed)
		*armed = 0;
	raise = progress < seq && *armed && *armed <= progress;
	if (progress < seq && (raise || !*armed || seq < *armed)) {
		*armed = seq;
		raise |= queue_arm(queue, ACCEL_LINE_POLL, seq);
	}
	pthread_mutex_unlock(&queue->submit.lock);
	if (raise)
		event_raise(queue->poll_line);
	return progress >= seq;
}

accel_status accel_poll(accel_fence fence)
{
	accel_status status = fence_check(fence);
	accel_queue *queue = fence.queue;

	if (status)
		return status;
	if (queue->poll_line < 0)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "only a fence of a queue with ACCEL_QUEUE_POLLABLE can be polled");
	if (!poll_or_arm(queue, fence.seq))
		return fail(ACCEL_DEADLINE_EXCEEDED, "the work has not ended yet");
	return fence_status(fence);
}
