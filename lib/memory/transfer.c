/* SPDX-License-Identifier: MIT */
#include "memory/transfer.h"

#include "common/stream.h"
#include "core/step.h"
#include "memory/access.h"
#include "memory/bounce.h"
#include "thunk/bind.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The nth chunk's worth of a slice. */
static accel_slice piece(accel_slice slice, uint64_t n)
{
	return (accel_slice){ slice.buffer, slice.offset + n * CHUNK_SIZE,
			      earlier(CHUNK_SIZE, slice.size - n * CHUNK_SIZE) };
}

accel_status transfer_on_lane(struct lane *lane, accel_slice slice, const struct host_end *end)
{
	uint64_t count = (slice.size + CHUNK_SIZE - 1) / CHUNK_SIZE;
	/*
	 * On the way out the device works this far ahead of the host, and on the way in behind it.
	 */
	uint64_t lead = end->direction == ACCEL_TO_HOST ? LANE_CHUNKS : 0;
	accel_status status;

	for (uint64_t n = 0; n < lead && n < count; n++) {
		status = lane_await(lane, n);
		if (status)
			return status;
		lane_copy(lane, n, 0, piece(slice, n), end->direction, slice.size);
	}
	for (uint64_t n = 0; n < count; n++) {
		unsigned chunk = n % LANE_CHUNKS;

		status = lane_await(lane, chunk);
		if (status)
			return status;
		end->move(end, lane_chunk(lane, chunk), n * CHUNK_SIZE, piece(slice, n).size);
		if (n + lead < count)
			lane_copy(lane, chunk, 0, piece(slice, n + lead), end->direction,
				  slice.size);
	}
	return ACCEL_OK;
}

static accel_status move_in_place(accel_slice slice, const struct host_end *end)
{
	bool writes = end->direction == ACCEL_TO_DEVICE;
	accel_status status = access_begin(slice.buffer, writes);

	if (status)
		return status;
	end->move(end, slice_data(&slice), 0, slice.size);
	return access_end(slice.buffer, writes, ACCEL_OK);
}

static accel_status move_all(accel_slice slice, const struct host_end *end)
{
	struct lane *lane;

	if (!slice.size)
		return ACCEL_OK;
	if (slice_data(&slice))
		return move_in_place(slice, end);
	return lane_take(slice.buffer->device, &lane)
		       ?: lane_give(lane, transfer_on_lane(lane, slice, end));
}

void transfer_trace(uint64_t began, accel_direction direction, uint64_t size, accel_status status)
{
	if (began)
		trace_end_in_step(began, (struct span){ ACCEL_TRACE_TRANSFER, status, .bytes = size,
							.name = direction });
}

accel_status transfer_run(accel_slice slice, const struct host_end *end)
{
	uint64_t began = trace_begin();
	accel_status status = move_all(slice, end);

	transfer_trace(began, end->direction, slice.size, status);
	return status;
}

accel_status transfer_check(accel_device *device, accel_slice slice, accel_direction direction)
{
	bool inward = direction == ACCEL_TO_DEVICE;
	accel_status status = bind_slice((struct scope){ device }, &slice, 1, 0);

	if (!status && inward && slice.buffer->block->arena->dma.frozen)
		status = fail(ACCEL_PERMISSION_DENIED, "its buffer was imported read-only");
	if (status)
		return fail(status, "the %s of a transfer: %s", inward ? "destination" : "source",
			    error_message());
	return ACCEL_OK;
}

accel_status transfer_pushed(accel_queue *queue, accel_status status, accel_direction direction,
			     uint64_t size)
{
	struct staging *staging = &queue->object.device->staging;

	if (!status)
		atomic_fetch_add_explicit(direction == ACCEL_TO_DEVICE ? &staging->bytes_to_device
								       : &staging->bytes_to_host,
					  size, memory_order_relaxed);
	queue_drop(queue);
	return status;
}

/* If it is the step's own device that was lost, its fence says so whatever this returns. */
accel_status transfer_report(accel_status status, char *message)
{
	if (status)
		snprintf(message, ACCEL_MESSAGE_SIZE, "%.*s", ACCEL_MESSAGE_SIZE - 1,
			 error_message());
	return status == ACCEL_DEVICE_LOST ? ACCEL_ABORTED : status;
}

