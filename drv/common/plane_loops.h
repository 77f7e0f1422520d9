/* SPDX-License-Identifier: MIT */
/*
 * The vector loops, for any width. A vector is one or more lanes of 16 bytes, each of which works
 * on a part of its own, since crossing lanes is slow. The including file gives:
 *
 *   vector, PLANE_LOOPS      the type, and the name of the table to define
 *   load_lanes(from, step)   lane i comes from i * step bytes on; store_lanes() likewise
 *   zip(out, a, b, unit)     in each lane, alternates the units of a and b into out[0] and out[1]
 *   stream_one(to, v)        an aligned store that bypasses the cache, if there is such a thing
 */
#include "plane.h"

#define UNROLL _Pragma("GCC unroll 16")
#define UNROLL_TWICE _Pragma("GCC unroll 2")

#define VECTOR ((int64_t)sizeof(vector))

INLINE vector load(const char *from)
{
	vector v;

	__builtin_memcpy(&v, from, sizeof(v));
	return v;
}

INLINE void store(char *to, vector v)
{
	__builtin_memcpy(to, &v, sizeof(v));
}

static inline void stream_one_line(char *to, const char *from)
{
	UNROLL
	for (int64_t i = 0; i < CACHE_LINE; i += VECTOR)
		stream_one(to + i, load(from + i));
}

/* Upward, so that `to` may overlap `from` from below. */
static inline void move_one_line(char *to, const char *from)
{
	UNROLL
	for (int64_t i = 0; i < CACHE_LINE; i += VECTOR)
		store(to + i, load(from + i));
}

INLINE char *begin_piece(const struct plane *p, int64_t row, char *to)
{
	return p->writers ? writer_begin(&p->writers[row], to) : to;
}

INLINE void end_piece(const struct plane *p, int64_t row, int64_t size)
{
	if (p->writers)
		writer_end(&p->writers[row], size, stream_one_line, move_one_line);
}

/*
 * Transposes a matrix of `rows` rows that fills `count` lanes, both powers of two. Zipping its two
 * halves rotates each unit's index left by a bit, so log2(rows) rounds swap row and column.
 */
INLINE void shuffle(vector *v, int64_t count, int64_t rows, int64_t unit)
{
	vector zipped[LANE];

	UNROLL
	for (int round = 0; round < __builtin_ctzll((uint64_t)rows); round++) {
		UNROLL
		for (int64_t i = 0; i < count / 2; i++)
			zip(&zipped[2 * i], v[i], v[i + count / 2], unit);
		UNROLL
		for (int64_t i = 0; i < count; i++)
			v[i] = zipped[i];
	}
}

INLINE void fill(const struct plane *p, char *to, const char *from, int64_t unit)
{
	int64_t end = p->x.count * unit;

	for (int64_t y = 0; y < p->y.count; y++) {
		char *row = to + y * p->y.to;
		char pattern[VECTOR];

		UNROLL
		for (int64_t i = 0; i < VECTOR; i += unit)
			__builtin_memcpy(pattern + i, from + y * p->y.from, (size_t)unit);

		vector v = load(pattern);

		for (int64_t at = 0, size; at < end; at += size) {
			char *out = begin_piece(p, 0, row + at);

			/* The last store overlaps the one before, so no piece may be shorter. */
			size = end - at <= WRITER_PIECE ? end - at : WRITER_PIECE - VECTOR;
			for (int64_t i = 0; i < size - VECTOR; i += VECTOR)
				store(out + i, v);
			store(out + size - VECTOR, v);
			end_piece(p, 0, size);
		}
	}
}

/* These two do `size` bytes of each of the separate rows, which are `step` apart. */
INLINE void interleave_piece(const struct plane *p, char *to, const char *from, int64_t step,
			     int64_t size, int64_t unit, int64_t ways)
{
	char *out = begin_piece(p, 0, to);
	vector v[PLANE_WAYS];

	UNROLL_TWICE
	for (int64_t i = 0; i < size; i += VECTOR) {
		UNROLL
		for (int64_t k = 0; k < ways; k++)
			v[k] = load(from + k * step + i);
		shuffle(v, ways, ways, unit);
		UNROLL
		for (int64_t k = 0; k < ways; k++)
			store_lanes(out + i * ways + k * LANE, ways * LANE, v[k]);
	}
	end_piece(p, 0, size * ways);
}

