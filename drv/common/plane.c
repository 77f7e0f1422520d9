/* SPDX-License-Identifier: MIT */
/*
 * The vectors are the compiler's own, of 16 bytes, so this one source is SSE2, NEON or plain C.
 * Memory is the limit, and wider ones would gain little.
 */
#include "plane.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#define VECTOR ((int64_t)PLANE_VECTOR)
#define LINE INT64_C(64)

/* A transpose goes through a block of this many rows and bytes, which stays in the first cache. */
#define BLOCK_ROWS 64
#define BLOCK_WIDTH INT64_C(256)

typedef uint8_t v8 __attribute__((vector_size(PLANE_VECTOR)));
typedef uint16_t v16 __attribute__((vector_size(PLANE_VECTOR)));
typedef uint32_t v32 __attribute__((vector_size(PLANE_VECTOR)));
typedef uint64_t v64 __attribute__((vector_size(PLANE_VECTOR)));

INLINE v8 load(const char *from)
{
	v8 v;

	__builtin_memcpy(&v, from, sizeof(v));
	return v;
}

INLINE void store(char *to, v8 v, bool stream)
{
#ifdef __SSE2__
	if (stream) {
		_mm_stream_si128((__m128i *)to, (__m128i)v);
		return;
	}
#endif
	__builtin_memcpy(to, &v, sizeof(v));
}

void box_end_streaming(void)
{
#ifdef __SSE2__
	_mm_sfence();
#endif
}

/* Alternates the units of a and b. */
INLINE void zip(v8 *out, v8 a, v8 b, int64_t unit)
{
	if (unit == 1) {
		out[0] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
						 22, 7, 23);
		out[1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
						 14, 30, 15, 31);
	} else if (unit == 2) {
		out[0] = (v8)__builtin_shufflevector((v16)a, (v16)b, 0, 8, 1, 9, 2, 10, 3, 11);
		out[1] = (v8)__builtin_shufflevector((v16)a, (v16)b, 4, 12, 5, 13, 6, 14, 7, 15);
	} else if (unit == 4) {
		out[0] = (v8)__builtin_shufflevector((v32)a, (v32)b, 0, 4, 1, 5);
		out[1] = (v8)__builtin_shufflevector((v32)a, (v32)b, 2, 6, 3, 7);
	} else {
		out[0] = (v8)__builtin_shufflevector((v64)a, (v64)b, 0, 2);
		out[1] = (v8)__builtin_shufflevector((v64)a, (v64)b, 1, 3);
	}
}

/*
 * Transposes a matrix of `rows` rows that fills `count` vectors, both powers of two. Zipping its
 * two halves rotates each unit's index left by a bit, so log2(rows) rounds swap row and column.
 */
INLINE void shuffle(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t unit,
		    int64_t count, int64_t rows, bool stream)
{
	v8 v[PLANE_VECTOR];
	v8 zipped[PLANE_VECTOR];

	UNROLL
	for (int64_t i = 0; i < count; i++)
		v[i] = load(from + i * from_step);
	UNROLL
	for (int round = 0; round < __builtin_ctzll((uint64_t)rows); round++) {
		UNROLL
		for (int64_t i = 0; i < count / 2; i++)
			zip(&zipped[2 * i], v[i], v[i + count / 2], unit);
		UNROLL
		for (int64_t i = 0; i < count; i++)
			v[i] = zipped[i];
	}
	UNROLL
	for (int64_t i = 0; i < count; i++)
		store(to + i * to_step, v[i], stream);
}

INLINE void copy_units(const struct plane *p, char *to, const char *from, int64_t unit)
{
	/* A very short row, such as a pixel's channels, makes a poor inner loop. */
	bool across = p->x.count < 4 && p->y.count > p->x.count;
	struct box_axis inner = across ? p->y : p->x;
	struct box_axis outer = across ? p->x : p->y;

	for (int64_t j = 0; j < outer.count; j++) {
		for (int64_t i = 0; i < inner.count; i++)
			__builtin_memcpy(to + j * outer.to + i * inner.to,
					 from + j * outer.from + i * inner.from, (size_t)unit);
	}
}

