/* SPDX-License-Identifier: MIT */
/*
 * Moving data between a buffer of any scope and ordinary memory or a file, in a queue's order.
 *
 * The caller's memory belongs to a transfer until its fence has ended, however it ends. These are
 * submissions, and block and fail as accel_submit() does.
 */
#ifndef ACCEL_TRANSFER_H
#define ACCEL_TRANSFER_H

#include <accel/queue.h>

typedef uint32_t accel_direction;

enum {
	ACCEL_TO_DEVICE = 1,
	ACCEL_TO_HOST = 2,
};

/* Gets the bytes that have arrived. Anything but ACCEL_OK ends the load with that status. */
typedef accel_status accel_progress_fn(void *context, uint64_t done, uint64_t total);

enum {
	/* Always read through the page cache, and so leave the file there. */
	ACCEL_LOAD_BUFFERED = 1 << 0,
};

typedef struct accel_load_desc {
	size_t struct_size;
	int fd; /* it may be closed after the call; its position is neither used nor moved */
	uint32_t flags; /* ACCEL_LOAD_* */
	uint64_t offset;
	accel_progress_fn *progress; /* may be NULL; runs as a callback of accel_notify() does */
	void *context;
} accel_load_desc;

/* These move all of the slice, and no other byte. */
ACCEL_API accel_status accel_submit_write(accel_queue *queue, accel_slice to, const void *from,
					  accel_fence *fence);
ACCEL_API accel_status accel_submit_read(accel_queue *queue, void *to, accel_slice from,
					 accel_fence *fence);

/* Fails with ACCEL_OUT_OF_RANGE if the file ends before the slice is full. */
ACCEL_API accel_status accel_submit_load(accel_queue *queue, accel_slice to,
					 const accel_load_desc *from, accel_fence *fence);

/*
 * Copies a range of a mirrored buffer from its mirror to the device, or back. For a buffer that
 * the host maps there is nothing to copy, so portable code may sync whatever has data.
 */
ACCEL_API accel_status accel_submit_sync(accel_queue *queue, accel_slice slice,
					 accel_direction direction, accel_fence *fence);

#endif
