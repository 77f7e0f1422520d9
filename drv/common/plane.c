/* SPDX-License-Identifier: MIT */
/* The loops that need no shuffle, and the choice among all of them. */
#include "plane.h"

/* A transpose goes through a block of this many rows and bytes, which stays in the first cache. */
#define BLOCK_ROWS 64
#define BLOCK_WIDTH INT64_C(256)

/* Wide vectors leave more of a row to the plain loop, which only a long row makes up for. */
#define WIDE_ROW 64

/* `unit` is the plane's as a constant, or 0. */
INLINE void copy_units(const struct plane *p, char *to, const char *from, int64_t unit)
{
	/* A very short row, such as a pixel's channels, makes a poor inner loop. */
	bool across = p->x.count < 4 && p->y.count > p->x.count;
	struct box_axis inner = across ? p->y : p->x;
	struct box_axis outer = across ? p->x : p->y;

	for (int64_t j = 0; j < outer.count; j++) {
		for (int64_t i = 0; i < inner.count; i++)
			__builtin_memcpy(to + j * outer.to + i * inner.to,
					 from + j * outer.from + i * inner.from,
					 (size_t)(unit ?: p->unit));
	}
}

PLANE_FN(copy_1, copy_units, 1)
PLANE_FN(copy_2, copy_units, 2)
PLANE_FN(copy_4, copy_units, 4)
PLANE_FN(copy_8, copy_units, 8)
PLANE_FN(copy_16, copy_units, 16)
PLANE_FN(copy_any, copy_units, 0)

/* The plain loop, which does any plane. */
static plane_fn *plain_loop(int64_t unit)
{
	static plane_fn *const sized[] = {
		[1] = copy_1, [2] = copy_2, [4] = copy_4, [8] = copy_8, [16] = copy_16
	};

	return unit <= 16 && sized[unit] ? sized[unit] : copy_any;
}

void plane_copy_rest(struct plane p, char *to, const char *from, int64_t x, int64_t y)
{
	p.x.count -= x;
	p.y.count -= y;
	p.z.count = 1;
	if (p.x.count && p.y.count)
		plain_loop(p.unit)(&p, to + x * p.x.to + y * p.y.to,
				   from + x * p.x.from + y * p.y.from);
}

INLINE void stream_run(struct writer *w, char *to, const char *from, int64_t unit, int64_t ahead)
{
	int64_t at = 0;

	/* Stores that follow each other still fill whole lines, so these need no writer. */
	if (!(((uintptr_t)to | (uint64_t)unit) % LANE)) {
		for (; unit - at >= CACHE_LINE; at += CACHE_LINE) {
			prefetch(from + at, ahead);
			stream_lanes(to + at, from + at);
		}
		for (; at < unit; at += LANE)
			stream_lane(to + at, from + at);
	}
	for (int64_t size; at < unit; at += size) {
		char *out = writer_begin(w, to + at);
		int64_t i = 0;

		size = least(unit - at, WRITER_PIECE);
		for (; size - i >= CACHE_LINE; i += CACHE_LINE) {
			prefetch(from + at + i, ahead);
			move_lanes(out + i, from + at + i);
		}
		if (i < size)
			__builtin_memcpy(out + i, from + at + i, (size_t)(size - i));
		writer_end(w, size, stream_lanes, move_lanes);
	}
}

/* For long units, such as the rows of a tile. The CPU does not foresee the jumps between them. */
INLINE void stream_units(const struct plane *p, char *to, const char *from)
{
	int64_t ahead = p->unit < PLANE_AHEAD ? (int64_t)(2 * (uint64_t)p->x.from) : PLANE_AHEAD;

	for (int64_t y = 0; y < p->y.count; y++) {
		for (int64_t x = 0; x < p->x.count; x++)
			stream_run(p->writers, to + y * p->y.to + x * p->x.to,
				   from + y * p->y.from + x * p->x.from, p->unit, ahead);
	}
}

