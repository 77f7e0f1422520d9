/* SPDX-License-Identifier: MIT */
/* A fence: the end of one submission. It is a plain value, good for as long as its queue. */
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
 *   ACCEL_INTERRUPTED        likewise, after a SIGINT or SIGTERM handler ran on this thread
 *   ACCEL_ABORTED            it did not run, because earlier work on the queue failed
 *   ACCEL_DEVICE_LOST        the device died first
 *   ACCEL_OUT_OF_RANGE       so many failures have followed that its status is forgotten
 *
 * A kernel may fail with any code up to 16, but its ACCEL_DEADLINE_EXCEEDED is reported as
 * ACCEL_ABORTED, so that the first two above always mean "not yet".
 */
ACCEL_API accel_status accel_wait(accel_fence fence, uint64_t timeout_ns);

#endif
