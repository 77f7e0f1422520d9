/* SPDX-License-Identifier: MIT */
/* One copy of the memory, in several processes or on several devices. */
#include "common/map.h"
#include "memory/access.h"
#include "transport/dmabuf.h"

#include <inttypes.h>

static accel_status duplicate(int fd, int *copy)
{
	*copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *copy < 0 ? fail_errno(errno, "cannot duplicate its fd") : ACCEL_OK;
}

/* The arena keeps its first dma-buf, since other drivers attach their work to that one. */
static accel_status export(accel_buffer *buffer, bool as_dmabuf, int *fd)
{
	NO_CANCELLING;
	struct transport *transport = buffer->device->transport;
	struct arena *arena = buffer->block->arena;
	accel_status status;
	int native;
	int dmabuf;

	if (buffer_dmabuf(buffer))
		return duplicate(buffer_dmabuf(buffer), fd);
	status = transport->ops->export(transport, &arena->dma, arena->use != DMA_READ_ONLY,
					&native);
	if (status)
		return status;
	if (fd_is_dmabuf(native)) {
		dmabuf = native;
	} else if (as_dmabuf) {
		status = dmabuf_from_memfd(native, &dmabuf);
		close(native);
	} else {
		*fd = native;
		return ACCEL_OK;
	}
	if (status)
		return status;
	if (!__sync_bool_compare_and_swap(&arena->dma.dmabuf, 0, dmabuf))
		close(dmabuf);
	return duplicate(buffer_dmabuf(buffer), fd);
}

static accel_status check_and_export(accel_buffer *buffer, bool as_dmabuf, int *fd)
{
	accel_status status = buffer_check(buffer);

	*fd = -1;
	if (status)
		return status;
	if (!(buffer->flags & ACCEL_BUFFER_EXPORTABLE))
		return fail(ACCEL_FAILED_PRECONDITION, "the buffer shares its arena with others; "
						       "create it with ACCEL_BUFFER_EXPORTABLE");
	status = export(buffer, as_dmabuf, fd);
	return status ? fail(status, "cannot export a buffer: %s", error_message()) : ACCEL_OK;
}

accel_status accel_buffer_export(accel_buffer *buffer, int *fd)
{
	return fd ? check_and_export(buffer, false, fd) : fail_null("fd");
}

accel_status accel_buffer_export_dmabuf(accel_buffer *buffer, int *fd)
{
	return fd ? check_and_export(buffer, true, fd) : fail_null("fd");
}

/* Under the lock. It takes the arena over. */
static accel_status adopt(accel_device *device, struct arena *arena, accel_buffer_desc *desc,
			  accel_buffer **buffer)
{
	struct block *block = heap_add(&device->pools.heaps[POOL_WHOLE], arena, arena->dma.size);
	accel_status status;

	if (!block)
		return fail_no_memory();
	if (arena->use == DMA_READ_ONLY)
		desc->flags |= ACCEL_BUFFER_READ_ONLY;
	if (!desc->size && !desc->shape)
		desc->size = block->size;
	if (desc->size > block->size)
		status = fail(ACCEL_OUT_OF_RANGE, "it holds %" PRIu64 " bytes, not %" PRIu64,
			      block->size, desc->size);
	else
		status = pools_charge(device, desc->scope, desc->size);
	if (!status)
		return buffer_make(device, desc, block, buffer);
	heap_free(block);
	return status;
}

accel_status accel_buffer_import(accel_device *device, int fd, const accel_buffer_desc *desc,
				 accel_buffer **buffer)
{
	accel_buffer_desc known;
	struct arena *arena;
	accel_status status;

	if (!buffer)
		return fail_null("buffer");
	*buffer = NULL;
	status = buffer_read_desc(device, desc, &known);
	if (status)
		return status;
	if (known.flags & ACCEL_BUFFER_WORKSPACE || known.scope == ACCEL_SCOPE_DEVICE ||
	    known.scope == ACCEL_SCOPE_SCRATCH)
		return fail(ACCEL_INVALID_ARGUMENT, "an imported buffer is in the shared or the "
						    "host scope, and is no workspace");
	status = arena_import(device, fd, known.flags & ACCEL_BUFFER_READ_ONLY, &arena);
	if (!status) {
		device_lock(device);
		status = adopt(device, arena, &known, buffer);
		device_unlock(device);
	}
	return status ? fail(status, "cannot import fd %d: %s", fd, error_message()) : ACCEL_OK;
}
