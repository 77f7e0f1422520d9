/* SPDX-License-Identifier: MIT */
#include "memory/ranges.h"

#include "transport/error.h"

#include <string.h>
#include <sys/param.h>

accel_status ranges_init(struct ranges *set)
{
	return array_reserve(&set->all, 1) ? ACCEL_OK : fail_no_memory();
}

void ranges_free(struct ranges *set)
{
	free(set->all.at);
}

/* The index of the first range that ends above value. */
static size_t find(const struct ranges *set, uint64_t value)
{
	size_t low = 0;
	size_t high = set->all.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (set->all.at[middle].end > value)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Puts `count` ranges in the place of those in [first, last). */
static bool replace(struct ranges *set, size_t first, size_t last, const struct range *with,
		    size_t count)
{
	if (count > last - first && !array_reserve(&set->all, 1))
		return false;
	memmove(set->all.at + first + count, set->all.at + last,
		(set->all.count - last) * sizeof(*with));
	memcpy(set->all.at + first, with, count * sizeof(*with));
	set->all.count += count - (last - first);
	return true;
}

bool ranges_add(struct ranges *set, struct range range)
{
	size_t first = find(set, range.begin - (range.begin > 0));
	size_t last = first;
	struct range *neighbour;

	if (range.begin >= range.end)
		return true;
	for (; last < set->all.count && set->all.at[last].begin <= range.end; last++) {
		range.begin = MIN(range.begin, set->all.at[last].begin);
		range.end = MAX(range.end, set->all.at[last].end);
	}
	if (replace(set, first, last, &range, 1))
		return true;
	if (!set->all.count)
		return false;
	neighbour = &set->all.at[MIN(first, set->all.count - 1)];
	*neighbour = (struct range){ MIN(neighbour->begin, range.begin),
				     MAX(neighbour->end, range.end) };
	return false;
}

bool ranges_remove(struct ranges *set, struct range range)
{
	size_t first = find(set, range.begin);
	size_t last = first;
	struct range rest[2];
	size_t count = 0;

	while (last < set->all.count && set->all.at[last].begin < range.end)
		last++;
	if (first == last || range.begin >= range.end)
		return true;
	if (set->all.at[first].begin < range.begin)
		rest[count++] = (struct range){ set->all.at[first].begin, range.begin };
	if (set->all.at[last - 1].end > range.end)
		rest[count++] = (struct range){ range.end, set->all.at[last - 1].end };
	return replace(set, first, last, rest, count);
}

bool ranges_copy(struct ranges *to, const struct ranges *from)
{
	if (!array_reserve(&to->all, from->all.count - MIN(from->all.count, to->all.count)))
		return false;
	for (to->all.count = 0; to->all.count < from->all.count; to->all.count++)
		to->all.at[to->all.count] = from->all.at[to->all.count];
	return true;
}

struct range ranges_first_in(const struct ranges *set, struct range range)
{
	size_t first = find(set, range.begin);

	if (first == set->all.count || set->all.at[first].begin >= range.end)
		return (struct range){ range.end, range.end };
	return (struct range){ MAX(range.begin, set->all.at[first].begin),
			       MIN(range.end, set->all.at[first].end) };
}

uint64_t ranges_count_in(const struct ranges *set, struct range range)
{
	uint64_t count = 0;

	while (range.begin < range.end) {
		struct range part = ranges_first_in(set, range);

		count += part.end - part.begin;
		range.begin = part.end;
	}
	return count;
}
