/* SPDX-License-Identifier: MIT */
/* Puts a box's loops in the order that suits memory, and runs all but the innermost. */
#include "box.h"

#include "plane.h"

/* A shorter stretch has too many partial lines, which are slow to stream. */
#define STREAM_STRETCH 256

/* What may wait in a core's cache between a prefetch and its use. */
#define MAX_SLAB (INT64_C(512) << 10)
#define PLANES_AHEAD 4

void box_reverse(struct box *box)
{
	int64_t to = box->to;

	box->to = box->from;
	box->from = to;
	for (uint32_t i = 0; i < box->rank; i++) {
		struct box_axis *axis = &box->axes[i];

		*axis = (struct box_axis){ axis->count, axis->from, axis->to };
	}
}

/* The destination is then written from its lowest address to its highest. */
static void sort_axes(struct box *box)
{
	for (uint32_t i = 0; i < box->rank; i++) {
		struct box_axis axis = box->axes[i];
		uint32_t j = i;

		if (axis.to < 0) {
			box->to += axis.to * (axis.count - 1);
			box->from += axis.from * (axis.count - 1);
			axis = (struct box_axis){ axis.count, -axis.to, -axis.from };
		}
		for (; j && box->axes[j - 1].to < axis.to; j--)
			box->axes[j] = box->axes[j - 1];
		box->axes[j] = axis;
	}
}

static bool spans(int64_t outer, int64_t inner, int64_t count)
{
	return !__builtin_mul_overflow(inner, count, &inner) && inner == outer;
}

static void merge_axes(struct box *box)
{
	uint32_t rank = box->rank;

	box->rank = 0;
	for (uint32_t i = 0; i < rank; i++) {
		struct box_axis axis = box->axes[i];
		const struct box_axis *outer = &box->axes[box->rank ? box->rank - 1 : 0];

		if (box->rank && spans(outer->to, axis.to, axis.count) &&
		    spans(outer->from, axis.from, axis.count)) {
			axis.count *= outer->count;
			box->rank--;
		}
		box->axes[box->rank++] = axis;
	}
}

static struct box_axis take_axis(struct box *box, uint32_t index)
{
	struct box_axis axis = box->axes[index];

	for (box->rank--; index < box->rank; index++)
		box->axes[index] = box->axes[index + 1];
	return axis;
}

static struct box_axis take_innermost(struct box *box)
{
	return box->rank ? take_axis(box, box->rank - 1) : (struct box_axis){ 1, 0, 0 };
}

/* Simplifies the box, and takes out the run that is contiguous on both sides. */
static int64_t take_unit(struct box *box)
{
	sort_axes(box);
	merge_axes(box);
	if (box->rank && box->axes[box->rank - 1].to == 1 && box->axes[box->rank - 1].from == 1)
		return take_innermost(box).count;
	return 1;
}

/*
 * After the destination's contiguous axis comes the source's, until `run` bytes of the source make
 * up a line. Otherwise most of each line that is read would be wasted.
 */
static struct box_axis take_next(struct box *box, const struct plane *p, int64_t run)
{
	for (uint32_t i = 0; run < CACHE_LINE && p->x.from && i < box->rank; i++) {
		if (box->axes[i].from == run)
			return take_axis(box, i);
	}
	return take_innermost(box);
}

/* How much of the destination is contiguous. */
static int64_t stretch(const struct box *box, int64_t unit)
{
	for (uint32_t i = box->rank; i && box->axes[i - 1].to == unit; i--)
		unit *= box->axes[i - 1].count;
	return unit;
}

/* Moves the box's offsets on to the next position of its axes. False after the last. */
static bool advance(struct box *box, int64_t *index)
{
	for (uint32_t i = box->rank; i--;) {
		const struct box_axis *axis = &box->axes[i];

		if (++index[i] < axis->count) {
			box->to += axis->to;
			box->from += axis->from;
			return true;
		}
		index[i] = 0;
		box->to -= axis->to * (axis->count - 1);
		box->from -= axis->from * (axis->count - 1);
	}
	return false;
}

