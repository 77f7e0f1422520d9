/* SPDX-License-Identifier: MIT */
/* The library's own CPU access to a buffer that may be a dma-buf. */
#ifndef MEMORY_ACCESS_H
#define MEMORY_ACCESS_H

#include "memory/buffer.h"

/* Its dma-buf, if it was imported from one or has been exported as one, or 0. */
static inline int buffer_dmabuf(const accel_buffer *buffer)
{
	return accel_read_once(&buffer->block->arena->dma.dmabuf);
}

/* Waits for other drivers' work, for as long as for an answer from the device. */
accel_status access_begin(const accel_buffer *buffer, bool writes);

/* After access_begin() has succeeded. Returns status, that of the access, unless it fails. */
accel_status access_end(const accel_buffer *buffer, bool writes, accel_status status);

#endif
