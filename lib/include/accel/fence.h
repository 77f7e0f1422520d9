/* SPDX-License-Identifier: MIT */
/* A fence: the end of one submission. A plain value, good for as long as its queue or event. */
#ifndef ACCEL_FENCE_H
#define ACCEL_FENCE_H

#include <accel/base.h>

typedef struct accel_fence {
	accel_queue *queue;
	uint64_t seq; /* grows with each submission, not always by 1 */
} accel_fence;

/*
 * Waits for the submission and returns its status, as often as it is asked. A timeout of 0 polls.
 *
 *   ACCEL_DEADLINE_EXCEEDED  the time ran out; the work goes on and can be waited for again
 *   ACCEL_INTERRUPTED        likewise, after a SIGINT or SIGTERM handler ran on this thread,
 *                            or the check of <accel/env.h> failed
 *   ACCEL_ABORTED            it did not run, because earlier work on the queue failed
 *   ACCEL_DEVICE_LOST        the device died first
 *   ACCEL_OUT_OF_RANGE       so many failures have followed that its status is forgotten
 *
 * A kernel may fail with any code up to 16, but its ACCEL_DEADLINE_EXCEEDED is reported as
 * ACCEL_ABORTED, so that the first two above always mean "not yet".
 */
ACCEL_API accel_status accel_wait(accel_fence fence, uint64_t timeout_ns);

/* Waits until all have ended, and returns the status of the first in the array that failed. */
ACCEL_API accel_status accel_wait_all(const accel_fence *fences, size_t count, uint64_t timeout_ns);

/* Waits until one has ended, and returns its status. *index is its index, or count if none has. */
ACCEL_API accel_status accel_wait_any(const accel_fence *fences, size_t count, uint64_t timeout_ns,
				      size_t *index);

/*
 * accel_wait(fence, 0) for an event loop: after ACCEL_DEADLINE_EXCEEDED, accel_queue_fd() becomes
 * readable when the earliest fence that was so polled has ended. Then read the fd, and poll again.
 */
ACCEL_API accel_status accel_poll(accel_fence fence);

/* status is as from accel_wait(). message is "" on success, and lasts until this returns. */
typedef void accel_callback_fn(void *context, accel_status status, const char *message);

/*
 * If this succeeds, fn is called exactly once after the fence has ended, on a thread of the
 * library's with no lock held. It may make any call. A queue's callbacks and host calls run one
 * at a time, in the order in which they fall due, so it must not wait for a later one.
 */
ACCEL_API accel_status accel_notify(accel_fence fence, accel_callback_fn *fn, void *context);

/*
 * Asks that the submission end as ACCEL_CANCELLED, which it does if it has not started. That is a
 * failure like any other. A running kernel may notice and give up. What a device has passed on to a
 * card's own queue counts as started. Wait to learn what happened.
 */
ACCEL_API accel_status accel_cancel(accel_fence fence);

#endif
