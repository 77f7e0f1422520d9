/* SPDX-License-Identifier: MIT */
#include "core/device.h"

/* Detached, since a task may outlast the closing of its device. */
static void *worker_main(void *arg)
{
	accel_device *device = arg;
	struct workers *workers = &device->workers;

	placement_enter(&device->placement);
	device_lock(device);
	while (!list_empty(&workers->tasks) || !workers->stopping) {
		struct task *task = container_of(workers->tasks.next, struct task, link);

		if (list_empty(&workers->tasks)) {
			pthread_cond_wait(&workers->posted, &device->lock);
			continue;
		}
		list_remove(&task->link);
		task->run(task);
		workers->busy--;
		device_wake_sleepers(device);

		/* Frees what the task was the last to hold, which waiting on the lock would not. */
		device_unlock(device);
		device_lock(device);
	}
	device_unlock(device);
	device_drop(device, 1);
	return NULL;
}

static accel_status add_worker(accel_device *device)
{
	accel_status status = thread_spawn_for(device, "accel-host", worker_main);

	device->workers.threads += !status;
	return status;
}

accel_status workers_start(accel_device *device, uint32_t limit)
{
	if (device->workers.threads)
		return ACCEL_OK;
	device->workers.limit = limit;
	return add_worker(device);
}

void workers_post(accel_device *device, struct task *task)
{
	struct workers *workers = &device->workers;

	list_append(&workers->tasks, &task->link);
	/* If there can be no more, the task waits for one of the others. */
	if (++workers->busy > workers->threads && workers->threads < workers->limit)
		add_worker(device);
	pthread_cond_signal(&workers->posted);
}

void workers_stop(accel_device *device)
{
	device->workers.stopping = true;
	pthread_cond_broadcast(&device->workers.posted);
}
