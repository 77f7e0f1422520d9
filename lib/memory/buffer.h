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
};

#endif
