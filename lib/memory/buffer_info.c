/* SPDX-License-Identifier: MIT */
/* What a buffer tells of itself. */
#include "core/desc.h"
#include "memory/buffer.h"
#include "transport/memfd.h"

void *accel_buffer_data(const accel_buffer *buffer)
{
	if (!buffer_is_live(buffer) || buffer->graph)
		return NULL;
	if (buffer_is_mapped(buffer) || buffer->flags & ACCEL_BUFFER_MIRRORED)
		return block_data(buffer->mirror ?: buffer->block);
	return NULL;
}

uint64_t accel_buffer_size(const accel_buffer *buffer)
{
	return buffer_is_live(buffer) ? buffer->size : 0;
}

accel_slice accel_buffer_slice(accel_buffer *buffer)
{
	return (accel_slice){ buffer, 0, accel_buffer_size(buffer) };
}

accel_status accel_buffer_get_info(const accel_buffer *buffer, accel_buffer_info *info)
{
	NO_CANCELLING;
	accel_status status = buffer_check(buffer);
	const void *base;

	if (status)
		return status;
	base = buffer->block->arena->dma.base;
	return DESC_WRITE(accel_buffer_info, info, .scope = buffer->scope, .flags = buffer->flags,
			  .page_size = base ? mapping_page_size(base) : 0);
}
