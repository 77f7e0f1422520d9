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
	/* It has an fd, for accel_poll(). */
	ACCEL_QUEUE_POLLABLE = 1 << 1,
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
	uint64_t executed;	/* commands that the device started */
	uint64_t device_sleeps; /* times that the device stopped polling the ring */
	uint64_t doorbells;	/* times that a submit woke it */
	uint64_t host_sleeps;	/* times that a wait stopped spinning and slept */
	uint64_t number;	/* by which messages and traces name it */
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

/*
 * Gets the address of each slice, of the shared or the host scope, in data[]. A failure may leave
 * its text in message, which has room for ACCEL_MESSAGE_SIZE bytes. It runs as a callback of
 * accel_notify() does.
 */
typedef accel_status accel_host_fn(void *context, void *const *data, char *message);

/* A function of the host's, in the order of the device's work. */
typedef struct accel_host_call {
	size_t struct_size;
	accel_host_fn *fn;
	void *context;
	const accel_slice *slices; /* those that it only reads, then those that it writes */
	size_t arg_count;
	size_t result_count;
} accel_host_call;

/* desc may be NULL. */
ACCEL_API accel_status accel_queue_create(accel_device *device, const accel_queue_desc *desc,
					  accel_queue **queue);

/* Never blocks. Submitted work, its callbacks and waits that are already asleep carry on. */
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

/* The rest that take a fence are submissions too, and block and fail as accel_submit() does. */

/* The slices have one size, and may overlap. One of them may belong to another device. */
ACCEL_API accel_status accel_submit_copy(accel_queue *queue, accel_slice to, accel_slice from,
					 accel_fence *fence);

/* Repeats a pattern of 1, 2, 4 or 8 bytes, a whole number of times. */
ACCEL_API accel_status accel_submit_fill(accel_queue *queue, accel_slice to, const void *pattern,
					 size_t pattern_size, accel_fence *fence);

/* Later work waits for the function. It is not called if it is aborted or cancelled first. */
ACCEL_API accel_status accel_submit_host_call(accel_queue *queue, const accel_host_call *call,
					      accel_fence *fence);

/*
 * Later work waits for a fence of any queue, event or device, and is aborted if that fails.
 * Between two queues of one device the host plays no part.
 */
ACCEL_API accel_status accel_submit_wait(accel_queue *queue, accel_fence awaited,
					 accel_fence *fence);

/*
 * An ACCEL_QUEUE_POLLABLE queue's eventfd, or else -1. The queue owns it. It is non-blocking, and
 * reading 8 bytes clears it. It may be readable when nothing has ended.
 */
ACCEL_API int accel_queue_fd(const accel_queue *queue);

/* The fence of the latest submission. Before the first, one that has already succeeded. */
ACCEL_API accel_fence accel_queue_fence(accel_queue *queue);

/* Work submitted from now on runs even if work submitted so far fails. Never blocks. */
ACCEL_API void accel_queue_clear(accel_queue *queue);

/*
 * accel_wait() for the latest submission, and so for all. If that has failed it also clears the
 * queue, which is then ready for the next request either way. A failure is returned once, so this
 * is for a thread that has the queue to itself. Threads that share one wait for their own fences.
 */
ACCEL_API accel_status accel_queue_drain(accel_queue *queue, uint64_t timeout_ns);

/*
 * The longest that a wait for this queue's work spins before it sleeps, in place of the device's
 * spin_ns. It has no effect if that is 0, or was set by the key spin_us.
 */
ACCEL_API void accel_queue_set_spin(accel_queue *queue, uint64_t spin_ns);

ACCEL_API accel_status accel_queue_get_info(accel_queue *queue, accel_queue_info *info);

#endif
