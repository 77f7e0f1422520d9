/* SPDX-License-Identifier: MIT */
/*
 * Each block packs its own rows of a and columns of b, so every cut repeats some packing. Hence
 * one block for each thread and no more, as near to square as their number allows.
 */
#include "product.h"

/* Cuts fall between whole tiles of the inner loops, and between cache lines of c. */
#define ROW_STEP 4
#define COLUMN_STEP 16

/* Multiply-adds that take about as long as waking a thread. */
#define BLOCK_WORK 2e6F

/* Fetching an element of a or b costs about this many; that is most of a matrix-vector product. */
#define FETCH_WORK 6

/* OpenBLAS has a fixed number of work buffers, and each call in progress holds one. */
#define MAX_BLOCKS 64

static size_t steps_in(size_t length, size_t step)
{
	return (length - 1) / step + 1;
}

/* The time that a block takes, in multiply-adds. */
static float block_work(const struct product *whole, struct product_grid grid)
{
	float m = (float)whole->m / (float)grid.rows;
	float n = (float)whole->n / (float)grid.columns;

	return (m * n + FETCH_WORK * (m + n)) * (float)whole->k;
}

struct product_grid product_plan(const struct product *whole, size_t threads)
{
	struct product_grid best = { 1, 1 };
	float worthwhile = block_work(whole, best) / BLOCK_WORK;
	size_t blocks = smaller(threads, worthwhile < MAX_BLOCKS ? (size_t)worthwhile : MAX_BLOCKS);

	for (size_t rows = 1; rows <= smaller(blocks, steps_in(whole->m, ROW_STEP)); rows++) {
		size_t columns = smaller(blocks / rows, steps_in(whole->n, COLUMN_STEP));
		struct product_grid grid = { rows, columns };

		/* A tie goes to more rows: OpenBLAS repacks b faster than it repacks a. */
		if (block_work(whole, grid) <= block_work(whole, best))
			best = grid;
	}
	return best;
}

/* Where the index-th of some nearly equal parts of length starts. */
static size_t cut(size_t length, size_t step, size_t parts, size_t index)
{
	size_t steps = steps_in(length, step);

	return smaller((steps / parts * index + smaller(steps % parts, index)) * step, length);
}

struct product product_block(const struct product *whole, struct product_grid grid, size_t index,
			     size_t element_size)
{
	size_t sum_size = element_size == sizeof(int8_t) ? sizeof(int32_t) : element_size;
	size_t row = index / grid.columns;
	size_t column = index % grid.columns;
	size_t top = cut(whole->m, ROW_STEP, grid.rows, row);
	size_t left = cut(whole->n, COLUMN_STEP, grid.columns, column);

	return (struct product){
		.a = (const char *)whole->a + top * whole->k * element_size,
		.b = (const char *)whole->b + left * element_size,
		.c = (char *)whole->c + (top * whole->stride + left) * sum_size,
		.m = cut(whole->m, ROW_STEP, grid.rows, row + 1) - top,
		.n = cut(whole->n, COLUMN_STEP, grid.columns, column + 1) - left,
		.k = whole->k,
		.stride = whole->stride,
	};
}
