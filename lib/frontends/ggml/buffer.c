/* SPDX-License-Identifier: MIT */
/*
 * ggml's buffers are in the shared scope. So the host fills inputs and reads results in place, no
 * callback that returns void needs the device, and a KV cache outlives a fault on any device.
 */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

/* Bytes past the end that no work is given. They are lost only if all writable memory is. */
#define WITNESS 1

static void *base(ggml_backend_buffer_t owner)
{
	const struct buffer *buffer = owner->context;

	return accel_buffer_data(buffer->memory);
}

static void fill(ggml_backend_buffer_t owner, struct ggml_tensor *tensor, uint8_t value,
		 size_t offset, size_t size)
{
	pthread_mutex_lock(&device.lock);
	if (is_state(owner->context))
		state_settle(owner->context);
	memset((char *)tensor->data + offset, value, size);
	pthread_mutex_unlock(&device.lock);
}

static void write_tensor(ggml_backend_buffer_t owner, struct ggml_tensor *tensor, const void *from,
			 size_t offset, size_t size)
{
	/* llama.cpp does not say that an adapter's are weights. */
	if (owner->usage == GGML_BACKEND_BUFFER_USAGE_ANY && strstr(tensor->name, ".lora_"))
		ggml_backend_buffer_set_usage(owner, GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
	if (!is_state(owner->context)) {
		memcpy((char *)tensor->data + offset, from, size);
		return;
	}
	pthread_mutex_lock(&device.lock);
	state_restore(owner->context, tensor, (char *)tensor->data + offset, from, size);
	pthread_mutex_unlock(&device.lock);
}

static void read_tensor(ggml_backend_buffer_t owner, const struct ggml_tensor *tensor, void *to,
			size_t offset, size_t size)
{
	if (!is_state(owner->context)) {
		memcpy(to, (char *)tensor->data + offset, size);
		return;
	}
	pthread_mutex_lock(&device.lock);
	state_save(owner->context, tensor, to, (char *)tensor->data + offset, size);
	pthread_mutex_unlock(&device.lock);
}

/* It stays `wiped`: a copy of its zeros may yet be restored. */
static void clear(ggml_backend_buffer_t owner, uint8_t value)
{
	const struct buffer *buffer = owner->context;

	succeeded(accel_slice_accept(accel_buffer_slice(buffer->memory)));
	memset(base(owner), value, owner->size);
}

static void destroy(ggml_backend_buffer_t owner)
{
	struct buffer *buffer = owner->context;
	struct buffer **link = &device.buffers;

	pthread_mutex_lock(&device.lock);
	while (*link != buffer)
		link = &(*link)->next;
	*link = buffer->next;
	pthread_mutex_unlock(&device.lock);
	succeeded(accel_buffer_destroy(buffer->memory));
	free(buffer);
}

/* ggml says what a buffer is for only once it has its address, so any may have to be frozen. */
static ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size)
{
	static const struct buffer_functions functions = {
		.destroy = destroy,
		.base = base,
		.fill = fill,
		.write = write_tensor,
		.read = read_tensor,
		.clear = clear,
	};
	accel_buffer_desc desc = {
		.struct_size = sizeof(desc),
		.size = size < SIZE_MAX ? size + WITNESS : size,
		.flags = ACCEL_BUFFER_EXPORTABLE,
	};
	struct buffer *buffer = calloc(1, sizeof(*buffer));

	if (!buffer || !succeeded(accel_buffer_create(device.handle, &desc, &buffer->memory))) {
		free(buffer);
		return NULL;
	}
	buffer->owner = ggml_backend_buffer_init(type, functions, buffer, size);
	pthread_mutex_lock(&device.lock);
	buffer->next = device.buffers;
	device.buffers = buffer;
	pthread_mutex_unlock(&device.lock);
	return buffer->owner;
}

static const char *name(ggml_backend_buffer_type_t type)
{
	return DEVICE_NAME;
}

static size_t alignment(ggml_backend_buffer_type_t type)
{
	return ACCEL_BUFFER_ALIGNMENT;
}

static bool host_can_reach(ggml_backend_buffer_type_t type)
{
	return true;
}

struct ggml_backend_buffer_type device_buffer_type = {
	name,
	allocate,
	alignment,
	.host_can_reach = host_can_reach,
};

struct buffer *buffer_of(const struct ggml_tensor *tensor)
{
	ggml_backend_buffer_t owner = (tensor->view_src ?: tensor)->buffer;

	return owner && owner->functions.base == base && tensor->data ? owner->context : NULL;
}

accel_slice buffer_slice(const struct buffer *buffer)
{
	return (accel_slice){ buffer->memory, 0, buffer->owner->size };
}

uint64_t buffer_offset(const struct buffer *buffer, const struct ggml_tensor *tensor)
{
	return (uintptr_t)tensor->data - (uintptr_t)accel_buffer_data(buffer->memory);
}

bool buffers_prepare(void)
{
	for (struct buffer *buffer = device.buffers; buffer; buffer = buffer->next) {
		accel_slice all = accel_buffer_slice(buffer->memory);

		if (buffer->frozen)
			continue;
		if (is_state(buffer)) {
			state_settle(buffer);
			continue;
		}
		/* No kernel has run since new weights came. The rest is written for each graph. */
		if (accel_slice_check(all) && !succeeded(accel_slice_accept(all)))
			return false;
		if (buffer->owner->usage != GGML_BACKEND_BUFFER_USAGE_WEIGHTS)
			continue;
		buffer->frozen = succeeded(accel_buffer_freeze(buffer->memory));
		if (!buffer->frozen)
			return false;
	}
	return true;
}
