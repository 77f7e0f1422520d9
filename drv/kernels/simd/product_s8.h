/* SPDX-License-Identifier: MIT */
/*
 * s8 x s8 -> s32, exact modulo 2^32.
 *
 * dot_pairs() takes two steps along k at once, so both matrices are widened to 16 bits and laid
 * out in pairs along k. A block of b is packed once, into panels a tile wide; a few rows of a at
 * a time then sweep it, one tile of c in registers. Padding is zero, so it adds nothing.
 */
#ifndef KERNELS_SIMD_PRODUCT_S8_H
#define KERNELS_SIMD_PRODUCT_S8_H

#include "vector.h"

/* PACK_ROWS * 2 sums, two vectors of b, one of a and a product fill AVX2's 16 registers. */
#define TILE_VECTORS 2
#define TILE_COLUMNS (TILE_VECTORS * LANES)

/* Rows of b that a vector-matrix product reads side by side, between loads and stores of c. */
#define SWEEP_ROWS 8

/* Pads to an even count. */
static inline void widen(int16_t *out, const int8_t *in, size_t count)
{
	size_t i = 0;

	for (; i + 2 * LANES <= count; i += 2 * LANES)
		store(out + i, (vu32)load_s8_as_s16(in + i));
	for (; i < count; i++)
		out[i] = (int16_t)in[i];
	if (count % 2)
		out[count] = 0;
}

static inline void pack_a(struct simd_packing *packing, const int8_t *a, size_t stride, size_t rows,
			  size_t depth)
{
	for (size_t i = 0; i < rows; i++)
		widen(packing->a[i], a + i * stride, depth);
	for (size_t i = rows; i < PACK_ROWS; i++)
		__builtin_memset(packing->a[i], 0, (depth + depth % 2) * sizeof(int16_t));
}

/* Elements from one panel of packed b to the next. */
static inline size_t panel_size(size_t depth)
{
	return (depth + depth % 2) * TILE_COLUMNS;
}

static inline void pack_b(struct simd_packing *packing, const int8_t *b, size_t stride,
			  size_t depth, size_t columns)
{
	for (size_t k = 0; k < depth; k += 2) {
		const int8_t *even = b + k * stride;
		/* A last row without a partner meets a zero in a, so any partner will do. */
		const int8_t *odd = k + 1 < depth ? even + stride : even;
		size_t at = k * TILE_COLUMNS;
		size_t j = 0;

		for (; j + TILE_COLUMNS <= columns; j += TILE_COLUMNS, at += panel_size(depth)) {
			UNROLL
			for (size_t v = 0; v < TILE_COLUMNS; v += LANES)
				store(&packing->b[at + 2 * v],
				      (vu32)load_s8_pairs(even + j + v, odd + j + v));
		}
		if (j == columns)
			continue;
		__builtin_memset(&packing->b[at], 0, 2 * TILE_COLUMNS * sizeof(int16_t));
		for (; j < columns; j++) {
			packing->b[at++] = (int16_t)even[j];
			packing->b[at++] = (int16_t)odd[j];
		}
	}
}

/* Multiplies packed a by one panel. Apart, so that it has all the registers to itself. */
__attribute__((noinline)) static void multiply_tile(vu32 tile[PACK_ROWS][TILE_VECTORS],
						    const struct simd_packing *packing,
						    const int16_t *panel, size_t depth)
{
	vu32 sums[PACK_ROWS][TILE_VECTORS] = { 0 };

	for (size_t k = 0; k < depth; k += 2, panel += 2 * TILE_COLUMNS) {
		vs16 left = (vs16)load(panel);
		vs16 right = (vs16)load(panel + 2 * LANES);

		UNROLL
		for (size_t i = 0; i < PACK_ROWS; i++) {
			vs16 pair = (vs16)load_splat(&packing->a[i][k]);

			sums[i][0] += dot_pairs(pair, left);
			sums[i][1] += dot_pairs(pair, right);
		}
	}
	UNROLL
	for (size_t i = 0; i < PACK_ROWS; i++) {
		tile[i][0] = sums[i][0];
		tile[i][1] = sums[i][1];
	}
}

