/* SPDX-License-Identifier: MIT */
/* A set of numbers, kept as sorted ranges that do not touch. */
#ifndef MEMORY_RANGES_H
#define MEMORY_RANGES_H

#include "core/array.h"

#include <accel/base.h>

struct range {
	uint64_t begin;
	uint64_t end;
};

/* All zeros is empty. */
struct ranges {
	ARRAY_OF(struct range) all;
};

/* Makes room for one range, after which ranges_add() always takes effect. */
accel_status ranges_init(struct ranges *set);
void ranges_free(struct ranges *set);

/* Without memory these return false, and leave the set larger than it should be if they can. */
bool ranges_add(struct ranges *set, struct range range);
bool ranges_remove(struct ranges *set, struct range range);

/* False without memory, and nothing has changed. */
bool ranges_copy(struct ranges *to, const struct ranges *from);

/* The first part of range that is in the set. It is empty if none is. */
struct range ranges_first_in(const struct ranges *set, struct range range);

/* How much of range is. */
uint64_t ranges_count_in(const struct ranges *set, struct range range);

static inline bool ranges_meet(const struct ranges *set, struct range range)
{
	return ranges_first_in(set, range).begin != range.end;
}

static inline bool ranges_empty(const struct ranges *set)
{
	return !set->all.count;
}

#endif
