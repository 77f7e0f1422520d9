/* SPDX-License-Identifier: MIT */
/* An arena: one piece of memory that both sides have mapped. */
#ifndef MEMORY_ARENA_H
#define MEMORY_ARENA_H

#include "core/object.h"

/* So that an arena's index and an offset fit in 64 bits together. */
#define ARENA_SIZE_LIMIT (UINT64_C(1) << (64 - ACCEL_INDEX_BITS))

struct arena {
	struct object object;
	struct dma dma;
	enum dma_use use;
	bool borrowed;	     /* another arena frees dma */
	struct heap *heap;   /* that divides it up, if one does */
	struct block *first; /* while one does */
};

/* It may come out larger than size. End it with object_release(). */
accel_status arena_create(accel_device *device, enum dma_use use, uint64_t size,
			  struct arena **arena);

/* The same on memory that was exported. It is read-only if that is, or if asked. */
accel_status arena_import(accel_device *device, int fd, bool read_only, struct arena **arena);

/* A read-only arena that borrows the memory of another. */
accel_status arena_borrow(const struct arena *lender, struct arena **arena);

#endif
