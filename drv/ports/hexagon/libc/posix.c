/* SPDX-License-Identifier: MIT */
/* Threads and sleep for kernels, on the port's pool. */
#include "ports/hexagon/hexagon.h"

#include <pthread.h>
#include <unistd.h>

#define EAGAIN 11

struct start {
	struct port_task task; /* first */
	void *(*fn)(void *);
	void *argument;
	pthread_t id;
};

static pthread_t new_id(void)
{
	static pthread_t latest;

	return __atomic_add_fetch(&latest, 1, __ATOMIC_RELAXED);
}

static void run(struct port_task *task)
{
	struct start start = *(struct start *)task;

	port_free(task);
	this_thread()->id = start.id;
	start.fn(start.argument);
	this_thread()->id = 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*fn)(void *),
		   void *argument)
{
	struct start *start = port_alloc(sizeof(*start));

	if (!start)
		return EAGAIN;
	*thread = new_id();
	*start = (struct start){ { run }, fn, argument, *thread };
	if (port_spawn(NULL, &start->task))
		return 0;
	port_free(start);
	return EAGAIN;
}

int pthread_detach(pthread_t thread)
{
	return 0;
}

pthread_t pthread_self(void)
{
	struct thread *thread = this_thread();

	thread->id = thread->id ?: new_id();
	return thread->id;
}

int usleep(useconds_t microseconds)
{
	uint64_t end = sys_clock_ns() + microseconds * UINT64_C(1000);

	for (uint64_t now; (now = sys_clock_ns()) < end;)
		sys_sleep(&(uint32_t){ 0 }, 0, (uint32_t)((end - now + 999) / 1000));
	return 0;
}
