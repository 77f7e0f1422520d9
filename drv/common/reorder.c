/* SPDX-License-Identifier: MIT */
/*
 * A range of the packed side is a few boxes in its axes. The steps of both sides lead from a
 * position there to an offset on the other side, and are linear as long as no counter wraps or
 * runs into padding. So a box is cut until that holds, and each piece is a plain strided copy.
 * Between strides and any usual layout, only the padded edges need a cut.
 */
#include "reorder.h"

#include "writer.h"

#define MAX_STEPS (2 * INDEXING_STEPS)

_Static_assert(INDEXING_AXES <= BOX_AXES, "a box must hold every axis");

struct walk {
	const struct reorder *r;
	unsigned int flags;
	char *bytes;
	char *other;
	uint64_t offset; /* of `bytes` in the packed side */

	/* The current box. */
	uint64_t start[INDEXING_AXES];
	uint64_t count[INDEXING_AXES];
};

/* What a box does to the counter that one step leaves in `low`. */
struct range {
	uint64_t reach; /* the last position's value, less the first's */
	uint64_t slope; /* of the steepest axis */
	uint32_t axis;
};

/* The first `count` positions of an axis, and the rest. No cut is needed if count is 0. */
struct cut {
	uint32_t axis;
	uint64_t count;
};

static uint64_t apply(const struct indexing_step *step, bool split, uint64_t *counters)
{
	uint64_t low = counters[step->low];

	if (split) {
		counters[step->high] = low < step->radix ? 0 : low / step->radix;
		low -= counters[step->high] * step->radix;
	} else {
		low += counters[step->high] * step->radix;
		counters[step->high] = 0;
	}
	return counters[step->low] = low;
}

/*
 * Runs the packed side's steps backward and the other's forward, and records each result. Given a
 * position it returns an offset, and given a move of one along an axis, a stride.
 */
static int64_t trace(const struct reorder *r, uint64_t *counters, uint64_t *results)
{
	uint64_t offset = 0;

	for (uint32_t i = r->packed.step_count; i--;)
		*results++ = apply(&r->packed.steps[i], !r->packed.steps[i].split, counters);
	for (uint32_t i = 0; i < r->other.step_count; i++)
		*results++ = apply(&r->other.steps[i], r->other.steps[i].split, counters);
	for (uint32_t i = 0; i < r->other.axis_count; i++)
		offset += counters[r->other.axes[i].counter] * (uint64_t)r->other.axes[i].stride;
	return (int64_t)offset;
}

/* What the nth result of trace() must stay below. */
static uint64_t limit(const struct reorder *r, uint32_t n)
{
	uint32_t backward = r->packed.step_count;
	const struct indexing_step *step =
		n < backward ? &r->packed.steps[backward - 1 - n] : &r->other.steps[n - backward];

	return step->split == (n < backward) ? step->bound : step->radix;
}

static void clear(const struct reorder *r, uint64_t *counters)
{
	uint32_t count = r->packed.counter_count > r->other.counter_count ? r->packed.counter_count
									  : r->other.counter_count;

	__builtin_memset(counters, 0, count * sizeof(*counters));
}

/* Describes the box as a copy to the packed side, which is right if every step is linear on it. */
static void measure(const struct walk *w, struct box *box, uint64_t *first, struct range *ranges)
{
	const struct indexing *packed = &w->r->packed;
	uint32_t steps = packed->step_count + w->r->other.step_count;
	uint64_t counters[INDEXING_COUNTERS];
	uint64_t slopes[MAX_STEPS];

	clear(w->r, counters);
	box->to = -(int64_t)w->offset;
	for (uint32_t k = 0; k < packed->axis_count; k++) {
		counters[packed->axes[k].counter] = w->start[k];
		box->to += (int64_t)w->start[k] * packed->axes[k].stride;
	}
	box->from = trace(w->r, counters, first);
	box->rank = 0;
	__builtin_memset(ranges, 0, steps * sizeof(*ranges));
	for (uint32_t k = 0; k < packed->axis_count; k++) {
		if (w->count[k] == 1)
			continue;
		clear(w->r, counters);
		counters[packed->axes[k].counter] = 1;
		box->axes[box->rank++] =
			(struct box_axis){ (int64_t)w->count[k], packed->axes[k].stride,
					   trace(w->r, counters, slopes) };
		for (uint32_t i = 0; i < steps; i++) {
			ranges[i].reach += slopes[i] * (w->count[k] - 1);
			if (slopes[i] > ranges[i].slope) {
				ranges[i].slope = slopes[i];
				ranges[i].axis = k;
			}
		}
	}
}

