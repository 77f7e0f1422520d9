/* SPDX-License-Identifier: MIT */
/* A matrix product, and how to cut it into independent blocks for threads. */
#ifndef KERNELS_PRODUCT_H
#define KERNELS_PRODUCT_H

#include <stddef.h>
#include <stdint.h>

static inline size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* c[m,n] = a[m,k] b[k,n], row-major. No dimension is 0, and c overlaps neither a nor b. */
struct product {
	const void *a; /* its rows are k elements apart */
	const void *b;
	void *c; /* of their type, or s32 if that is s8 */
	size_t m, n, k;
	size_t stride; /* elements from one row of b or c to the next */
};

typedef void product_fn(const struct product *p);

/* c is cut into rows * columns blocks, none of them empty. */
struct product_grid {
	size_t rows;
	size_t columns;
};

struct product_grid product_plan(const struct product *whole, size_t threads);

/* The index-th block, as a product of its own. element_size is that of a and b. */
struct product product_block(const struct product *whole, struct product_grid grid, size_t index,
			     size_t element_size);

/* The largest m, n, k or stride that product_f32() takes. */
#define PRODUCT_F32_LIMIT INT32_MAX

/* Runs on the calling thread alone. A port without a BLAS supplies its own. */
void product_f32(const struct product *p);

#endif
