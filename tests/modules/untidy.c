/* SPDX-License-Identifier: MIT */
/* A module that leaves things behind, as OpenMP and -ffast-math code does. */
#include <accel/kernel.h>
#include <fenv.h>
#include <pthread.h>
#include <unistd.h>

__attribute__((constructor)) static void change_rounding(void)
{
	fesetround(FE_UPWARD);
}

static void *linger(void *unused)
{
	while (!usleep(200))
		continue;
	return NULL;
}

static accel_status start_thread(const accel_call *call)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, linger, NULL) || pthread_detach(thread);
}

ACCEL_MODULE({ "start_thread", start_thread });