/* Keeps as much of the steepest axis as stays within `room`, or else one position of it. */
static struct cut choose_cut(const struct walk *w, const struct range *range, uint64_t room)
{
	uint64_t others = range->reach - range->slope * (w->count[range->axis] - 1);

	return (struct cut){ range->axis, others > room ? 1 : (room - others) / range->slope + 1 };
}

static void copy(const struct walk *w, struct box *box)
{
	bool unpack = w->flags & REORDER_UNPACK;
	char *to = unpack ? w->other : w->bytes;
	const char *from = unpack ? w->bytes : w->other;

	if (unpack)
		box_reverse(box);
	if (w->flags & REORDER_BITS)
		box_copy_bits(box, to, from);
	else
		box_copy(box, to, from, w->flags);
}

/* Does the box, or says where to cut it. Not inlined, so that recursion takes little stack. */
__attribute__((noinline)) static struct cut try_box(const struct walk *w)
{
	uint32_t steps = w->r->packed.step_count + w->r->other.step_count;
	struct range ranges[MAX_STEPS];
	uint64_t first[MAX_STEPS];
	struct box box;

	measure(w, &box, first, ranges);
	for (uint32_t i = 0; i < steps; i++) {
		uint64_t end = limit(w->r, i);

		if (first[i] >= end) {
			if (!(w->flags & REORDER_UNPACK))
				box_zero(&box, w->bytes, w->flags);
			return (struct cut){ 0 };
		}
		if (ranges[i].reach >= end - first[i])
			return choose_cut(w, &ranges[i], end - 1 - first[i]);
	}
	copy(w, &box);
	return (struct cut){ 0 };
}

/*
 * Cuts along one axis are a loop, so the depth depends on the steps and axes, not on their sizes.
 */
static void move_box(struct walk *w)
{
	struct cut cut = try_box(w);

	if (!cut.count)
		return;

	uint32_t k = cut.axis;
	uint64_t start = w->start[k];
	uint64_t count = w->count[k];

	while (cut.count) {
		uint64_t rest = w->count[k] - cut.count;

		w->count[k] = cut.count;
		move_box(w);
		w->start[k] += cut.count;
		w->count[k] = rest;
		cut = try_box(w);
		if (cut.count && cut.axis != k) {
			move_box(w);
			break;
		}
	}
	w->start[k] = start;
	w->count[k] = count;
}

/* Makes the current box the largest that starts at `at` and stops by `end`. Returns its size. */
static uint64_t next_box(struct walk *w, uint64_t at, uint64_t end)
{
	const struct indexing *packed = &w->r->packed;
	uint64_t size = 1;
	uint64_t index = at;
	bool whole = true;

	for (uint32_t k = packed->axis_count; k--;) {
		uint64_t extent = packed->axes[k].extent;
		uint64_t fit = whole ? (end - at) / size : 1;

		w->start[k] = index % extent;
		w->count[k] = fit < extent - w->start[k] ? fit : extent - w->start[k];
		whole = w->count[k] == extent;
		size *= w->count[k];
		index /= extent;
	}
	return size;
}

void reorder_range(const struct reorder *r, void *bytes, void *other, uint64_t offset,
		   uint64_t size, unsigned int flags)
{
	uint64_t end = offset + size;
	struct walk w;

	w.r = r;
	w.flags = r->flags | flags;
	w.bytes = bytes;
	w.other = other;
	w.offset = offset;
	if (w.flags & REORDER_BITS) {
		w.offset *= 8;
		end *= 8;
		/* The last byte's spare bits are padding. */
		if (size && end > r->packed.size && !(w.flags & REORDER_UNPACK))
			w.bytes[size - 1] = 0;
		end = end < r->packed.size ? end : r->packed.size;
	}
	for (uint64_t at = w.offset; at < end;) {
		at += next_box(&w, at, end);
		move_box(&w);
	}
	if (w.flags & BOX_STREAM)
		stream_end();
}

bool reorder_layouts(struct reorder *r, uint64_t width, uint32_t rank, const int64_t *dims,
		     const accel_layout *to, const accel_layout *from)
{
	/* Only a packed destination gets its padding, and a packed side's tiles need no cuts. */
	bool unpack = from && from->tile_count && !(to && to->tile_count);

	r->flags = unpack ? REORDER_UNPACK : 0;
	return indexing_packed(&r->packed, width, rank, dims, unpack ? from : to) &&
	       indexing_packed(&r->other, width, rank, dims, unpack ? to : from);
}
