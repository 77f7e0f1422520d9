/* SPDX-License-Identifier: MIT */
#include "indexing.h"

#include "layout.h"

static void start(struct indexing *p, uint32_t rank)
{
	p->size = 0;
	p->counter_count = rank + 1;
	p->step_count = 0;
	p->axis_count = 0;
}

static void add_axis(struct indexing *p, uint64_t extent, int64_t stride, uint32_t counter)
{
	p->axes[p->axis_count++] = (struct indexing_axis){ extent, stride, (uint8_t)counter };
}

static bool is_empty(uint64_t width, uint32_t rank, const int64_t *dims)
{
	for (uint32_t i = 0; i < rank; i++) {
		if (!dims[i])
			return true;
	}
	return !width;
}

/* Takes off the `count` most minor axes. Those that are missing count as 1. */
static void take_minor(struct indexing *p, struct indexing_axis *taken, uint32_t count)
{
	while (count--) {
		if (p->axis_count)
			taken[count] = p->axes[--p->axis_count];
		else
			taken[count] = (struct indexing_axis){ 1, 0, (uint8_t)p->counter_count++ };
	}
}

static bool fold(struct indexing *p, const struct indexing_axis *major, struct indexing_axis *minor)
{
	uint64_t radix = minor->extent;

	if (__builtin_mul_overflow(major->extent, radix, &minor->extent))
		return false;
	p->steps[p->step_count++] = (struct indexing_step){ radix, minor->extent, major->counter,
							    minor->counter, false };
	return true;
}

/* Adds the axis that counts tiles, and leaves `axis` as the one within a tile. */
static void split(struct indexing *p, struct indexing_axis *axis, uint64_t radix)
{
	uint8_t high = (uint8_t)p->counter_count++;

	p->steps[p->step_count++] =
		(struct indexing_step){ radix, axis->extent, high, axis->counter, true };
	add_axis(p, (axis->extent - 1) / radix + 1, 0, high);
	axis->extent = radix;
}

static bool apply_tile(struct indexing *p, const accel_tile *tile)
{
	struct indexing_axis taken[ACCEL_MAX_TILE_RANK];

	take_minor(p, taken, tile->rank);
	for (uint32_t i = 0; i < tile->rank; i++) {
		if (tile->dims[i] != ACCEL_TILE_FOLD)
			split(p, &taken[i], (uint64_t)tile->dims[i]);
		else if (i + 1 == tile->rank || !fold(p, &taken[i], &taken[i + 1]))
			return false;
	}
	for (uint32_t i = 0; i < tile->rank; i++) {
		if (tile->dims[i] != ACCEL_TILE_FOLD)
			add_axis(p, taken[i].extent, 0, taken[i].counter);
	}
	return true;
}

/* An axis of one position adds nothing to an offset, whatever its stride. */
static void drop_unit_axes(struct indexing *p)
{
	uint32_t count = p->axis_count;

	p->axis_count = 0;
	for (uint32_t i = 0; i < count; i++) {
		if (p->axes[i].extent > 1)
			p->axes[p->axis_count++] = p->axes[i];
	}
}

bool indexing_packed(struct indexing *p, uint64_t width, uint32_t rank, const int64_t *dims,
		     const accel_layout *layout)
{
	int64_t size = 1;

	start(p, rank);
	if (is_empty(width, rank, dims))
		return true;
	for (uint32_t n = rank; n--;) {
		uint32_t dimension = layout_dimension(layout, rank, n);

		add_axis(p, (uint64_t)dims[dimension], 0, dimension);
	}
	for (uint32_t i = 0; layout && i < layout->tile_count; i++) {
		if (!apply_tile(p, &layout->tiles[i]))
			return false;
	}
	add_axis(p, width, 0, rank);
	drop_unit_axes(p);
	for (uint32_t i = p->axis_count; i--;) {
		p->axes[i].stride = size;
		if (__builtin_mul_overflow(size, p->axes[i].extent, &size))
			return false;
	}
	p->size = (uint64_t)size;
	return true;
}

void indexing_strided(struct indexing *p, uint64_t width, uint32_t rank, const int64_t *dims,
		      const int64_t *strides)
{
	start(p, rank);
	if (is_empty(width, rank, dims))
		return;
	p->size = width;
	for (uint32_t i = 0; i < rank; i++) {
		p->size *= (uint64_t)dims[i];
		add_axis(p, (uint64_t)dims[i], (int64_t)((uint64_t)strides[i] * width), i);
	}
	add_axis(p, width, 1, rank);
	drop_unit_axes(p);
}
