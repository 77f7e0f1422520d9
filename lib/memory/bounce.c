/* SPDX-License-Identifier: MIT */
#include "memory/bounce.h"

#include "core/queue.h"
#include "memory/access.h"
#include "thunk/bind.h"

#include <sys/param.h>

/* Up to this size, copying twice is quicker than waking a thread to copy once. */
#define MAX_SMALL_WRITE (UINT64_C(64) << 10)
#define BOUNCE_SIZE (4 * MAX_SMALL_WRITE)

/*
 * Whether a source may be read now and still in the queue's order: when no work is left that could
 * write it, or could wait for something that does. That leaves only other such writes, to
 * other memory.
 */
static bool can_bounce(accel_queue *queue, const struct host_end *end, uint64_t size,
		       accel_status *status)
{
	accel_device *device = queue->object.device;
	uint64_t submitted = queue_submitted(queue);

	if (queue_progress(queue) == submitted) {
		queue->bounce.filled = 0;
		queue->bounce.low = UINTPTR_MAX;
		queue->bounce.high = 0;
	} else if (queue->bounce.seq != submitted ||
		   (end->low < queue->bounce.high && queue->bounce.low < end->high)) {
		return false;
	}
	if (!queue->bounce.block) {
		device_lock(device);
		*status = pools_alloc(device, POOL_CONTROL, BOUNCE_SIZE, ACCEL_BUFFER_ALIGNMENT,
				      &queue->bounce.block);
		device_unlock(device);
	}
	queue->bounce.seq = submitted;
	return queue->bounce.block && size <= BOUNCE_SIZE - queue->bounce.filled;
}

static void note_destination(accel_queue *queue, accel_slice slice)
{
	uintptr_t data = (uintptr_t)slice_data(&slice);

	if (buffer_has_own_arena(slice.buffer)) {
		/* It may be mapped at another address too. */
		queue->bounce.low = 0;
		queue->bounce.high = UINTPTR_MAX;
	} else if (data) {
		queue->bounce.low = MIN(queue->bounce.low, data);
		queue->bounce.high = MAX(queue->bounce.high, data + slice.size);
	}
}

static accel_status push_bounced(accel_queue *queue, accel_slice slice, const struct host_end *end,
				 accel_fence *fence)
{
	const struct block *block = queue->bounce.block;
	uint64_t words[5] = { block->arena->object.id,
			      block->offset + queue->bounce.filled, [4] = slice.size };
	accel_fence pushed;
	accel_status status;

	end->move(end, (char *)block_data(block) + queue->bounce.filled, 0, slice.size);
	bind_words(slice.buffer, slice.offset, queue->bit, &words[2]);
	note_destination(queue, slice);
	status = queue_push(queue, ACCEL_OP_COPY, 0, words, 5, &pushed);
	if (status)
		return status;
	queue->bounce.filled += block_size(slice.size);
	queue->bounce.seq = pushed.seq == queue->bounce.seq + 1 ? pushed.seq : 0;
	if (fence)
		*fence = pushed;
	return ACCEL_OK;
}

bool bounce_push(accel_queue *queue, accel_slice slice, const struct host_end *end,
		 accel_fence *fence, accel_status *status)
{
	bool bounces;

	if (!slice.size) {
		*status = queue_push(queue, ACCEL_OP_NOTHING, 0, NULL, 0, fence);
		return true;
	}
	/* Pairs with the store below. */
	if (end->direction != ACCEL_TO_DEVICE || slice.size > MAX_SMALL_WRITE ||
	    slice.buffer->flags & ACCEL_BUFFER_READ_ONLY || buffer_dmabuf(slice.buffer) ||
	    atomic_exchange_explicit(&queue->bounce.taken, true, memory_order_acquire))
		return false;
	bounces = can_bounce(queue, end, slice.size, status);
	if (bounces)
		*status = push_bounced(queue, slice, end, fence);
	atomic_store_explicit(&queue->bounce.taken, false, memory_order_release);
	return bounces || *status == ACCEL_INTERRUPTED;
}
