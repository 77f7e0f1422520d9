/* SPDX-License-Identifier: MIT */
/* A buffer. buffer.c has its life, handle.c its record, and share.c export and import. */
#ifndef MEMORY_BUFFER_H
#define MEMORY_BUFFER_H

#include "core/device.h"

#include <accel/buffer.h>

/* What a submit reads comes first, so that it shares a cache line. */
struct accel_buffer {
	uintptr_t seal; /* buffer_seal(), until it is destroyed */
	accel_device *device;
	uint64_t arena_id;
	uint64_t offset;
	uint64_t size;
	accel_scope scope;
	uint32_t flags;
	struct usage usage;
	struct block *block;
	struct block *mirror; /* if it is not `block` itself */
	struct list link;     /* in a queue's `freed`, or among the dead */

	/* Set in a graph's parameter, which has no device, and its index for an arena_id. */
	const accel_graph *graph;
};

static inline uintptr_t buffer_seal(const accel_buffer *buffer)
{
	return ~(uintptr_t)buffer;
}

/* False for NULL, for one that was destroyed, and for other readable memory. */
static inline bool buffer_is_live(const accel_buffer *buffer)
{
	return buffer && buffer->seal == buffer_seal(buffer);
}

/* Fails unless it is live, is no graph's parameter, and belongs to this process. */
accel_status buffer_check(const accel_buffer *buffer);

/* The device's copy of the slice, if the host maps it, whatever the scope; or NULL. */
static inline char *slice_data(const accel_slice *slice)
{
	char *data = block_data(slice->buffer->block);

	return data ? data + slice->offset : NULL;
}

static inline bool buffer_is_mapped(const accel_buffer *buffer)
{
	return buffer->scope == ACCEL_SCOPE_SHARED || buffer->scope == ACCEL_SCOPE_HOST;
}

/* It was imported, or can be exported. */
static inline bool buffer_has_own_arena(const accel_buffer *buffer)
{
	return buffer->block->arena->heap == &buffer->device->pools.heaps[POOL_WHOLE];
}

/* Keep it in memory although it is destroyed. Both take the device's lock. */
void buffer_hold(accel_buffer *buffer);
void buffer_unhold(accel_buffer *buffer);

/* Drops a hold under the lock. */
void buffer_drop(accel_buffer *buffer);

/* Fills *known from desc, with the size and the alignment worked out, unless it is invalid. */
accel_status buffer_read_desc(accel_device *device, const accel_buffer_desc *desc,
			      accel_buffer_desc *known);

/* Under the lock: a buffer on a block that has been charged for. It takes both over. */
accel_status buffer_make(accel_device *device, const accel_buffer_desc *desc, struct block *block,
			 accel_buffer **buffer);

/* Under the lock too. A record is never freed, so that a stale handle can be recognised. */
accel_buffer *handle_new(struct pools *pools);
void handle_free(struct pools *pools, accel_buffer *buffer);

/* Leaves a device's records to the next that needs any. */
void handles_bequeath(struct pools *pools);

#endif
