/* SPDX-License-Identifier: MIT */
#ifndef MEMORY_BUFFER_H
#define MEMORY_BUFFER_H

#include "core/device.h"

#include <accel/buffer.h>

/* What a submit reads comes first, so that it shares a cache line. */
struct accel_buffer {
	accel_device *device;
	uint64_t arena_id;
	uint64_t offset;
	uint64_t size;
	struct usage usage;
	struct block *block;

	/* Set in a graph's parameter, which has no device, and its index for an arena_id. */
	const accel_graph *graph;
};

/* Drops a graph's hold, under the device's lock. */
void buffer_drop(accel_buffer *buffer);

#endif