void plane_copy(const struct plane *p, char *to, const char *from)
{
	switch (p->unit) {
	case 1:
		return copy_units(p, to, from, 1);
	case 2:
		return copy_units(p, to, from, 2);
	case 4:
		return copy_units(p, to, from, 4);
	case 8:
		return copy_units(p, to, from, 8);
	case 16:
		return copy_units(p, to, from, 16);
	default:
		return copy_units(p, to, from, p->unit);
	}
}

/* What the vectors left: the plane from column x and row y on. */
static void copy_rest(const struct plane *p, char *to, const char *from, int64_t x, int64_t y)
{
	struct plane rest = *p;

	rest.x.count -= x;
	rest.y.count -= y;
	if (rest.x.count && rest.y.count)
		plane_copy(&rest, to + x * p->x.to + y * p->y.to,
			   from + x * p->x.from + y * p->y.from);
}

/* Streaming stores must be aligned, and must not share their lines with plain ones. */
static inline bool may_stream(const struct plane *p, int64_t sizes)
{
	return p->stream && p->aligned && !(sizes % VECTOR);
}

/* Units of whole vectors, such as the rows of a tile. */
static void stream_runs(const struct plane *p, char *to, const char *from)
{
	struct plane q = *p;

	for (int64_t y = 0; y < q.y.count; y++) {
		for (int64_t x = 0; x < q.x.count; x++) {
			char *out = to + y * q.y.to + x * q.x.to;
			const char *in = from + y * q.y.from + x * q.x.from;

			for (int64_t i = 0; i < q.unit; i += VECTOR)
				store(out + i, load(in + i), true);
		}
	}
}

/* Each row repeats one unit, whose size divides a vector's. */
INLINE void fill(const struct plane *p, char *to, const char *from, int64_t unit, bool stream)
{
	int64_t size = p->x.count * unit;

	for (int64_t y = 0; y < p->y.count; y++) {
		char *out = to + y * p->y.to;
		char pattern[PLANE_VECTOR];

		UNROLL
		for (int64_t i = 0; i < VECTOR; i += unit)
			__builtin_memcpy(pattern + i, from + y * p->y.from, (size_t)unit);

		v8 v = load(pattern);

		for (int64_t i = 0; i < size - VECTOR; i += VECTOR)
			store(out + i, v, stream);
		store(out + size - VECTOR, v, stream);
	}
}

/* A few rows of the source become one, as in the tiles (2,1) and (4,1). */
INLINE void interleave(const struct plane *p, char *to, const char *from, int64_t unit,
		       int64_t ways, bool stream)
{
	int64_t end = p->y.count * unit / VECTOR * VECTOR;
	int64_t step = p->x.from;

	for (int64_t i = 0; i < end; i += VECTOR)
		shuffle(to + i * ways, VECTOR, from + i, step, unit, ways, ways, stream);
	if (end / unit < p->y.count)
		copy_rest(p, to, from, 0, end / unit);
}

INLINE void deinterleave(const struct plane *p, char *to, const char *from, int64_t unit,
			 int64_t ways, bool stream)
{
	int64_t end = p->x.count * unit / VECTOR * VECTOR;
	int64_t step = p->y.to;

	for (int64_t i = 0; i < end; i += VECTOR)
		shuffle(to + i, step, from + i * ways, VECTOR, unit, ways, VECTOR / unit, stream);
	if (end / unit < p->x.count)
		copy_rest(p, to, from, end / unit, 0);
}

INLINE void transpose_squares(const struct plane *p, char *to, const char *from, int64_t unit)
{
	int64_t side = VECTOR / unit;
	int64_t columns = p->x.count / side * side;
	int64_t rows = p->y.count / side * side;
	struct plane top = *p;

	for (int64_t x = 0; x < columns; x += side) {
		for (int64_t y = 0; y < rows; y += side)
			shuffle(to + y * top.y.to + x * unit, top.y.to,
				from + x * top.x.from + y * unit, top.x.from, unit, side, side,
				false);
	}
	top.y.count = rows;
	copy_rest(&top, to, from, columns, 0);
	copy_rest(p, to, from, 0, rows);
}

static inline int64_t row_edges(const struct plane *p)
{
	return p->y.to | p->x.count * p->unit;
}

/* One copy of a loop for each constant, and for each kind of store. */
#define VARIANT(name, sizes, loop, ...)                                     \
	static void name(const struct plane *p, char *to, const char *from) \
	{                                                                   \
		if (may_stream(p, sizes))                                   \
			loop(p, to, from, __VA_ARGS__, true);               \
		else                                                        \
			loop(p, to, from, __VA_ARGS__, false);              \
	}

