/* SPDX-License-Identifier: MIT */
/* Where an array's elements lie in memory, as XLA describes it. See accel_layout_parse(3). */
#ifndef ACCEL_TILING_H
#define ACCEL_TILING_H

#include <accel/types.h>

#define ACCEL_MAX_TILES 4
#define ACCEL_MAX_TILE_RANK 8

/* XLA's "*" in a tile: this dimension is first folded into the next more minor one. */
#define ACCEL_TILE_FOLD (-1)

/* Cuts up the most minor dimensions that the order, or the tile before it, has left. */
typedef struct accel_tile {
	uint32_t rank;
	int32_t dims[ACCEL_MAX_TILE_RANK]; /* major to minor */
} accel_tile;

/* It goes with a shape, which gives the rank. All zeros is row-major, and so is a NULL pointer. */
typedef struct accel_layout {
	uint8_t minor_to_major[ACCEL_MAX_RANK]; /* all zeros here too is row-major */
	uint32_t memory_space;			/* XLA's S(n), which moves no element */
	uint32_t tile_count;
	accel_tile tiles[ACCEL_MAX_TILES];
} accel_layout;
ACCEL_ASSERT_SIZE(accel_layout, 184);

#endif
