/* SPDX-License-Identifier: MIT */
#include "core/device.h"

#include <stdlib.h>

static void arena_free(struct object *object)
{
	struct arena *arena = container_of(object, struct arena, object);
	struct transport *transport = object->device->transport;

	transport->ops->free(transport, &arena->dma);
	free(arena);
}

static const struct object_type arena_type = {
	OBJECT_ARENA, "arenas", ACCEL_INDEX_LIMIT, ACCEL_REQUEST_ARENA_UNMAP, NULL, arena_free,
};

static accel_status map(struct arena *arena)
{
	struct message message = {
		.request.op = ACCEL_REQUEST_ARENA_MAP,
		.request.arena.size = arena->dma.size,
		.handle_count = 1,
		.handles = { arena->dma.handle },
	};

	return object_ask(&arena->object, &message, NULL);
}

accel_status arena_create(accel_device *device, enum dma_use use, uint64_t size,
			  struct arena **arena)
{
	NO_CANCELLING;
	struct arena *made = calloc(1, sizeof(*made));
	accel_status status =
		made ? object_init(&made->object, device, &arena_type) : fail_no_memory();

	if (status) {
		free(made);
		return status;
	}
	status = device->transport->ops->alloc(device->transport, use, size, &made->dma)
			 ?: map(made);
	if (status)
		object_release(&made->object);
	else
		*arena = made;
	return status;
}
