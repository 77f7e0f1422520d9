/* SPDX-License-Identifier: MIT */
/* All of a device's memory: its heaps, its limits and its counters. Under the device's lock. */
#ifndef MEMORY_POOLS_H
#define MEMORY_POOLS_H

#include "memory/heap.h"

#define SCOPE_COUNT 4

enum pool {
	POOL_MAPPED,
	POOL_MAPPED_WORKSPACE,
	POOL_PRIVATE,
	POOL_PRIVATE_WORKSPACE,
	POOL_READ_ONLY,
	POOL_SCRATCH,
	POOL_WHOLE,   /* arenas that are not divided, because other processes see them */
	POOL_CONTROL, /* from here on, the library's own */
	POOL_STAGING,
	POOL_COUNT,
};

struct pools {
	uint64_t limit;	       /* on the buffers of the shared and the device scope */
	uint64_t system_limit; /* on all arenas, which is what the process could come to touch */
	uint64_t used[SCOPE_COUNT];
	uint64_t peak;
	uint64_t retiring; /* of `used`, in destroyed buffers that work still uses */
	uint64_t buffer_count;
	struct list dead; /* handles, the oldest first: see handle.c */
	uint64_t dead_count;
	struct heap heaps[POOL_COUNT];
};

/* A limit of 0 is the default, which keeps within the placement's capacity. */
void pools_init(struct pools *pools, uint64_t limit, uint64_t capacity);

/* From now on every arena goes as soon as it is empty. */
void pools_stop(struct pools *pools);

/* Counts a buffer's bytes, unless they would pass a limit. */
accel_status pools_charge(accel_device *device, accel_scope scope, uint64_t size);

static inline uint64_t pools_limited(const struct pools *pools)
{
	return pools->used[ACCEL_SCOPE_SHARED] + pools->used[ACCEL_SCOPE_DEVICE];
}

/* Drops the lock if it has to make an arena. */
accel_status pools_alloc(accel_device *device, enum pool pool, uint64_t size, uint64_t alignment,
			 struct block **block);

/* A block in an arena of its own. It drops the lock too. */
accel_status pools_alloc_whole(accel_device *device, enum dma_use use, uint64_t size,
			       struct block **block);

#endif
