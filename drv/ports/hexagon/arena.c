/* SPDX-License-Identifier: MIT */
/* An arena is a handle of the host's, of which parts are mapped as they are used; or the VTCM. */
#include "ports/hexagon/window.h"

/* Where an empty range lies. */
static _Alignas(128) char nowhere[128];

static accel_status check_memory(const struct port *port, uint32_t kind, uint64_t size,
				 char *message)
{
	if (kind == ACCEL_ARENA_SHARED || kind == ACCEL_ARENA_READ_ONLY)
		return need_handles(port, 1, message);
	if (kind == ACCEL_ARENA_SCRATCH && size <= VTCM_SIZE)
		return ACCEL_OK;
	return fw_fail(message, ACCEL_INVALID_ARGUMENT,
		       "there is no arena of kind %u and %llu bytes", kind,
		       (unsigned long long)size);
}

accel_status port_arena_open(struct port *port, uint32_t kind, uint64_t size,
			     struct port_arena **arena, char *message)
{
	accel_status status = check_memory(port, kind, size, message);
	struct port_arena *made = status ? NULL : port_alloc(sizeof(*made));

	if (!made)
		return status ?: fw_no_memory(message);
	*made = (struct port_arena){ port, size, take_handle(port, 0),
				     kind != ACCEL_ARENA_READ_ONLY };
	if (kind == ACCEL_ARENA_SCRATCH && !(made->vtcm = sys_allocate((size_t)size))) {
		port_arena_close(made);
		return fw_no_memory(message);
	}
	*arena = made;
	return ACCEL_OK;
}

void port_arena_close(struct port_arena *arena)
{
	if (arena->vtcm)
		sys_unmap(arena->vtcm, (size_t)arena->size);
	window_forget(arena);
	sys_close(arena->handle);
	port_free(arena);
}

/* Outside the window, which rings would cut up for as long as their queue lasts. */
static void *map_request_data(struct port_arena *arena, uint64_t offset, uint64_t size)
{
	struct view *view = &arena->port->request_data;
	size_t lead = (size_t)offset % SYS_PAGE;

	view_close(view);
	if (size > ACCEL_MAX_GRAPH_SIZE)
		return NULL;
	view->size = lead + (size_t)size;
	view->base = sys_map(NULL, view->size, arena->handle, offset - lead, arena->writable);
	return view->base ? (char *)view->base + lead : NULL;
}

void *port_arena_resolve(struct port_arena *arena, uint64_t offset, uint64_t size, bool writes)
{
	if ((writes && !arena->writable) || offset > arena->size || size > arena->size - offset)
		return NULL;
	if (arena->vtcm)
		return arena->vtcm + (size_t)offset;
	if (!size)
		return nowhere;
	if (!this_thread()->claim)
		return map_request_data(arena, offset, size);
	return window_address(this_thread()->claim, arena, offset, size);
}
