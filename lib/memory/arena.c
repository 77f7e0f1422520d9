/* SPDX-License-Identifier: MIT */
#include "core/device.h"

#include <stdlib.h>

static void arena_free(struct object *object)
{
	struct arena *arena = container_of(object, struct arena, object);
	struct transport *transport = object->device->transport;

	if (!arena->borrowed)
		transport->ops->free(transport, &arena->dma);
	free(arena);
}

static const struct object_type arena_type = {
	OBJECT_ARENA, "arenas", ACCEL_INDEX_LIMIT, ACCEL_REQUEST_ARENA_UNMAP, NULL, arena_free,
};

static accel_status arena_new(accel_device *device, enum dma_use use, struct arena **arena)
{
	accel_status status;

	*arena = calloc(1, sizeof(**arena));
	if (!*arena)
		return fail_no_memory();
	(*arena)->use = use;
	status = object_init(&(*arena)->object, device, &arena_type);
	if (status)
		free(*arena);
	return status;
}

static uint32_t kind_of(enum dma_use use)
{
	switch (use) {
	case DMA_READ_ONLY:
		return ACCEL_ARENA_READ_ONLY;
	case DMA_PRIVATE:
		return ACCEL_ARENA_PRIVATE;
	case DMA_SCRATCH:
		return ACCEL_ARENA_SCRATCH;
	default:
		return ACCEL_ARENA_SHARED;
	}
}

static accel_status map(struct arena *arena)
{
	struct message message = {
		.request.op = ACCEL_REQUEST_ARENA_MAP,
		.request.arena = { arena->dma.size, kind_of(arena->use) },
		.handle_count = arena->dma.base != NULL,
		.handles = { arena->dma.handle },
	};

	if (arena->dma.size >= ARENA_SIZE_LIMIT)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "a piece of memory must be smaller than 16 TiB");
	return object_create(&arena->object, &message, NULL);
}

/* status is that of getting its memory. */
static accel_status finish(struct arena *made, accel_status status, struct arena **arena)
{
	if (!status)
		status = map(made);
	if (status)
		object_release(&made->object);
	else
		*arena = made;
	return status;
}

static accel_status allocate(void *arg)
{
	struct arena *arena = arg;
	accel_device *device = arena->object.device;
	struct dma *dma = &arena->dma;
	accel_status status =
		device->transport->ops->alloc(device->transport, arena->use, dma->size, dma);

	if (status || !dma->base)
		return status;
	return placement_bind(&device->placement, dma->base, dma->size);
}

accel_status arena_create(accel_device *device, enum dma_use use, uint64_t size,
			  struct arena **arena)
{
	NO_CANCELLING;
	struct arena *made;
	accel_status status = arena_new(device, use, &made);

	if (status)
		return status;
	made->dma.size = size;
	/* Pages that the transport takes at once, as huge ones are, follow the thread's policy. */
	status = site_call(&device->placement.host, allocate, made);
	return finish(made, status, arena);
}

accel_status arena_import(accel_device *device, int fd, bool read_only, struct arena **arena)
{
	NO_CANCELLING;
	struct arena *made;
	accel_status status = arena_new(device, DMA_BUFFERS, &made);

	if (status)
		return status;
	status = device->transport->ops->import(device->transport, fd, &made->dma);
	if (read_only || made->dma.frozen)
		made->use = DMA_READ_ONLY;
	return finish(made, status, arena);
}

accel_status arena_borrow(const struct arena *lender, struct arena **arena)
{
	NO_CANCELLING;
	struct arena *made;
	accel_status status = arena_new(lender->object.device, DMA_READ_ONLY, &made);

	if (status)
		return status;
	made->dma = lender->dma;
	made->borrowed = true;
	return finish(made, ACCEL_OK, arena);
}
