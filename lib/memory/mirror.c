/* SPDX-License-Identifier: MIT */
/* Bringing a range of a buffer's mirror and of its device copy to agree. */
#include "core/queue.h"
#include "memory/transfer.h"
#include "thunk/bind.h"

accel_status accel_submit_sync(accel_queue *queue, accel_slice slice, accel_direction direction,
			       accel_fence *fence)
{
	bool inward = direction == ACCEL_TO_DEVICE;
	accel_status status = queue_check(queue, fence);
	uint64_t words[5] = { [4] = slice.size };
	uint64_t *mirrored = &words[inward ? 0 : 2];
	const struct block *mirror;

	if (status)
		return status;
	if (!inward && direction != ACCEL_TO_HOST)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "a sync's direction is ACCEL_TO_DEVICE or ACCEL_TO_HOST, not %u",
			    direction);
	status = bind_slice((struct scope){ queue->object.device }, &slice, 1, 0);
	if (status)
		return fail(status, "the slice of a sync: %s", error_message());
	if (!accel_buffer_data(slice.buffer))
		return fail(
			ACCEL_FAILED_PRECONDITION,
			"the buffer has no mirror to sync; create it with ACCEL_BUFFER_MIRRORED");
	mirror = slice.buffer->mirror;
	if (!mirror)
		return queue_push(queue, ACCEL_OP_NOTHING, 0, NULL, 0, fence);

	mirrored[0] = mirror->arena->object.id;
	mirrored[1] = mirror->offset + slice.offset;
	bind_words(slice.buffer, slice.offset, queue->bit, &words[inward ? 2 : 0]);
	queue_hold(queue);
	status = queue_push(queue, ACCEL_OP_COPY, 0, words, 5, fence);
	return transfer_pushed(queue, status, direction, slice.size);
}