accel_status transfer_push_copy(accel_queue *queue, accel_slice slice, accel_direction direction,
				const struct block *block, uint64_t offset, uint32_t hints,
				accel_fence *fence)
{
	bool inward = direction == ACCEL_TO_DEVICE;
	uint64_t words[5] = { [4] = slice.size };
	uint64_t *own = &words[inward ? 0 : 2];

	own[0] = block->arena->object.id;
	own[1] = block->offset + offset;
	/* A lane works for a command that keeps the slice in use. */
	bind_words(slice.buffer, slice.offset, queue->is_lane ? 0 : queue->bit,
		   &words[inward ? 2 : 0]);
	return queue_push(queue, ACCEL_OP_COPY, hints, words, 5, fence);
}

struct transfer {
	struct step step;
	accel_slice slice;
	struct host_end end; /* last, as the rest of its struct follows */
};

static accel_status run(struct step *step, uint32_t number, char *message)
{
	const struct transfer *transfer = container_of(step, struct transfer, step);

	return transfer_report(transfer_run(transfer->slice, &transfer->end), message);
}

static accel_status push_step(accel_queue *queue, accel_slice slice, const struct host_end *end,
			      size_t end_size, accel_fence *fence)
{
	accel_device *device = queue->object.device;
	accel_status status = slice_data(&slice) ? ACCEL_OK : lanes_prepare(device);
	struct transfer *transfer =
		status ? NULL : malloc(offsetof(struct transfer, end) + end_size);

	if (!transfer)
		return status ?: fail_no_memory();
	transfer->step =
		(struct step){ run, NULL, device, &transfer->slice, end->direction == ACCEL_TO_HOST,
			       1 };
	transfer->slice = slice;
	memcpy((char *)transfer + offsetof(struct transfer, end), end, end_size);
	usage_mark(&slice.buffer->usage, queue->bit);
	return step_push(queue, &transfer->step, ACCEL_OP_HOST, NULL, NULL, 0, fence);
}

accel_status transfer_submit(accel_queue *queue, accel_slice slice, const struct host_end *end,
			     size_t end_size, accel_fence *fence)
{
	accel_status status =
		queue_check(queue, fence)
			?: transfer_check(queue->object.device, slice, end->direction);

	if (status)
		return status;
	queue_hold(queue);
	if (!bounce_push(queue, slice, end, fence, &status))
		status = push_step(queue, slice, end, end_size, fence);
	return transfer_pushed(queue, status, end->direction, slice.size);
}

static void move_flat(const struct host_end *end, void *bytes, uint64_t offset, uint64_t size)
{
	const struct flat_end *flat = container_of(end, struct flat_end, end);

	/* The C library streams by itself when it is given much at once. */
	if (end->direction == ACCEL_TO_DEVICE)
		memmove(bytes, flat->data + offset, size);
	else if (flat->streaming && size <= CHUNK_SIZE)
		stream_copy(flat->data + offset, bytes, size);
	else
		memmove(flat->data + offset, bytes, size);
}

struct flat_end flat_end(accel_direction direction, void *data, uint64_t size)
{
	struct host_end end = { direction, move_flat, (uintptr_t)data, (uintptr_t)data + size };

	return (struct flat_end){ end, data, size >= STREAM_THRESHOLD };
}

static accel_status submit_flat(accel_queue *queue, accel_slice slice, accel_direction direction,
				void *data, accel_fence *fence)
{
	struct flat_end flat = flat_end(direction, data, slice.size);

	fence_clear(fence);
	if (!data && slice.size)
		return fail(ACCEL_INVALID_ARGUMENT, "the host's memory for a transfer is NULL");
	return transfer_submit(queue, slice, &flat.end, sizeof(flat), fence);
}

accel_status accel_submit_write(accel_queue *queue, accel_slice to, const void *from,
				accel_fence *fence)
{
	return submit_flat(queue, to, ACCEL_TO_DEVICE, (void *)from, fence);
}

accel_status accel_submit_read(accel_queue *queue, void *to, accel_slice from, accel_fence *fence)
{
	return submit_flat(queue, from, ACCEL_TO_HOST, to, fence);
}
