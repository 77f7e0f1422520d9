/* SPDX-License-Identifier: MIT */
/* As much of <pthread.h> as a deferred call needs. Every thread is detached. */
#ifndef HEXAGON_PTHREAD_H
#define HEXAGON_PTHREAD_H

#include <stddef.h>

typedef unsigned long pthread_t;
typedef struct pthread_attr pthread_attr_t;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*fn)(void *),
		   void *argument);
int pthread_detach(pthread_t thread);
pthread_t pthread_self(void);

#endif