#define VARIANTS(unit)                                                                \
	VARIANT(fill_##unit, row_edges(p), fill, unit)                                \
	VARIANT(interleave_2x##unit, p->y.count *(unit), interleave, unit, 2)         \
	VARIANT(interleave_4x##unit, p->y.count *(unit), interleave, unit, 4)         \
	VARIANT(deinterleave_2x##unit, row_edges(p), deinterleave, unit, 2)           \
	VARIANT(deinterleave_4x##unit, row_edges(p), deinterleave, unit, 4)           \
	static void squares_##unit(const struct plane *p, char *to, const char *from) \
	{                                                                             \
		transpose_squares(p, to, from, unit);                                 \
	}

VARIANTS(1)
VARIANTS(2)
VARIANTS(4)
VARIANTS(8)

struct loops {
	plane_fn *fill;
	plane_fn *interleave[2]; /* two ways, and four */
	plane_fn *deinterleave[2];
	plane_fn *squares;
};

#define LOOPS(unit)                                                                      \
	{                                                                                \
		fill_##unit, { interleave_2x##unit, interleave_4x##unit },               \
			{ deinterleave_2x##unit, deinterleave_4x##unit }, squares_##unit \
	}

static const struct loops *vector_loops(int64_t unit)
{
	static const struct loops loops[] = { LOOPS(1), LOOPS(2), LOOPS(4), LOOPS(8) };

	return unit > 8 || unit & (unit - 1) ? NULL : &loops[__builtin_ctzll((uint64_t)unit)];
}

static int64_t least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

/* Both sides move in whole lines, even where their strides put all rows in one set of the cache. */
static void transpose_blocks(const struct plane *p, char *to, const char *from)
{
	_Alignas(LINE) char block[BLOCK_ROWS * BLOCK_WIDTH];
	const struct loops *loops = vector_loops(p->unit);
	/* A narrow first block puts the edges of the others between lines. */
	int64_t width = (BLOCK_WIDTH - (int64_t)((uintptr_t)to % LINE)) / p->unit;
	struct plane in = { p->unit, p->x, { 0, BLOCK_WIDTH, p->y.from } };
	struct plane out = { .x = { 0, p->y.to, BLOCK_WIDTH }, .y = { 1, 0, 0 } };

	for (int64_t x = 0; x < p->x.count; x += in.x.count, width = BLOCK_WIDTH / p->unit) {
		in.x.count = least(width, p->x.count - x);
		out.unit = in.x.count * p->unit;
		for (int64_t y = 0; y < p->y.count; y += BLOCK_ROWS) {
			char *corner = to + x * p->unit + y * p->y.to;
			bool lines = !(((uintptr_t)corner | (uint64_t)(p->y.to | out.unit)) % LINE);

			out.x.count = in.y.count = least(BLOCK_ROWS, p->y.count - y);
			(loops ? loops->squares : plane_copy)(&in, block,
							      from + x * p->x.from + y * p->unit);
			(p->stream && lines ? stream_runs : plane_copy)(&out, corner, block);
		}
	}
}

static bool is_ways(int64_t count)
{
	return count == 2 || count == 4;
}

/* The source is contiguous along y, and the destination along x. */
static plane_fn *choose_transpose(const struct plane *p, const struct loops *loops)
{
	if (loops && is_ways(p->x.count) && p->y.to == p->x.count * p->unit)
		return loops->interleave[p->x.count / 4];
	if (loops && is_ways(p->y.count) && p->x.from == p->y.count * p->unit)
		return loops->deinterleave[p->y.count / 4];
	if (p->x.count * p->unit > LINE && p->y.count * p->unit >= VECTOR)
		return transpose_blocks;
	return loops ? loops->squares : plane_copy;
}

plane_fn *plane_choose(const struct plane *p)
{
	const struct loops *loops = vector_loops(p->unit);

	if (p->x.to == p->unit && !p->x.from && loops && p->x.count * p->unit >= VECTOR)
		return loops->fill;
	if (p->x.to == p->unit && p->y.from == p->unit && p->unit < LINE)
		return choose_transpose(p, loops);
	return may_stream(p, p->unit | p->x.to | p->y.to) ? stream_runs : plane_copy;
}
