/* SPDX-License-Identifier: MIT */
/*
 * Layouts, as the host and the built-in kernels both read them. Freestanding. A NULL layout is
 * row-major. A function that returns a string returns NULL, or else what is wrong.
 */
#ifndef COMMON_LAYOUT_H
#define COMMON_LAYOUT_H

#include <accel/tiling.h>

/* Checks the order and the tiles, for a rank that is within the limit. */
const char *layout_fault(const accel_layout *layout, uint32_t rank);

/* Reads and checks "{1,0:T(2,2)}", and leaves *at after it. */
const char *layout_read(const char **at, accel_dtype dtype, uint32_t rank, accel_layout *layout);

/* The dimension that is the nth fastest. */
uint32_t layout_dimension(const accel_layout *layout, uint32_t rank, uint32_t n);

/* Whether two checked layouts have the same order and tiles, whatever their memory spaces. */
bool layout_equal(const accel_layout *a, const accel_layout *b, uint32_t rank);

#endif