INLINE void deinterleave_piece(const struct plane *p, char *to, const char *from, int64_t step,
			       int64_t size, int64_t unit, int64_t ways)
{
	char *out[PLANE_WAYS];
	vector v[PLANE_WAYS];

	UNROLL
	for (int64_t k = 0; k < ways; k++)
		out[k] = begin_piece(p, k, to + k * step);
	UNROLL_TWICE
	for (int64_t i = 0; i < size; i += VECTOR) {
		UNROLL
		for (int64_t k = 0; k < ways * VECTOR; k += CACHE_LINE)
			prefetch(from + i * ways + k, p->ahead);
		UNROLL
		for (int64_t k = 0; k < ways; k++)
			v[k] = load_lanes(from + i * ways + k * LANE, ways * LANE);
		shuffle(v, ways, LANE / unit, unit);
		UNROLL
		for (int64_t k = 0; k < ways; k++)
			store(out[k] + i, v[k]);
	}
	UNROLL
	for (int64_t k = 0; k < ways; k++)
		end_piece(p, k, size);
}

/* A whole piece has a constant size, which makes it much cheaper to pass on. */
INLINE void interleave(const struct plane *p, char *to, const char *from, int64_t unit,
		       int64_t ways)
{
	int64_t end = p->y.count * unit & -VECTOR;
	int64_t piece = WRITER_PIECE / ways;
	int64_t at = 0;

	for (; end - at >= piece; at += piece)
		interleave_piece(p, to + at * ways, from + at, p->x.from, piece, unit, ways);
	for (; at < end; at += VECTOR)
		interleave_piece(p, to + at * ways, from + at, p->x.from, VECTOR, unit, ways);
	if (end < p->y.count * unit)
		plane_copy_rest(*p, to, from, 0, end / unit);
}

INLINE void deinterleave(const struct plane *p, char *to, const char *from, int64_t unit,
			 int64_t ways)
{
	int64_t end = p->x.count * unit & -VECTOR;
	int64_t piece = WRITER_PIECE / ways;
	int64_t at = 0;

	for (; end - at >= piece; at += piece)
		deinterleave_piece(p, to + at, from + at * ways, p->y.to, piece, unit, ways);
	for (; at < end; at += VECTOR)
		deinterleave_piece(p, to + at, from + at * ways, p->y.to, VECTOR, unit, ways);
	if (end < p->x.count * unit)
		plane_copy_rest(*p, to, from, end / unit, 0);
}

INLINE void transpose(const struct plane *p, char *to, const char *from, int64_t unit)
{
	int64_t side = LANE / unit;
	int64_t columns = p->x.count & -(VECTOR / unit);
	struct plane top = *p;
	vector v[LANE];

	top.y.count &= -side;
	for (int64_t x = 0, in = top.x.from, out = top.y.to; x < columns; x += VECTOR / unit) {
		for (int64_t y = 0, rows = top.y.count; y < rows; y += side) {
			UNROLL
			for (int64_t k = 0; k < side; k++)
				v[k] = load_lanes(from + (x + k) * in + y * unit, side * in);
			shuffle(v, side, side, unit);
			UNROLL
			for (int64_t k = 0; k < side; k++)
				store(to + (y + k) * out + x * unit, v[k]);
		}
	}
	plane_copy_rest(top, to, from, columns, 0);
	plane_copy_rest(*p, to, from, 0, top.y.count);
}

#define DEFINE_LOOPS(unit)                                     \
	PLANE_FN(fill_##unit, fill, unit)                      \
	PLANE_FN(interleave_2x##unit, interleave, unit, 2)     \
	PLANE_FN(interleave_4x##unit, interleave, unit, 4)     \
	PLANE_FN(deinterleave_2x##unit, deinterleave, unit, 2) \
	PLANE_FN(deinterleave_4x##unit, deinterleave, unit, 4) \
	PLANE_FN(transpose_##unit, transpose, unit)

DEFINE_LOOPS(1)
DEFINE_LOOPS(2)
DEFINE_LOOPS(4)
DEFINE_LOOPS(8)

#define LOOPS(unit)                                                                        \
	{                                                                                  \
		fill_##unit, { interleave_2x##unit, interleave_4x##unit },                 \
			{ deinterleave_2x##unit, deinterleave_4x##unit }, transpose_##unit \
	}

const struct plane_loops PLANE_LOOPS[4] = { LOOPS(1), LOOPS(2), LOOPS(4), LOOPS(8) };
