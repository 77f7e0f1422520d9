/* SPDX-License-Identifier: MIT */
#include "ports/hexagon/window.h"

#include <string.h>

/* While there is room, a mapping is rounded out to this, to serve a buffer's neighbours too. */
#define GRANULE (UINT64_C(16) << 20)

struct range {
	struct port_arena *arena;
	uint64_t start;
	uint64_t end;
	struct mapping *mapping; /* while it is pinned */
};

struct mapping {
	struct range range; /* whose arena is NULL once that has gone */
	char *address;
	uint32_t pins;
	uint64_t used_at;
	struct mapping *above;
	struct mapping *sibling; /* of the same arena, and older */
};

static struct {
	struct port_lock lock;
	char *base;
	struct mapping *lowest;
	uint64_t clock;
	uint32_t pins;
	struct claim *waiters;
} window;

bool window_create(void)
{
	window.base = sys_reserve(NULL, WINDOW_SIZE);
	return window.base;
}

static uint64_t size_of(const struct range *range)
{
	return range->end - range->start;
}

static bool covers(const struct range *outer, uint64_t start, uint64_t end)
{
	return outer->start <= start && end <= outer->end;
}

static struct range round_out(struct port_arena *arena, uint64_t start, uint64_t end, uint64_t unit)
{
	uint64_t limit = (arena->size + SYS_PAGE - 1) & -(uint64_t)SYS_PAGE;

	end = (end + unit - 1) & -unit;
	return (struct range){ arena, start & -unit, end < limit ? end : limit };
}

/* From here to pin_all(), the lock is held. */
static void unmap(struct mapping *mapping)
{
	struct mapping **link = &window.lowest;

	while (*link != mapping)
		link = &(*link)->above;
	*link = mapping->above;
	if (mapping->range.arena) {
		for (link = &mapping->range.arena->mappings; *link != mapping;)
			link = &(*link)->sibling;
		*link = mapping->sibling;
	}
	sys_reserve(mapping->address, (size_t)size_of(&mapping->range));
	port_free(mapping);
}

/* Unmaps what has gone unused for longest. False if everything is pinned. */
static bool evict(void)
{
	struct mapping *oldest = NULL;

	for (struct mapping *mapping = window.lowest; mapping; mapping = mapping->above) {
		if (!mapping->pins && (!oldest || mapping->used_at < oldest->used_at))
			oldest = mapping;
	}
	if (oldest)
		unmap(oldest);
	return oldest;
}

/* The lowest gap that is large enough, and its place in the list; or NULL. */
static struct mapping **find_gap(uint64_t size, char **address)
{
	*address = window.base;
	for (struct mapping **link = &window.lowest;; link = &(*link)->above) {
		char *end = *link ? (*link)->address : window.base + WINDOW_SIZE;

		if ((uintptr_t)end - (uintptr_t)*address >= size)
			return link;
		if (!*link)
			return NULL;
		*address = end + (size_t)size_of(&(*link)->range);
	}
}

static struct mapping *map(struct range range)
{
	struct port_arena *arena = range.arena;
	struct mapping *mapping;
	struct mapping **link;
	char *address;

	while (!(link = find_gap(size_of(&range), &address))) {
		if (!evict())
			return NULL;
	}
	mapping = port_alloc(sizeof(*mapping));
	if (!mapping || !sys_map(address, (size_t)size_of(&range), arena->handle, range.start,
				 arena->writable)) {
		port_free(mapping);
		return NULL;
	}
	*mapping = (struct mapping){ range, address, .above = *link, arena->mappings };
	*link = mapping;
	arena->mappings = mapping;
	return mapping;
}

/* A much larger one will not do, as its pin would keep all of that room from other commands. */
static struct mapping *find_mapping(const struct range *range)
{
	struct mapping *mapping = range->arena->mappings;

	while (mapping && (!covers(&mapping->range, range->start, range->end) ||
			   size_of(&mapping->range) > size_of(range) + 2 * GRANULE))
		mapping = mapping->sibling;
	return mapping;
}

static void unpin(struct claim *claim, uint32_t count)
{
	window.pins -= count;
	for (uint32_t i = 0; i < count; i++) {
		struct mapping *mapping = claim->ranges[i].mapping;

		if (!--mapping->pins && !mapping->range.arena)
			unmap(mapping);
	}
}