PLANE_FN(stream_runs, stream_units)

/* For vectors along an axis of this many units. NULL if there are none for the unit. */
static const struct plane_loops *vector_loops(const struct plane *p, int64_t count)
{
#ifdef __hexagon__
	/* It would load each vector byte by byte, as it has no unaligned access of that size. */
	return NULL;
#else
	int order = __builtin_ctzll((uint64_t)p->unit);

	if (p->unit != INT64_C(1) << order || p->unit > 8 || count * p->unit < LANE)
		return NULL;
#ifdef __x86_64__
	if (count * p->unit >= WIDE_ROW && !p->portable && __builtin_cpu_supports("avx2"))
		return &plane_avx2[order];
#endif
	return &plane_portable[order];
#endif
}

/* Both sides move in whole lines, even where their strides put all rows in one set of the cache. */
static void transpose_plane(const struct plane *p, char *to, const char *from)
{
	_Alignas(CACHE_LINE) char block[BLOCK_ROWS * BLOCK_WIDTH];
	const struct plane_loops *loops = vector_loops(p, p->x.count);
	plane_fn *gather = loops ? loops->transpose : plain_loop(p->unit);
	/* A narrow first block puts the edges of the others between lines. */
	int64_t width = (BLOCK_WIDTH - (int64_t)((uintptr_t)to % CACHE_LINE)) / p->unit;
	struct plane in = { p->unit, p->x, { 0, BLOCK_WIDTH, p->y.from }, .z = { 1 } };
	struct plane out = {
		.x = { 0, p->y.to, BLOCK_WIDTH }, .y = { 1 }, .z = { 1 }, .writers = p->writers
	};

	for (int64_t x = 0; x < p->x.count; x += in.x.count, width = BLOCK_WIDTH / p->unit) {
		in.x.count = least(width, p->x.count - x);
		out.unit = in.x.count * p->unit;
		for (int64_t y = 0; y < p->y.count; y += BLOCK_ROWS) {
			char *corner = to + x * p->unit + y * p->y.to;
			uint64_t edges = (uintptr_t)corner | (uint64_t)(p->y.to | out.unit);

			out.x.count = in.y.count = least(BLOCK_ROWS, p->y.count - y);
			gather(&in, block, from + x * p->x.from + y * p->unit);
			if (p->writers && !(edges % CACHE_LINE))
				stream_runs(&out, corner, block);
			else
				copy_any(&out, corner, block);
		}
	}
}

PLANE_FN(transpose_blocks, transpose_plane)

/* Whether `few` is an axis of 2 or 4 units that lie side by side, with no gap to the next such. */
static bool interleaved(const struct plane *p, const struct box_axis *few, int64_t next)
{
	return (few->count == 2 || few->count == PLANE_WAYS) && next == few->count * p->unit;
}

/* The source is contiguous along y, and the destination along x. */
static plane_fn *choose_transpose(const struct plane *p)
{
	const struct plane_loops *along_x = vector_loops(p, p->x.count);
	const struct plane_loops *along_y = vector_loops(p, p->y.count);

	if (along_y && interleaved(p, &p->x, p->y.to))
		return along_y->interleave[p->x.count / PLANE_WAYS];
	if (along_x && interleaved(p, &p->y, p->x.from))
		return along_x->deinterleave[p->y.count / PLANE_WAYS];
	if (p->x.count * p->unit > CACHE_LINE && p->y.count * p->unit >= LANE)
		return transpose_blocks;
	return along_x ? along_x->transpose : plain_loop(p->unit);
}

plane_fn *plane_choose(const struct plane *p)
{
	const struct plane_loops *loops = vector_loops(p, p->x.count);

	if (p->unit >= CACHE_LINE)
		return p->writers ? stream_runs : copy_any;
	if (p->x.to == p->unit && !p->x.from && loops)
		return loops->fill;
	if (p->x.to == p->unit && p->y.from == p->unit)
		return choose_transpose(p);
	return plain_loop(p->unit);
}
