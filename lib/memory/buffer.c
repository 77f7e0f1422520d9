/* SPDX-License-Identifier: MIT */
#include "memory/buffer.h"

#include "core/desc.h"
#include "transport/memfd.h"

#include <stdlib.h>

static accel_status charge(accel_device *device, uint64_t size)
{
	uint64_t used;
	bool fits;

	device_lock(device);
	used = device->memory_used;
	fits = size <= device->memory_limit - used;
	if (fits)
		device->memory_used += size;
	device_unlock(device);
	if (!fits)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "%llu are in use, and the limit leaves %llu",
			    (unsigned long long)used,
			    (unsigned long long)(device->memory_limit - used));
	return ACCEL_OK;
}

static accel_status place(accel_buffer *buffer)
{
	accel_device *device = buffer->device;
	accel_status status = charge(device, buffer->size);

	if (status)
		return status;
	status = heap_alloc(&device->buffer_heap, buffer->size, &buffer->block);
	if (status) {
		device_lock(device);
		device->memory_used -= buffer->size;
		device_unlock(device);
		return status;
	}
	buffer->arena_id = buffer->block->arena->object.id;
	buffer->offset = buffer->block->offset;
	return ACCEL_OK;
}

accel_status accel_buffer_create(accel_device *device, const accel_buffer_desc *desc,
				 accel_buffer **buffer)
{
	accel_buffer_desc known;
	accel_buffer *made;
	accel_status status;

	if (!buffer)
		return fail_null("buffer");
	*buffer = NULL;
	if (!desc)
		return fail_null("desc");
	status = device_check(device) ?: DESC_READ(accel_buffer_desc, &known, desc);
	if (status)
		return status;
	made = malloc(sizeof(*made));
	if (!made)
		return fail_no_memory();
	*made = (accel_buffer){ .device = device, .size = known.size };
	status = place(made);
	if (status) {
		free(made);
		return fail(status, "cannot create a buffer of %llu bytes: %s",
			    (unsigned long long)known.size, error_message());
	}
	*buffer = made;
	return ACCEL_OK;
}

static void buffer_release(struct usage *usage)
{
	accel_buffer *buffer = container_of(usage, accel_buffer, usage);

	buffer->device->memory_used -= buffer->size;
	heap_free(buffer->block);
	free(buffer);
}

void buffer_drop(accel_buffer *buffer)
{
	usage_retire(&buffer->usage, buffer->device, buffer_release);
}

void accel_buffer_destroy(accel_buffer *buffer)
{
	if (buffer && !buffer->graph)
		usage_destroy(&buffer->usage, buffer->device, buffer_release);
}

void *accel_buffer_data(const accel_buffer *buffer)
{
	return buffer && !buffer->graph ? block_data(buffer->block) : NULL;
}

uint64_t accel_buffer_size(const accel_buffer *buffer)
{
	return buffer ? buffer->size : 0;
}

accel_slice accel_buffer_slice(accel_buffer *buffer)
{
	return (accel_slice){ buffer, 0, accel_buffer_size(buffer) };
}

uint64_t accel_buffer_page_size(const accel_buffer *buffer)
{
	NO_CANCELLING;

	return buffer && !buffer->graph ? mapping_page_size(buffer->block->arena->dma.base) : 0;
}
