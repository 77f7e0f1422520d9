/* SPDX-License-Identifier: MIT */
#include "core/device.h"
#include "transport/interpreter.h"

#include <signal.h>
#include <stdlib.h>

struct start {
	void *(*fn)(void *);
	void *arg;
};

static void *thread_main(void *arg)
{
	struct start start = *(struct start *)arg;

	free(arg);
	interpreter_keep_out();
	return start.fn(start.arg);
}

accel_status thread_spawn(pthread_t *thread, const char *name, void *(*fn)(void *), void *arg)
{
	struct start *start = malloc(sizeof(*start));
	sigset_t all;
	sigset_t previous;
	int error;

	if (!start)
		return fail_no_memory();
	*start = (struct start){ fn, arg };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	error = pthread_create(thread, NULL, thread_main, start);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	if (error) {
		free(start);
		return fail_errno(error, "cannot start a thread");
	}
	pthread_setname_np(*thread, name);
	return ACCEL_OK;
}

accel_status thread_spawn_for(accel_device *device, const char *name, void *(*fn)(void *))
{
	pthread_t thread;
	accel_status status = thread_spawn(&thread, name, fn, device);

	if (status)
		return status;
	pthread_detach(thread);
	device_hold(device);
	return ACCEL_OK;
}
