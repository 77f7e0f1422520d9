/* SPDX-License-Identifier: MIT */
/* The bytes that faults have cost. All of it happens under the device's lock. See rewrite.h too. */
#ifndef MEMORY_LOSS_H
#define MEMORY_LOSS_H

#include "core/queue.h"

/* device->lost numbers a byte by its arena's index, and below that by its offset. */
static inline struct range loss_range(uint64_t arena_id, uint64_t offset, uint64_t size)
{
	uint64_t begin = ACCEL_ID_INDEX(arena_id) * ARENA_SIZE_LIMIT + offset;

	return (struct range){ begin, begin + size };
}

/* Of the device's copy, and not of any mirror. */
struct range loss_range_of(accel_slice slice);

/* The device has stopped, and its queues are diverted: loses its memory and unfinished results. */
void loss_mark_fault(accel_device *device);

/* Loses the results of a step that the fault did not find, or the device's copy of a slice. */
void loss_mark_step(const struct step *step);
void loss_mark_slice(accel_slice slice);

/* Nobody cares any more what a block held. */
void loss_forget(accel_device *device, const struct block *block);

/* Stores up to `capacity` of the buffers that have a lost byte, and returns how many there are. */
size_t loss_list(accel_device *device, accel_buffer **buffers, size_t capacity, uint64_t *bytes);

/* Of a slice, and of its part of any mirror. The count is as of the latest rewrites_settle(). */
uint64_t loss_count(accel_slice slice);
bool loss_accept(accel_slice slice);

#endif
