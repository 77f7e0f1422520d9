/* SPDX-License-Identifier: MIT */
/* XLA's rule for tiled layouts, an element at a time, and random arrays to try against it. */
#ifndef HARNESS_ARRAYS_H
#define HARNESS_ARRAYS_H

#include "harness/test.h"

/* The place of the element that is nth in row-major order. Also gives the padded count. */
uint64_t model_position(const accel_shape *shape, const accel_layout *layout, uint64_t n,
			uint64_t *padded);

uint64_t model_count(const accel_shape *shape);
uint64_t model_size(const accel_shape *shape, const accel_layout *layout);

/* A row-major array in a layout, with each byte of padding set to `pad`. The caller frees it. */
void *model_pack(const accel_shape *shape, const accel_layout *layout, const void *rows, int pad);

/* Of any element size, with a few thousand elements at most. */
accel_shape model_random_shape(void);
accel_layout model_random_layout(const accel_shape *shape);

/* The caller frees it. */
void *model_random_bytes(size_t size);

#endif
