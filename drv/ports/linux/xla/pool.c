/* SPDX-License-Identifier: MIT */
/*
 * The thread pool. Its tasks may outlive the handler that schedules them, which the device's
 * parallel-for cannot offer. Threads start when first wanted, and sleep while there is no task.
 */
#include "ffi.h"

#include <stdlib.h>
#include <string.h>

struct task {
	struct task *next;
	XLA_FFI_Task *fn;
	void *data;
	char target[104]; /* for the crash record: a copy, since the thunk may go first */
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t posted;
	struct task *first;
	struct task **end;
	struct task *spare;
	size_t unfinished;
	uint32_t threads;
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .end = &pool.first };

static void *pool_main(void *arg)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		struct task *task;

		while (!pool.first)
			pthread_cond_wait(&pool.posted, &pool.lock);
		task = pool.first;
		pool.first = task->next;
		if (!pool.first)
			pool.end = &pool.first;
		pthread_mutex_unlock(&pool.lock);

		host->set_running(task->target);
		task->fn(task->data);
		host->set_running(NULL);

		pthread_mutex_lock(&pool.lock);
		pool.unfinished--;
		task->next = pool.spare;
		pool.spare = task;
	}
	return NULL;
}

/* Under the lock. NULL if there is no memory for a task, or no thread to run it. */
static struct task *new_task(uint32_t limit)
{
	struct task *task = pool.spare;
	pthread_t thread;

	if (pool.threads <= pool.unfinished && pool.threads < limit &&
	    !host->thread_start(&thread, "accel-xla", pool_main, NULL)) {
		pthread_detach(thread);
		pool.threads++;
	}
	if (!pool.threads)
		return NULL;
	if (!task)
		return malloc(sizeof(*task));
	pool.spare = task->next;
	return task;
}

XLA_FFI_Error *pool_schedule(XLA_FFI_ThreadPool_Schedule_Args *args)
{
	const struct context *context = context_of(args->ctx);
	struct task *task;

	pthread_mutex_lock(&pool.lock);
	task = new_task(context->thunk->threads);
	if (task) {
		*task = (struct task){ .fn = args->task, .data = args->data };
		memcpy(task->target, context->target,
		       strnlen(context->target, sizeof(task->target) - 1));
		*pool.end = task;
		pool.end = &task->next;
		pool.unfinished++;
	}
	pthread_mutex_unlock(&pool.lock);
	if (!task)
		return error_new(ACCEL_RESOURCE_EXHAUSTED, "the device cannot start a task");
	pthread_cond_signal(&pool.posted);
	return NULL;
}

XLA_FFI_Error *pool_num_threads(XLA_FFI_ThreadPool_NumThreads_Args *args)
{
	*args->num_threads = context_of(args->ctx)->thunk->threads;
	return NULL;
}
