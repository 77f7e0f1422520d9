/* SPDX-License-Identifier: MIT */
/*
 * Defines PRODUCT(), for a, b and c all of type ELEMENT. It is included once for each type.
 *
 * A strip of b, two vectors wide, is packed so that it stays in the L1 cache. Each few rows of a
 * then pass over it, with their sums in registers.
 */
#include "vector.h"

#define TILE_ROWS 6
#define STRIP_DEPTH 256
#define STRIP_WIDTH (2 * (size_t)VECTOR_SIZE / sizeof(ELEMENT))
#define PASTE(a, b) a##b
#define NAMED(product, part) PASTE(product, part)
#define VECTOR NAMED(PRODUCT, _vector)
#define TILE NAMED(PRODUCT, _tile)

typedef ELEMENT VECTOR __attribute__((vector_size(VECTOR_SIZE)));

/* Adds a[rows][depth] times the strip to c[rows][width]. */
static inline void TILE(const struct product *p, ELEMENT *c, const ELEMENT *a, const VECTOR *strip,
			size_t rows, size_t width, size_t depth)
{
	VECTOR sums[TILE_ROWS][2] = { 0 };
	const ELEMENT *row[TILE_ROWS];

	UNROLL
	for (size_t i = 0; i < TILE_ROWS; i++)
		row[i] = a + smaller(i, rows - 1) * p->k;
	for (size_t k = 0; k < depth; k++) {
		UNROLL
		for (size_t i = 0; i < TILE_ROWS; i++) {
			sums[i][0] += row[i][k] * strip[2 * k];
			sums[i][1] += row[i][k] * strip[2 * k + 1];
		}
	}
	UNROLL
	for (size_t i = 0; i < TILE_ROWS; i++) {
		union {
			VECTOR vectors[2];
			ELEMENT elements[STRIP_WIDTH];
		} sum = { { sums[i][0], sums[i][1] } };

		for (size_t j = 0; i < rows && j < width; j++)
			c[i * p->stride + j] += sum.elements[j];
	}
}

static void PRODUCT(const struct product *p)
{
	VECTOR strip[2 * STRIP_DEPTH] = { 0 };
	const ELEMENT *a = p->a;
	const ELEMENT *b = p->b;
	ELEMENT *c = p->c;

	for (size_t i = 0; i < p->m; i++)
		__builtin_memset(c + i * p->stride, 0, p->n * sizeof(ELEMENT));
	for (size_t k = 0; k < p->k; k += STRIP_DEPTH) {
		size_t depth = smaller(p->k - k, STRIP_DEPTH);

		for (size_t j = 0; j < p->n; j += STRIP_WIDTH) {
			size_t width = smaller(p->n - j, STRIP_WIDTH);

			for (size_t i = 0; i < depth; i++)
				__builtin_memcpy(&strip[2 * i], b + (k + i) * p->stride + j,
						 width * sizeof(ELEMENT));
			for (size_t i = 0; i < p->m; i += TILE_ROWS)
				TILE(p, c + i * p->stride + j, a + i * p->k + k, strip,
				     smaller(p->m - i, TILE_ROWS), width, depth);
		}
	}
}

#undef ELEMENT
#undef PRODUCT
