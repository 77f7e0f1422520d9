/* SPDX-License-Identifier: MIT */
/* Bringing a range of a buffer's mirror and of its device copy to agree. */
#include "core/queue.h"
#include "memory/transfer.h"
#include "thunk/bind.h"

accel_status accel_submit_sync(accel_queue *queue, accel_slice slice, accel_direction direction,
			       accel_fence *fence)
{
	accel_status status = queue_check(queue, fence);
	const struct block *mirror;

	if (status)
		return status;
	if (direction != ACCEL_TO_DEVICE && direction != ACCEL_TO_HOST)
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

	queue_hold(queue);
	status = transfer_push_copy(queue, slice, direction, mirror, slice.offset, 0, fence);
	return transfer_pushed(queue, status, direction, slice.size);
}
