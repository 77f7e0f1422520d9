/* SPDX-License-Identifier: MIT */
/*
 * The threads that run users' functions. Each queue's tasks form a strand and run in order, and
 * each busy strand gets a thread, so that a slow function holds up only its own queue. All of
 * these calls are made under the device's lock.
 */
#ifndef CORE_EXECUTOR_H
#define CORE_EXECUTOR_H

#include "core/list.h"

#include <accel/base.h>
#include <pthread.h>

struct task {
	struct list link;
	void (*run)(struct task *task); /* with no lock held; it may free the task */
};

struct strand {
	struct list link; /* in executor->ready */
	struct list tasks;
	bool busy; /* ready, or on a thread */
};

struct executor {
	pthread_cond_t posted;
	struct list ready;
	size_t threads;
	size_t idle;	 /* of those, with no strand */
	size_t busy;	 /* strands */
	size_t promised; /* reasons for which a task may still come */
	bool stopping;
};

/* Makes sure of a thread until executor_withdraw(), so that posting cannot fail. */
accel_status executor_promise(accel_device *device);
void executor_withdraw(accel_device *device);

void executor_post(accel_queue *queue, struct task *task);

/* No task is waiting or running, but for those of the calling thread's own strand. */
bool executor_quiet(const accel_device *device);

/* From now on threads exit when nothing is promised. */
void executor_stop(accel_device *device);

#endif
