/* SPDX-License-Identifier: MIT */
/* What a device and its buffers tell of the faults that they have been through. */
#include "core/desc.h"
#include "memory/loss.h"
#include "memory/rewrite.h"
#include "thunk/bind.h"

#include <string.h>

accel_status accel_device_get_health(accel_device *device, accel_health *health)
{
	accel_health known = { sizeof(known) };

	if (!device || device_inherited(device))
		return device_refuse(device);
	device_lock(device);
	known.state = device->recovery.state;
	known.refused_thunks = device->recovery.refused_thunks;
	known.faults = device->recovery.faults;
	known.restarts = device->recovery.restarts;
	known.lost_buffers = loss_list(device, NULL, 0, &known.lost_bytes);
	known.fault_ns = device->recovery.fault_ns;
	memcpy(known.cause, device->cause, sizeof(known.cause));
	device_unlock(device);
	return desc_write(health, &known, sizeof(known), "accel_health");
}

accel_status accel_device_get_lost(accel_device *device, accel_buffer **buffers, size_t capacity,
				   size_t *count)
{
	uint64_t bytes;

	if (!count)
		return fail_null("count");
	*count = 0;
	if (!buffers && capacity)
		return fail_null("buffers");
	if (!device || device_inherited(device))
		return device_refuse(device);
	device_lock(device);
	*count = loss_list(device, buffers, capacity, &bytes);
	device_unlock(device);
	return ACCEL_OK;
}

static accel_status check_bounds(accel_slice slice)
{
	return buffer_check(slice.buffer)
		       ?: bind_slice((struct scope){ slice.buffer->device }, &slice, 1, 0);
}

accel_status accel_slice_check(accel_slice slice)
{
	accel_status status = check_bounds(slice);
	uint64_t lost;

	if (status)
		return status;
	device_lock(slice.buffer->device);
	rewrites_settle(slice.buffer->device);
	lost = loss_count(slice);
	device_unlock(slice.buffer->device);
	if (lost)
		return fail(ACCEL_DATA_LOSS,
			    "%llu of its bytes were lost in a fault of device '%s'",
			    (unsigned long long)lost, slice.buffer->device->name.text);
	return ACCEL_OK;
}

accel_status accel_slice_accept(accel_slice slice)
{
	accel_status status = check_bounds(slice);

	if (status)
		return status;
	device_lock(slice.buffer->device);
	status = loss_accept(slice) ? ACCEL_OK : fail_no_memory();
	device_unlock(slice.buffer->device);
	return status;
}
