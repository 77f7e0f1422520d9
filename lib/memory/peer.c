/* SPDX-License-Identifier: MIT */
#include "memory/peer.h"

#include "core/step.h"
#include "memory/access.h"
#include "memory/loss.h"
#include "memory/rewrite.h"
#include "memory/transfer.h"
#include "thunk/bind.h"

#include <stdlib.h>
#include <string.h>

struct peer_copy {
	struct step step;
	accel_slice to;
	accel_slice from;
	accel_buffer *foreign; /* held, since the queue's order means nothing to its device */
};

/* Hands each chunk that leaves one device to a lane of the other. */
struct relay {
	struct host_end end;
	struct lane *lane;
	accel_slice to;
	accel_status *status;
};

static void relay_chunk(const struct host_end *end, void *bytes, uint64_t offset, uint64_t size)
{
	const struct relay *relay = container_of(end, struct relay, end);
	accel_slice piece = { relay->to.buffer, relay->to.offset + offset, size };
	unsigned chunk = offset / CHUNK_SIZE % LANE_CHUNKS;

	if (!*relay->status)
		*relay->status = lane_await(relay->lane, chunk);
	if (*relay->status)
		return;
	memcpy(lane_chunk(relay->lane, chunk), bytes, size);
	lane_copy(relay->lane, chunk, 0, piece, ACCEL_TO_DEVICE, relay->to.size);
}

static accel_status run_relay(accel_slice to, accel_slice from)
{
	accel_device *devices[2] = { to.buffer->device, from.buffer->device };
	/* By address, or copies in both directions could each hold what the other waits for. */
	bool first = (uintptr_t)devices[0] > (uintptr_t)devices[1];
	accel_status relayed = ACCEL_OK;
	struct lane *lanes[2];
	accel_status status = lane_take(devices[first], &lanes[first]);

	if (status)
		return status;
	status = lane_take(devices[!first], &lanes[!first]);
	if (!status) {
		struct relay relay = { { ACCEL_TO_HOST, relay_chunk }, lanes[0], to, &relayed };

		status = transfer_on_lane(lanes[1], from, &relay.end);
		status = lane_give(lanes[!first], status ?: relayed);
	}
	return lane_give(lanes[first], status);
}

/* `mapped` stands for the host's memory in a transfer to or from `other`. */
static accel_status copy_through(accel_slice mapped, accel_slice other, accel_direction direction)
{
	struct flat_end flat = flat_end(direction, slice_data(&mapped), mapped.size);
	bool writes = direction == ACCEL_TO_HOST;

	return access_begin(mapped.buffer, writes)
		       ?: access_end(mapped.buffer, writes, transfer_run(other, &flat.end));
}

static accel_status copy_now(accel_slice to, accel_slice from)
{
	uint64_t began = trace_begin();
	accel_status status;

	if (slice_data(&from))
		return copy_through(from, to, ACCEL_TO_DEVICE);
	if (slice_data(&to))
		return copy_through(to, from, ACCEL_TO_HOST);
	status = run_relay(to, from);
	transfer_trace(began, ACCEL_TO_DEVICE, to.size, status);
	return status;
}

static void finish(struct step *step)
{
	struct peer_copy *copy = container_of(step, struct peer_copy, step);

	if (copy->foreign)
		buffer_unhold(copy->foreign);
	copy->foreign = NULL;
}

static accel_status check_source(accel_slice from)
{
	accel_device *other = from.buffer->device;
	bool lost;

	device_lock(other);
	rewrites_settle(other);
	lost = ranges_meet(&other->lost, loss_range_of(from));
	device_unlock(other);
	if (lost)
		return fail(ACCEL_DATA_LOSS,
			    "the source of a copy was lost in a fault of device '%s'",
			    other->name.text);
	return ACCEL_OK;
}

/* The source may be lost between the first check and the copy. */
static accel_status copy_in(const struct peer_copy *copy)
{
	accel_status status = check_source(copy->from) ?: copy_now(copy->to, copy->from);

	return status ?: check_source(copy->from);
}

static accel_status copy_out(const struct peer_copy *copy)
{
	accel_device *other = copy->to.buffer->device;
	accel_status status;
	uint64_t faults;
	bool abandoned;

	device_lock(other);
	faults = other->recovery.faults;
	device_unlock(other);
	status = copy_now(copy->to, copy->from);

	device_lock(copy->step.device);
	abandoned = copy->step.queue->progress.withheld;
	device_unlock(copy->step.device);

	device_lock(other);
	if (abandoned || status == ACCEL_DEVICE_LOST)
		loss_mark_slice(copy->to);
	else if (!status && faults == other->recovery.faults)
		ranges_remove(&other->lost, loss_range_of(copy->to));
	device_unlock(other);
	return status;
}

/* The other device knows nothing of the command, so its lost bytes are seen to here. */
static accel_status run(struct step *step, uint32_t number, char *message)
{
	const struct peer_copy *copy = container_of(step, struct peer_copy, step);
	accel_status status = copy->foreign == copy->from.buffer ? copy_in(copy) : copy_out(copy);

	status = transfer_report(status, message);
	/* Now, so that whoever sees the fence end can have the memory. */
	finish(step);
	return status;
}

static accel_status prepare(accel_slice slice, accel_direction direction)
{
	accel_device *device = slice.buffer->device;
	accel_status status = device_check(device) ?: transfer_check(device, slice, direction);

	return status || slice_data(&slice) ? status : lanes_prepare(device);
}

accel_status copy_across_devices(accel_queue *queue, accel_slice to, accel_slice from,
				 accel_fence *fence)
{
	accel_device *device = queue->object.device;
	bool inward = to.buffer->device == device;
	struct peer_copy *copy;
	accel_status status;

	if (!inward && from.buffer->device != device)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "neither buffer of the copy belongs to the queue's device");
	if (bind_writable(to.buffer))
		return fail(ACCEL_PERMISSION_DENIED, "the destination of a copy: %s",
			    error_message());
	status = bind_same_size(to, from) ?: prepare(from, ACCEL_TO_HOST);
	status = status ?: prepare(to, ACCEL_TO_DEVICE);
	if (status)
		return status;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return fail_no_memory();
	*copy = (struct peer_copy){
		{ run, finish, device, inward ? &copy->to : &copy->from, !inward, 1 },
		to,
		from,
		inward ? from.buffer : to.buffer,
	};
	buffer_hold(copy->foreign);
	usage_mark(inward ? &to.buffer->usage : &from.buffer->usage, queue->bit);
	return step_push(queue, &copy->step, ACCEL_OP_HOST, NULL, NULL, 0, fence);
}
