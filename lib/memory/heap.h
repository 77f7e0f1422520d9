/* SPDX-License-Identifier: MIT */
/*
 * Divides arenas into blocks, in constant time: free blocks are kept in bins by size and merge
 * with their neighbours. All of the bookkeeping is in host memory, out of the device's reach.
 */
#ifndef MEMORY_HEAP_H
#define MEMORY_HEAP_H

#include "memory/arena.h"

#define HEAP_BINS 256

struct block {
	struct arena *arena;
	uint64_t offset;
	uint64_t size;
	struct block *before; /* in the arena, or NULL */
	struct block *after;
	struct list link; /* in a bin, while it is free */
};

struct heap {
	accel_device *device;
	enum dma_use use;
	uint64_t mapped; /* bytes in its arenas */
	struct block
		*spare; /* an empty arena, kept so that a lone buffer can come and go cheaply */
	bool keep_spare;
	uint64_t filled[HEAP_BINS / 64];
	struct list bins[HEAP_BINS];
};

void heap_init(struct heap *heap, accel_device *device, enum dma_use use);

/* Without the device's lock. size is below 2^63. Blocks are aligned to ACCEL_BUFFER_ALIGNMENT. */
accel_status heap_alloc(struct heap *heap, uint64_t size, struct block **block);

/* These two under the lock. After heap_trim(), every arena goes as soon as it is empty. */
void heap_free(struct block *block);
void heap_trim(struct heap *heap);

static inline void *block_data(const struct block *block)
{
	return (char *)block->arena->dma.base + block->offset;
}

#endif
