/* SPDX-License-Identifier: MIT */
#include "memory/array.h"

#include "core/queue.h"
#include "memory/layout.h"
#include "memory/transfer.h"
#include "thunk/shape.h"

#include <inttypes.h>

struct array_end {
	struct host_end end;
	bool large;
	struct host_array array;
};

static void move(const struct host_end *end, void *bytes, uint64_t offset, uint64_t size)
{
	const struct array_end *self = container_of(end, struct array_end, end);
	unsigned int flags;

	/* A staging chunk is read at once, so it should stay in the cache. */
	if (end->direction == ACCEL_TO_DEVICE)
		flags = size >= STREAM_THRESHOLD ? BOX_STREAM : 0;
	else
		flags = REORDER_UNPACK | (self->large ? BOX_STREAM : 0);
	reorder_range(&self->array.reorder, bytes, self->array.data, offset, size, flags);
}

static void start_end(struct array_end *self, accel_slice slice, accel_direction direction)
{
	self->end = (struct host_end){ direction, move, self->array.start, self->array.end };
	self->large = slice.size >= STREAM_THRESHOLD;
}

static accel_status check_apart(accel_slice slice, const struct host_array *array)
{
	uintptr_t start = (uintptr_t)slice_data(&slice);

	if (start && slice.size && start < array->end && array->start < start + slice.size)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "the host's memory for a transfer overlaps the slice");
	return ACCEL_OK;
}

accel_status array_submit(accel_queue *queue, accel_slice slice, accel_direction direction,
			  const struct host_array *array, accel_fence *fence)
{
	accel_status status = queue_check(queue, fence)
				      ?: transfer_check(queue->object.device, slice, direction)
				      ?: check_apart(slice, array);
	struct array_end self;

	if (status)
		return status;
	self.array = *array;
	start_end(&self, slice, direction);
	return transfer_submit(queue, slice, &self.end, sizeof(self), fence);
}

static accel_status describe(struct host_array *array, void *host, const accel_shape *shape,
			     const accel_layout *layout, uint64_t slice_size)
{
	struct reorder *r = &array->reorder;

	if (!shape)
		return fail(ACCEL_INVALID_ARGUMENT, "the shape for a transfer is NULL");

	accel_status status =
		layout_place(&r->packed, shape, layout) ?: layout_place(&r->other, shape, NULL);

	if (status)
		return status;
	if (r->packed.size != slice_size)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "%s takes %" PRIu64 " bytes, but the slice has %" PRIu64,
			    LAYOUT_TEXT(shape, layout), r->packed.size, slice_size);
	if (!host && slice_size)
		return fail(ACCEL_INVALID_ARGUMENT, "the host's memory for a transfer is NULL");
	r->flags = 0;
	array->data = host;
	array->start = (uintptr_t)host;
	array->end = array->start + r->other.size;
	return ACCEL_OK;
}

accel_status array_transfer_run(accel_slice slice, const accel_layout *layout,
				accel_direction direction, void *host, const accel_shape *shape)
{
	struct array_end self;
	accel_status status = describe(&self.array, host, shape, layout, slice.size)
				      ?: check_apart(slice, &self.array);

	if (status)
		return status;
	start_end(&self, slice, direction);
	return transfer_run(slice, &self.end);
}

accel_status accel_submit_write_array(accel_queue *queue, const accel_shape *shape, accel_slice to,
				      const accel_layout *to_layout, const void *from,
				      accel_fence *fence)
{
	struct host_array array;

	fence_clear(fence);
	return describe(&array, (void *)from, shape, to_layout, to.size)
		       ?: array_submit(queue, to, ACCEL_TO_DEVICE, &array, fence);
}

accel_status accel_submit_read_array(accel_queue *queue, const accel_shape *shape, void *to,
				     accel_slice from, const accel_layout *from_layout,
				     accel_fence *fence)
{
	struct host_array array;

	fence_clear(fence);
	return describe(&array, to, shape, from_layout, from.size)
		       ?: array_submit(queue, from, ACCEL_TO_HOST, &array, fence);
}