/* Writes one row of a tile to c, or adds it. */
static inline void put_row(uint32_t *c, const vu32 sums[TILE_VECTORS], size_t columns, bool add)
{
	if (columns < TILE_COLUMNS) {
		for (size_t j = 0; j < columns; j++)
			c[j] = sums[j / LANES][j % LANES] + (add ? c[j] : 0);
		return;
	}
	UNROLL
	for (size_t v = 0; v < TILE_VECTORS; v++)
		store(c + v * LANES, add ? sums[v] + load(c + v * LANES) : sums[v]);
}

/* The share of c that comes from the block of b whose corner is at row k and column left. */
static void multiply_block(const struct product *p, struct simd_packing *packing, size_t k,
			   size_t left)
{
	size_t depth = smaller(p->k - k, PACK_DEPTH);
	size_t columns = smaller(p->n - left, PACK_COLUMNS);

	pack_b(packing, (const int8_t *)p->b + k * p->stride + left, p->stride, depth, columns);
	for (size_t top = 0; top < p->m; top += PACK_ROWS) {
		size_t rows = smaller(p->m - top, PACK_ROWS);
		uint32_t *c = (uint32_t *)p->c + top * p->stride + left;
		const int16_t *panel = packing->b;

		pack_a(packing, (const int8_t *)p->a + top * p->k + k, p->k, rows, depth);
		for (size_t j = 0; j < columns; j += TILE_COLUMNS, panel += panel_size(depth)) {
			vu32 tile[PACK_ROWS][TILE_VECTORS];

			multiply_tile(tile, packing, panel, depth);
			for (size_t i = 0; i < rows; i++)
				put_row(c + i * p->stride + j, tile[i], columns - j, k > 0);
		}
	}
}

static uint32_t dot_s8(const int8_t *a, const int8_t *b, size_t count)
{
	vu32 sums = { 0 };
	uint32_t sum = 0;
	size_t i = 0;

	for (; i + 2 * LANES <= count; i += 2 * LANES)
		sums += dot_pairs(load_s8_as_s16(a + i), load_s8_as_s16(b + i));
	UNROLL
	for (size_t lane = 0; lane < LANES; lane++)
		sum += sums[lane];
	for (; i < count; i++)
		sum += (uint32_t)(a[i] * b[i]);
	return sum;
}

/* Adds to the only row of c what comes from up to SWEEP_ROWS rows of b, starting at row k. */
static void sweep_rows(const struct product *p, size_t k)
{
	size_t depth = smaller(p->k - k, SWEEP_ROWS);
	int16_t a[SWEEP_ROWS];
	const int8_t *b[SWEEP_ROWS];
	uint32_t *c = p->c;
	size_t n = p->n;
	size_t j = 0;

	UNROLL
	for (size_t i = 0; i < SWEEP_ROWS; i++) {
		a[i] = (int16_t)(i < depth ? ((const int8_t *)p->a)[k + i] : 0);
		b[i] = (const int8_t *)p->b + (k + smaller(i, depth - 1)) * p->stride;
	}
	for (; j + LANES <= n; j += LANES) {
		vu32 sums = load(c + j);

		UNROLL
		for (size_t i = 0; i < SWEEP_ROWS; i += 2)
			sums += dot_pairs((vs16)load_splat(&a[i]),
					  load_s8_pairs(b[i] + j, b[i + 1] + j));
		store(c + j, sums);
	}
	for (; j < n; j++) {
		UNROLL
		for (size_t i = 0; i < SWEEP_ROWS; i++)
			c[j] += (uint32_t)(a[i] * b[i][j]);
	}
}

/* With a vector on either side each element of the matrix is used once, so packing cannot pay. */
static void product_s8(const struct product *p, struct simd_packing *packing)
{
	uint32_t *c = p->c;

	if (p->stride == 1) {
		for (size_t i = 0; i < p->m; i++)
			c[i] = dot_s8((const int8_t *)p->a + i * p->k, p->b, p->k);
	} else if (p->m == 1) {
		__builtin_memset(c, 0, p->n * sizeof(*c));
		for (size_t k = 0; k < p->k; k += SWEEP_ROWS)
			sweep_rows(p, k);
	} else {
		for (size_t k = 0; k < p->k; k += PACK_DEPTH) {
			for (size_t left = 0; left < p->n; left += PACK_COLUMNS)
				multiply_block(p, packing, k, left);
		}
	}
}

#endif
