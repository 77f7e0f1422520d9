/* SPDX-License-Identifier: MIT */
/* Memory, locks and text, from the C library. The host's port shares this file. */
#include "firmware/port.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define ALIGNMENT 128

/*
 * calloc leaves large blocks untouched, which an aligned allocation and a memset would not. An
 * empty block gets a byte, or a leak checker would see no pointer into it.
 */
void *port_alloc(size_t size)
{
	char *block = size < PTRDIFF_MAX - ALIGNMENT ? calloc(1, (size ?: 1) + ALIGNMENT) : NULL;
	size_t padding = ALIGNMENT - (uintptr_t)block % ALIGNMENT;

	if (!block)
		return NULL;
	block[padding - 1] = (char)(padding - 1);
	return block + padding;
}

void port_free(void *memory)
{
	char *start = memory;

	if (start)
		free(start - start[-1] - 1);
}

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(struct port_lock), "port_lock");

void port_lock(struct port_lock *lock)
{
	pthread_mutex_lock((pthread_mutex_t *)lock);
}

void port_unlock(struct port_lock *lock)
{
	pthread_mutex_unlock((pthread_mutex_t *)lock);
}

void port_format(char *text, size_t size, const char *format, va_list args)
{
	vsnprintf(text, size, format, args);
}
