/* SPDX-License-Identifier: MIT */
/* Counting, failing and holding a queue up, in ways that need no module and so suit any device. */
#ifndef CONFORMANCE_PORTABLE_H
#define CONFORMANCE_PORTABLE_H

#include "harness/fixture.h"

/* It lasts as long as the fixture, and serves any number of queues and threads. */
struct counter {
	accel_thunk *add;
	accel_thunk *matmul;
	accel_buffer *one;
	accel_buffer *spare;
};

struct counter counter_create(struct fixture *f);

/* Adds 1 to the s64 at the start of value. */
accel_status counter_increment(const struct counter *counter, accel_queue *queue,
			       accel_buffer *value, accel_fence *fence);

/* Submits a kernel that ends on the device as FAILURE, with FAILURE_TEXT in its message. */
accel_status counter_fail(const struct counter *counter, accel_queue *queue, accel_fence *fence);

#define FAILURE ACCEL_INVALID_ARGUMENT
#define FAILURE_TEXT "kernel 'matmul': the result overlaps"

/* Later work on the queue waits until the hold is released. Unlike a gate, it runs no kernel. */
struct hold {
	accel_event *event;
	accel_fence fence;
};

struct hold hold_queue(struct fixture *f, accel_queue *queue);

/* It makes no check, so any thread may call it. */
void hold_release(struct hold hold);

#endif