static void delist(struct claim *claim)
{
	struct claim **link = &window.waiters;

	while (*link && *link != claim)
		link = &(*link)->next_waiter;
	if (*link)
		*link = claim->next_waiter;
	claim->waits = false;
}

static bool pin_all(struct claim *claim, uint64_t unit)
{
	for (uint32_t i = 0; i < claim->count; i++) {
		struct range *range = &claim->ranges[i];

		range->mapping =
			find_mapping(range)
				?: map(round_out(range->arena, range->start, range->end, unit));
		if (!range->mapping) {
			unpin(claim, i);
			return false;
		}
		range->mapping->pins++;
		range->mapping->used_at = ++window.clock;
		window.pins++;
	}
	return true;
}

void window_release(struct claim *claim)
{
	if (!claim->pinned && !claim->waits)
		return;
	port_lock(&window.lock);
	delist(claim);
	if (claim->pinned) {
		unpin(claim, claim->count);
		for (; window.waiters; window.waiters = window.waiters->next_waiter)
			sys_line_raise(window.waiters->doorbell);
	}
	port_unlock(&window.lock);
	claim->pinned = false;
	claim->count = 0;
}

static bool grow(struct claim *claim)
{
	uint32_t room = 2 * claim->room + 8;
	struct range *ranges = port_alloc(room * sizeof(*ranges));

	if (!ranges)
		return false;
	memcpy(ranges, claim->ranges, claim->count * sizeof(*ranges));
	port_free(claim->ranges);
	claim->ranges = ranges;
	claim->room = room;
	return true;
}

/* Kernels and copies tell from addresses whether operands overlap, so those that do are joined. */
void window_want(struct claim *claim, struct port_arena *arena, uint64_t offset, uint64_t size)
{
	struct range range = round_out(arena, offset, offset + size, SYS_PAGE);

	window_release(claim);
	for (uint32_t i = claim->count; i--;) {
		struct range *other = &claim->ranges[i];

		if (other->arena != arena || other->end <= range.start || range.end <= other->start)
			continue;
		range.start = other->start < range.start ? other->start : range.start;
		range.end = other->end > range.end ? other->end : range.end;
		*other = claim->ranges[--claim->count];
	}
	if (claim->count < claim->room || grow(claim))
		claim->ranges[claim->count++] = range;
	else
		claim->incomplete = true;
}

/* A claim holds nothing while it waits, so two cannot wait for each other. */
static enum port_room find_room(struct claim *claim)
{
	if (pin_all(claim, GRANULE))
		return PORT_ROOM_MAPPED;
	/* In an empty window the ranges lie end to end, and so fit if their sum does. */
	while (evict())
		continue;
	if (pin_all(claim, SYS_PAGE))
		return PORT_ROOM_MAPPED;
	if (!window.pins)
		return PORT_ROOM_NONE;
	claim->waits = true;
	claim->next_waiter = window.waiters;
	window.waiters = claim;
	return PORT_ROOM_TAKEN;
}

enum port_room window_map(struct claim *claim, uint64_t *size)
{
	enum port_room room = PORT_ROOM_NONE;

	window_release(claim);
	*size = 0;
	for (uint32_t i = 0; i < claim->count; i++)
		*size += size_of(&claim->ranges[i]);
	if (!claim->count && !claim->incomplete)
		return PORT_ROOM_MAPPED;
	if (*size <= WINDOW_SIZE && !claim->incomplete) {
		port_lock(&window.lock);
		room = find_room(claim);
		port_unlock(&window.lock);
	}
	claim->pinned = room == PORT_ROOM_MAPPED;
	claim->count = claim->pinned ? claim->count : 0;
	claim->incomplete = false;
	return room;
}

void *window_address(const struct claim *claim, const struct port_arena *arena, uint64_t offset,
		     uint64_t size)
{
	for (uint32_t i = 0; claim->pinned && i < claim->count; i++) {
		const struct range *range = &claim->ranges[i];

		if (range->arena == arena && covers(range, offset, offset + size))
			return range->mapping->address +
			       (size_t)(offset - range->mapping->range.start);
	}
	return NULL;
}

/* A command's end shows before its thread lets go, so some may still be pinned. */
void window_forget(struct port_arena *arena)
{
	port_lock(&window.lock);
	while (arena->mappings) {
		struct mapping *mapping = arena->mappings;

		arena->mappings = mapping->sibling;
		mapping->range.arena = NULL;
		if (!mapping->pins)
			unmap(mapping);
	}
	port_unlock(&window.lock);
}
