/* SPDX-License-Identifier: MIT */
/* Copies between two devices. */
#ifndef MEMORY_PEER_H
#define MEMORY_PEER_H

#include "memory/buffer.h"

static inline bool copy_crosses_devices(accel_slice to, accel_slice from)
{
	return buffer_is_live(to.buffer) && buffer_is_live(from.buffer) && !to.buffer->graph &&
	       !from.buffer->graph && to.buffer->device != from.buffer->device;
}

/* accel_submit_copy() for those, on a queue that has been checked. */
accel_status copy_across_devices(accel_queue *queue, accel_slice to, accel_slice from,
				 accel_fence *fence);

#endif
