/* SPDX-License-Identifier: MIT */
#include "core/queue.h"

/* A thread that finds this many others with nothing to do exits. */
#define MAX_IDLE 4

static __thread const accel_device *served;

static accel_status add_thread(accel_device *device);

/* One thread at a time: it adds the next if strands are still waiting when it takes its own. */
static void staff(accel_device *device)
{
	struct executor *executor = &device->executor;

	if (list_empty(&executor->ready))
		return;
	/* If there can be no more, the strand waits for one of the others. */
	if (!executor->idle && executor->threads < ACCEL_MAX_QUEUES)
		add_thread(device);
	pthread_cond_signal(&executor->posted);
}

/* Called and returns with the lock held. */
static void run_strand(accel_device *device)
{
	struct executor *executor = &device->executor;
	accel_queue *queue = container_of(executor->ready.next, accel_queue, strand.link);

	list_remove(&queue->strand.link);
	executor->idle--;
	staff(device);
	while (!list_empty(&queue->strand.tasks)) {
		struct task *task = container_of(queue->strand.tasks.next, struct task, link);

		list_remove(&task->link);
		device_unlock(device);
		task->run(task);
		device_lock(device);
	}
	queue->strand.busy = false;
	executor->busy--;
	executor->idle++;
	queue_drop_locked(queue);
	device_wake_sleepers(device);

	/* Frees the queue if that was its last hold, which waiting on the lock would not. */
	device_unlock(device);
	device_lock(device);
}

/* Detached, since it may be the one that closes the device. */
static void *executor_main(void *arg)
{
	accel_device *device = arg;
	struct executor *executor = &device->executor;

	served = device;
	placement_enter(&device->placement);
	device_lock(device);
	for (;;) {
		if (!list_empty(&executor->ready))
			run_strand(device);
		else if (executor->idle > MAX_IDLE || (executor->stopping && !executor->promised))
			break;
		else
			pthread_cond_wait(&executor->posted, &device->lock);
	}
	executor->threads--;
	executor->idle--;
	device_unlock(device);
	device_drop(device, 1);
	return NULL;
}

static accel_status add_thread(accel_device *device)
{
	accel_status status = thread_spawn_for(device, "accel-callback", executor_main);

	device->executor.threads += !status;
	device->executor.idle += !status;
	return status;
}

accel_status executor_promise(accel_device *device)
{
	accel_status status = device->executor.threads ? ACCEL_OK : add_thread(device);

	device->executor.promised += !status;
	return status;
}

void executor_withdraw(accel_device *device)
{
	if (!--device->executor.promised && device->executor.stopping)
		pthread_cond_broadcast(&device->executor.posted);
}

void executor_post(accel_queue *queue, struct task *task)
{
	accel_device *device = queue->object.device;
	struct executor *executor = &device->executor;

	list_append(&queue->strand.tasks, &task->link);
	if (queue->strand.busy)
		return;
	queue->strand.busy = true;
	queue_hold(queue);
	list_append(&executor->ready, &queue->strand.link);
	executor->busy++;
	staff(device);
}

bool executor_quiet(const accel_device *device)
{
	return device->executor.busy == (served == device);
}

void executor_stop(accel_device *device)
{
	device->executor.stopping = true;
	pthread_cond_broadcast(&device->executor.posted);
}
