/* SPDX-License-Identifier: MIT */
#ifndef THUNK_SHAPE_H
#define THUNK_SHAPE_H

#include <accel/shape.h>

/* Checks the dtype, the rank and each dimension, which may be an ACCEL_DIM(), and the size. */
accel_status shape_check(const accel_shape *shape);

/* A shape's text, valid to the end of the enclosing block. */
#define SHAPE_TEXT(shape) \
	accel_shape_format(shape, (char[ACCEL_SHAPE_TEXT_SIZE]){ 0 }, ACCEL_SHAPE_TEXT_SIZE)

#endif
