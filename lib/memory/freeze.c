/* SPDX-License-Identifier: MIT */
/*
 * A device cannot change an arena's rights. So the buffer moves to a second, read-only arena on the
 * same memory, and the first is released.
 */
#include "memory/buffer.h"
#include "memory/loss.h"

/* Under the lock. */
static accel_status move(accel_buffer *buffer, struct arena *to)
{
	struct arena *from = buffer->block->arena;

	if (!usage_is_idle(&buffer->usage, buffer->device))
		return fail(
			ACCEL_FAILED_PRECONDITION,
			"it is in use, by a graph, a DLPack tensor or a queue that is not idle");
	if (loss_count(accel_buffer_slice(buffer)))
		return fail(ACCEL_DATA_LOSS,
			    "some of its bytes were lost in a fault of the device");
	to->heap = from->heap;
	to->first = from->first;
	to->borrowed = false;
	from->heap = NULL;
	from->first = NULL;
	from->borrowed = true;
	buffer->block->arena = to;
	buffer->arena_id = to->object.id;
	buffer->flags |= ACCEL_BUFFER_READ_ONLY;
	object_release_locked(&from->object);
	return ACCEL_OK;
}

accel_status accel_buffer_freeze(accel_buffer *buffer)
{
	accel_status status = buffer_check(buffer);
	struct arena *arena;

	if (status || buffer->flags & ACCEL_BUFFER_READ_ONLY)
		return status;
	if (!buffer_has_own_arena(buffer))
		return fail(ACCEL_FAILED_PRECONDITION, "the buffer shares its arena with others; "
						       "create it with ACCEL_BUFFER_EXPORTABLE");
	status = device_check(buffer->device) ?: arena_borrow(buffer->block->arena, &arena);
	if (!status) {
		device_lock(buffer->device);
		status = move(buffer, arena);
		if (status)
			object_release_locked(&arena->object);
		device_unlock(buffer->device);
	}
	return status ? fail(status, "cannot freeze a buffer: %s", error_message()) : ACCEL_OK;
}
