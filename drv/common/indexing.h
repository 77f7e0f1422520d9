/* SPDX-License-Identifier: MIT */
/*
 * Where each element of an array lies, as a small program over a list of counters.
 *
 * The first counters start as an element's index, and the next one as a byte within the element.
 * The steps turn them into coordinates, and each axis adds its counter times its stride to the
 * offset. Strides alone need no step. For elements that are not whole bytes, read bit for byte.
 */
#ifndef COMMON_INDEXING_H
#define COMMON_INDEXING_H

#include <accel/tiling.h>

#define INDEXING_STEPS (ACCEL_MAX_TILES * ACCEL_MAX_TILE_RANK)

/* A tile adds at most its rank to the axes, once there are that many. */
#define INDEXING_AXES (ACCEL_MAX_RANK + INDEXING_STEPS + 1)

/* Each dimension of a tile may take one for its quotient, and one for a missing dimension. */
#define INDEXING_COUNTERS (INDEXING_AXES + INDEXING_STEPS)

/*
 * A split is high = low / radix, low %= radix. A join undoes it, and so the program also runs
 * backward. Then a join that gives `bound` or more has started from padding.
 */
struct indexing_step {
	uint64_t radix;
	uint64_t bound;
	uint8_t high;
	uint8_t low;
	bool split;
};

struct indexing_axis {
	uint64_t extent; /* above 1 */
	int64_t stride;
	uint8_t counter;
};

struct indexing {
	uint64_t size; /* with padding; for strides, as if there were no gaps */
	uint32_t counter_count;
	uint32_t step_count;
	uint32_t axis_count;
	struct indexing_step steps[INDEXING_STEPS];
	struct indexing_axis axes[INDEXING_AXES]; /* major to minor */
};

/*
 * For elements of `width` bytes in a checked layout. No dimension is negative. False if the padded
 * size does not fit in 63 bits.
 */
bool indexing_packed(struct indexing *p, uint64_t width, uint32_t rank, const int64_t *dims,
		     const accel_layout *layout);

/* Strides count elements. The caller has checked that each element's offset fits in 63 bits. */
void indexing_strided(struct indexing *p, uint64_t width, uint32_t rank, const int64_t *dims,
		      const int64_t *strides);

#endif
