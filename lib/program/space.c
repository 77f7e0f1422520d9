/* SPDX-License-Identifier: MIT */
#include "program/space.h"

#include <accel/buffer.h>

/* How many of a bin's ranges are looked at, so that planning takes linear time. */
#define MAX_CANDIDATES 16

#define BINS (sizeof(((struct space *)0)->bins) / sizeof(struct list))

static size_t bin_of(uint64_t size)
{
	return BINS - 1 - (size_t)__builtin_clzll(size | 1);
}

void space_init(struct space *space, struct range *records)
{
	space->size = 0;
	space->unused = records;
	list_init(&space->ranges);
	for (size_t i = 0; i < BINS; i++)
		list_init(&space->bins[i]);
}

/* NULL unless the link, of the list by offset, is that of a free range. */
static struct range *free_at(struct space *space, struct list *link)
{
	struct range *range = container_of(link, struct range, by_offset);

	return link == &space->ranges || list_empty(&range->in_bin) ? NULL : range;
}

static struct range *add_range(struct space *space, struct list *after, uint64_t offset)
{
	struct range *range = space->unused++;

	*range = (struct range){ .offset = offset };
	list_init(&range->in_bin);
	list_insert_after(after, &range->by_offset);
	return range;
}

/* Adds a free neighbour to a range that is in no bin. */
static void absorb(struct range *range, struct range *neighbour)
{
	if (neighbour->offset < range->offset)
		range->offset = neighbour->offset;
	range->size += neighbour->size;
	list_remove(&neighbour->by_offset);
	list_remove(&neighbour->in_bin);
}

static struct range *best_fit(struct list *bin, uint64_t size, struct ties ties)
{
	struct range *best = NULL;
	struct list *link = bin->next;

	for (int i = 0; i < MAX_CANDIDATES && link != bin; i++, link = link->next) {
		struct range *range = container_of(link, struct range, in_bin);

		if (range->size >= size && ties_allow(range->ties, ties) &&
		    (!best || range->size < best->size))
			best = range;
	}
	return best;
}

/* Free ranges at the end make up part of it. */
static struct range *grow(struct space *space, uint64_t size, struct ties ties)
{
	struct range *range = add_range(space, space->ranges.prev, space->size);
	struct range *last;

	while ((last = free_at(space, range->by_offset.prev)) && ties_allow(last->ties, ties) &&
	       last->size <= size - range->size)
		absorb(range, last);
	if (__builtin_add_overflow(space->size, size - range->size, &space->size))
		space->size = UINT64_MAX;
	range->size = size;
	return range;
}

static void shelve(struct space *space, struct range *range)
{
	list_insert_after(&space->bins[bin_of(range->size)], &range->in_bin);
}

struct range *space_take(struct space *space, uint64_t size, struct ties ties)
{
	struct range *range = NULL;

	size = ((size ?: 1) + ACCEL_BUFFER_ALIGNMENT - 1) & -(uint64_t)ACCEL_BUFFER_ALIGNMENT;
	for (size_t bin = bin_of(size); !range && bin <= bin_of(space->size); bin++)
		range = best_fit(&space->bins[bin], size, ties);
	range = range ?: grow(space, size, ties);
	list_remove(&range->in_bin);
	if (range->size > size) {
		struct range *rest = add_range(space, &range->by_offset, range->offset + size);

		rest->size = range->size - size;
		rest->ties = range->ties;
		shelve(space, rest);
	}
	range->size = size;
	range->ties = ties;
	return range;
}

/* Ranges with other ties stay apart, or each would spoil the other for its next user. */
void space_give(struct space *space, struct range *range)
{
	struct range *neighbours[] = { free_at(space, range->by_offset.prev),
				       free_at(space, range->by_offset.next) };

	for (size_t i = 0; i < 2; i++) {
		if (neighbours[i] && neighbours[i]->ties.after == range->ties.after &&
		    neighbours[i]->ties.before == range->ties.before)
			absorb(range, neighbours[i]);
	}
	shelve(space, range);
}
