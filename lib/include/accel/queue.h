/* SPDX-License-Identifier: MIT */
/*
 * A queue: work that the device runs in order. Different queues run independently.
 *
 * After a failure the queue aborts all later work, until accel_queue_clear().
 */
#ifndef ACCEL_QUEUE_H
#define ACCEL_QUEUE_H

#include <accel/buffer.h>
#include <accel/fence.h>

enum {
	/* A submit to a full ring answers ACCEL_UNAVAILABLE at once. */
	ACCEL_QUEUE_NONBLOCK = 1 << 0,
};

typedef struct accel_queue_desc {
	size_t struct_size;
	/* Slots in the ring, up to 65536, rounded up to a power of two. Default: 1024. */
	uint32_t depth;
	uint32_t flags; /* ACCEL_QUEUE_* */
	/* The longest that a submit waits for room in the ring. Default: 30 s. */
	uint64_t submit_timeout_ns;
} accel_queue_desc;

typedef struct accel_queue_info {
	size_t struct_size;
	uint32_t depth;
	uint32_t device_asleep; /* 1 if the next submit has to ring the doorbell */
	uint64_t submitted;	/* the latest fence's seq */
	uint64_t ended;		/* the seq up to which work has ended */
	uint64_t executed;	/* commands that the device ran, failed ones included */
	uint64_t device_sleeps; /* times that the device stopped polling the ring */
	uint64_t doorbells;	/* times that a submit woke it */
	uint64_t host_sleeps;	/* times that a wait stopped spinning and slept */
} accel_queue_info;

/* What a call works on: its arguments, then its results. */
typedef struct accel_bindings {
	size_t struct_size;
	/* Each starts at a multiple of its element's size, and holds at least its shape. */
	const accel_slice *slices;
	size_t slice_count;
	/* The value of each ACCEL_DIM(). */
	const int64_t *dims;
	size_t dim_count;
} accel_bindings;

/* desc may be NULL. */
ACCEL_API accel_status accel_queue_create(accel_device *device, const accel_queue_desc *desc,
					  accel_queue **queue);

/* Never blocks. Submitted work still runs, but its fences may no longer be used. */
ACCEL_API void accel_queue_destroy(accel_queue *queue);

/*
 * Submits a call on whole buffers: the arguments, then the results. It takes effect whole or not
 * at all. fence may be NULL. While the device is awake this makes no system call or allocation.
 * On a full ring it waits, and may end as accel_wait() does, or answers ACCEL_UNAVAILABLE.
 */
ACCEL_API accel_status accel_submit(accel_queue *queue, accel_thunk *thunk,
				    accel_buffer *const *buffers, size_t count, accel_fence *fence);

/* The same, on slices and with dimensions. */
ACCEL_API accel_status accel_submit_slices(accel_queue *queue, accel_thunk *thunk,
					   const accel_bindings *bindings, accel_fence *fence);

/* The fence of the latest submission. Before the first, one that has already succeeded. */
ACCEL_API accel_fence accel_queue_fence(accel_queue *queue);

/* Work submitted from now on runs even if work submitted so far fails. Never blocks. */
ACCEL_API void accel_queue_clear(accel_queue *queue);

ACCEL_API accel_status accel_queue_get_info(accel_queue *queue, accel_queue_info *info);

#endif
