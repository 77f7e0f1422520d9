/* SPDX-License-Identifier: MIT */
/* The library's own threads, which take none of the host's signals. */
#ifndef CORE_THREAD_H
#define CORE_THREAD_H

#include <accel/base.h>
#include <pthread.h>

accel_status thread_spawn(pthread_t *thread, const char *name, void *(*fn)(void *), void *arg);

/* A detached one, under the device's lock. It gets the device, and a hold on it to drop. */
accel_status thread_spawn_for(accel_device *device, const char *name, void *(*fn)(void *));

#endif
