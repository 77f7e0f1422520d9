/* SPDX-License-Identifier: MIT */
/* The one path between a buffer and the host's own memory, whatever form the data has there. */
#ifndef MEMORY_TRANSFER_H
#define MEMORY_TRANSFER_H

#include "memory/buffer.h"

#include <accel/transfer.h>

/* The host's end of a transfer. The other end is a slice, seen as plain bytes. */
struct host_end {
	accel_direction direction;
	/*
	 * Produces, or for ACCEL_TO_HOST consumes, the slice's bytes [offset, offset + size), which
	 * are at `bytes`: a staging chunk, or the buffer itself if the host reaches it. Ranges come
	 * in order, and start at multiples of 64 KiB.
	 */
	void (*move)(const struct host_end *end, void *bytes, uint64_t offset, uint64_t size);
	uintptr_t low; /* its memory lies within [low, high); only transfer_submit() asks */
	uintptr_t high;
};

/* Fails unless the slice is one of this device's that a transfer may use so. */
accel_status transfer_check(accel_device *device, accel_slice slice, accel_direction direction);

/*
 * Counts one unless its push failed, and returns status. It drops the hold that the caller took
 * first, as a queue may be destroyed while a push waits for room.
 */
accel_status transfer_pushed(accel_queue *queue, accel_status status, accel_direction direction,
			     uint64_t size);

/* Records one that a step did, unless began is 0. A direction of 0 is a load. */
void transfer_trace(uint64_t began, accel_direction direction, uint64_t size, accel_status status);

/* What a step returns for a transfer's status, with this thread's message. */
accel_status transfer_report(accel_status status, char *message);

/*
 * Submits a transfer, after checking the queue and the slice. `end` is the first member of a block
 * from malloc(), which this takes over even if it fails.
 */
accel_status transfer_submit(accel_queue *queue, accel_slice slice, struct host_end *end,
			     accel_fence *fence);

/*
 * Does one now, on a thread of the library's, for a command that keeps the slice in use. The
 * device's part runs on a queue of its own, beside its other work. Any thread may be in it.
 */
accel_status transfer_run(accel_slice slice, const struct host_end *end);

/*
 * The same for a slice that the host does not reach, on a lane that the caller has. Its last copies
 * to the device may still be under way.
 */
accel_status transfer_on_lane(struct lane *lane, accel_slice slice, const struct host_end *end);

/* Plain bytes at the host's end. */
struct flat_end {
	struct host_end end;
	char *data;
	bool streaming;
};

struct flat_end flat_end(accel_direction direction, void *data, uint64_t size);

#endif