/*
 * Each of a row of tiles gives a part to each of several rows, so the source is read in as many
 * sweeps. Memory is faster in order, so the next such slab is prefetched that way meanwhile.
 */
static void plan_prefetch(struct plane *p, const struct box *box, const int64_t *index)
{
	const struct box_axis *sweeps = &box->axes[box->rank ? box->rank - 1 : 0];
	int64_t size = p->unit * p->x.count * p->y.count;
	int64_t sweep = size * p->z.count;

	p->ahead = PLANE_AHEAD;
	p->drift = 0;
	if (box->rank && sweeps->from == size && p->z.from == size * sweeps->count &&
	    sweep * sweeps->count <= MAX_SLAB) {
		p->ahead = sweep * sweeps->count + index[box->rank - 1] * (sweep - size);
		p->drift = size - p->z.from;
	} else if (size < PLANE_AHEAD && p->z.from > size && p->z.from < MAX_SLAB) {
		p->ahead = PLANES_AHEAD * p->z.from;
	}
}

static void copy_planes(struct box *box, struct plane *p, char *to, const char *from)
{
	int64_t index[BOX_AXES];

	p->x = take_innermost(box);
	p->y = take_next(box, p, p->unit);
	p->z = take_next(box, p, p->unit * (p->y.from == p->unit ? p->y.count : 1));

	plane_fn *copy = plane_choose(p);

	__builtin_memset(index, 0, box->rank * sizeof(*index));
	do {
		plan_prefetch(p, box, index);
		copy(p, to + box->to, from + box->from);
	} while (advance(box, index));
}

void box_copy(struct box *box, char *to, const char *from, unsigned int flags)
{
	struct plane p = { .unit = take_unit(box), .portable = flags & BOX_PORTABLE };
	struct writer writers[PLANE_WAYS];

	if (flags & BOX_STREAM && stretch(box, p.unit) >= STREAM_STRETCH)
		p.writers = writers;
	for (int i = 0; i < PLANE_WAYS; i++) {
		writers[i].next = NULL;
		writers[i].held = 0;
	}
	copy_planes(box, &p, to, from);
	for (int i = 0; i < PLANE_WAYS; i++)
		writer_flush(&writers[i]);
}

void box_zero(struct box *box, char *to, unsigned int flags)
{
	box->from = 0;
	for (uint32_t i = 0; i < box->rank; i++)
		box->axes[i].from = 0;
	box_copy(box, to, "", flags);
}

/* Bit offsets may be negative, so these shift and mask rather than divide. */
static void copy_bits(uint8_t *to, int64_t to_bit, const uint8_t *from, int64_t from_bit,
		      int64_t count)
{
	while (count) {
		int64_t to_shift = to_bit & 7;
		int64_t from_shift = from_bit & 7;
		int64_t n = 8 - (to_shift > from_shift ? to_shift : from_shift);
		uint8_t *byte = &to[to_bit >> 3];

		if (n == 8 && count >= 8) {
			n = count & ~INT64_C(7);
			__builtin_memcpy(byte, &from[from_bit >> 3], (size_t)(n >> 3));
		} else {
			n = n < count ? n : count;

			unsigned int mask = ((1u << n) - 1) << to_shift;
			unsigned int bits = (unsigned int)from[from_bit >> 3] >> from_shift;

			*byte = (uint8_t)((*byte & ~mask) | (bits << to_shift & mask));
		}
		to_bit += n;
		from_bit += n;
		count -= n;
	}
}

void box_copy_bits(struct box *box, char *to, const char *from)
{
	int64_t unit = take_unit(box);
	int64_t index[BOX_AXES];

	__builtin_memset(index, 0, box->rank * sizeof(*index));
	do
		copy_bits((uint8_t *)to, box->to, (const uint8_t *)from, box->from, unit);
	while (advance(box, index));
}
