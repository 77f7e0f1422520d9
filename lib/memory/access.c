/* SPDX-License-Identifier: MIT */
#include "memory/access.h"

#include "transport/dmabuf.h"

static accel_status begin(const accel_buffer *buffer, bool writes, uint64_t timeout_ns)
{
	int dmabuf = buffer_dmabuf(buffer);

	return dmabuf ? dmabuf_begin(dmabuf, writes, deadline_after(now_ns(), timeout_ns))
		      : ACCEL_OK;
}

accel_status access_begin(const accel_buffer *buffer, bool writes)
{
	return begin(buffer, writes, buffer->device->options.control_timeout_ns);
}

accel_status access_end(const accel_buffer *buffer, bool writes, accel_status status)
{
	int dmabuf = buffer_dmabuf(buffer);
	accel_status ended = dmabuf ? dmabuf_end(dmabuf, writes) : ACCEL_OK;

	return ended ?: status;
}

static accel_status check(const accel_buffer *buffer, accel_access access)
{
	accel_status status = buffer_check(buffer);

	if (status)
		return status;
	if (access != ACCEL_ACCESS_READ && access != ACCEL_ACCESS_READ_WRITE)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "an access is ACCEL_ACCESS_READ or ACCEL_ACCESS_READ_WRITE, not %u",
			    access);
	if (access == ACCEL_ACCESS_READ_WRITE && buffer->block->arena->dma.frozen)
		return fail(ACCEL_PERMISSION_DENIED, "the buffer was imported read-only");
	return ACCEL_OK;
}

accel_status accel_buffer_begin_access(accel_buffer *buffer, accel_access access,
				       uint64_t timeout_ns)
{
	return check(buffer, access) ?: begin(buffer, access != ACCEL_ACCESS_READ, timeout_ns);
}

accel_status accel_buffer_end_access(accel_buffer *buffer, accel_access access)
{
	return check(buffer, access) ?: access_end(buffer, access != ACCEL_ACCESS_READ, ACCEL_OK);
}
