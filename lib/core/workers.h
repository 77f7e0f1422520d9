/* SPDX-License-Identifier: MIT */
/*
 * The pool of threads that computes on the host, beside the device. Unlike the executor's, its
 * tasks have no order among them, and its threads are no more than the CPUs. All of these calls
 * are made under the device's lock.
 */
#ifndef CORE_WORKERS_H
#define CORE_WORKERS_H

#include "core/executor.h"

struct workers {
	pthread_cond_t posted;
	struct list tasks;
	uint32_t limit; /* 0 until it is started */
	uint32_t threads;
	uint32_t busy; /* tasks that are waiting or running */
	bool stopping;
};

/* Makes sure of one thread, so that posting cannot fail. Others are added as they are needed. */
accel_status workers_start(accel_device *device, uint32_t limit);

/* Its run() is called, and returns, with the lock held. */
void workers_post(accel_device *device, struct task *task);

/* From now on threads exit when they have no task. */
void workers_stop(accel_device *device);

#endif
