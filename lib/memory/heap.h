/* SPDX-License-Identifier: MIT */
/*
 * Divides arenas into blocks, in constant time: free blocks are kept in bins by size and merge
 * with their neighbours. All of the bookkeeping is in host memory, out of the device's reach.
 *
 * Every call is made under the device's lock.
 */
#ifndef MEMORY_HEAP_H
#define MEMORY_HEAP_H

#include "memory/arena.h"

#include <accel/buffer.h>

#define HEAP_BINS 256

struct block {
	struct arena *arena;
	uint64_t offset;
	uint64_t size;
	struct block *before; /* in the arena, or NULL */
	struct block *after;
	struct list link;    /* in a bin, while it is free */
	accel_buffer *owner; /* or NULL */
};

/* What becomes of an arena with nothing in it. */
enum heap_keep {
	KEEP_NONE,
	KEEP_SPARE, /* one small one stays, so that a lone buffer can come and go cheaply */
	KEEP_ALL,
};

struct heap {
	enum dma_use use;
	enum heap_keep keep;
	uint64_t mapped; /* bytes in its arenas */
	uint64_t arena_count;
	bool overgrew; /* an arena has just gone back because it was too large to be a spare */
	struct block *spare;
	struct block *record; /* left over from a merge, for the next split */
	uint64_t filled[HEAP_BINS / 64];
	struct list bins[HEAP_BINS];
};

void heap_init(struct heap *heap, enum dma_use use, enum heap_keep keep);

/* NULL if no arena has room. size is below 2^63, and alignment a power of two up to an arena's. */
struct block *heap_take(struct heap *heap, uint64_t size, uint64_t alignment);

/* How large the next arena should be, to hold size. */
uint64_t heap_growth(const struct heap *heap, uint64_t size);

/* Takes an arena over and returns its first `size` bytes, or releases it and returns NULL. */
struct block *heap_add(struct heap *heap, struct arena *arena, uint64_t size);

void heap_free(struct block *block);

/* Releases the arenas that are empty. */
void heap_trim(struct heap *heap);

/* What a block for that many bytes takes. */
static inline uint64_t block_size(uint64_t size)
{
	return size ? size + -size % ACCEL_BUFFER_ALIGNMENT : ACCEL_BUFFER_ALIGNMENT;
}

static inline void *block_data(const struct block *block)
{
	return block->arena->dma.base ? (char *)block->arena->dma.base + block->offset : NULL;
}

#endif
