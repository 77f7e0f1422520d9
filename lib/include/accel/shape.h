/* SPDX-License-Identifier: MIT */
/* Shapes as text, in XLA's notation: "f32[4,3]", "s32[]". ACCEL_DIM(k) is "?k", or "?" for 0. */
#ifndef ACCEL_SHAPE_H
#define ACCEL_SHAPE_H

#include <accel/base.h>

/* Holds any shape's text. */
#define ACCEL_SHAPE_TEXT_SIZE 704

/* A layout may follow if it is the row-major one, as in "f32[4,3]{1,0}". */
ACCEL_API accel_status accel_shape_parse(const char *text, accel_shape *shape);

/* Returns text, which is cut short if size is too small. */
ACCEL_API const char *accel_shape_format(const accel_shape *shape, char *text, size_t size);

/* Bytes in an array of this shape. Fails if it is malformed, too large or has an ACCEL_DIM(). */
ACCEL_API accel_status accel_shape_size(const accel_shape *shape, uint64_t *size);

#endif
