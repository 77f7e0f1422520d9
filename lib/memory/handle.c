/* SPDX-License-Identifier: MIT */
/* The records behind buffer handles. They are reused, but late, and only ever as buffers. */
#include "memory/buffer.h"

#include <stdlib.h>

/* A record is not reused until this many others have been freed. */
#define QUARANTINE 64

/* Those of devices that have gone, chained by link.next. There is no lock for fork() to catch. */
static struct list *_Atomic legacy;

static void inherit(struct pools *pools)
{
	struct list *link = atomic_exchange(&legacy, NULL);

	while (link) {
		struct list *next = link->next;

		list_insert_after(&pools->dead, link);
		pools->dead_count++;
		link = next;
	}
}

accel_buffer *handle_new(struct pools *pools)
{
	struct list *oldest;

	if (pools->dead_count <= QUARANTINE)
		inherit(pools);
	if (pools->dead_count <= QUARANTINE)
		return aligned_alloc(64, sizeof(accel_buffer) + -sizeof(accel_buffer) % 64);
	oldest = pools->dead.next;
	list_remove(oldest);
	pools->dead_count--;
	return container_of(oldest, accel_buffer, link);
}

void handle_free(struct pools *pools, accel_buffer *buffer)
{
	list_append(&pools->dead, &buffer->link);
	pools->dead_count++;
}

void handles_bequeath(struct pools *pools)
{
	while (!list_empty(&pools->dead)) {
		struct list *link = pools->dead.next;

		list_remove(link);
		link->next = atomic_load(&legacy);
		while (!atomic_compare_exchange_weak(&legacy, &link->next, link))
			continue;
	}
}
