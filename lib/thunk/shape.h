/* SPDX-License-Identifier: MIT */
#ifndef THUNK_SHAPE_H
#define THUNK_SHAPE_H

#include <accel/layout.h>

/* Checks the dtype, the rank and each dimension, which may be an ACCEL_DIM(), and the size. */
accel_status shape_check(const accel_shape *shape);

/* A shape's text, valid to the end of the enclosing block. */
#define SHAPE_TEXT(shape) \
	accel_shape_format(shape, (char[ACCEL_SHAPE_TEXT_SIZE]){ 0 }, ACCEL_SHAPE_TEXT_SIZE)

/* The same with its layout. */
#define LAYOUT_TEXT(shape, layout)                                              \
	accel_layout_format(shape, layout, (char[ACCEL_LAYOUT_TEXT_SIZE]){ 0 }, \
			    ACCEL_LAYOUT_TEXT_SIZE)

/* Writes just "{1,0:T(2,2)}", as the relayout kernel takes it. Returns text. */
const char *layout_braces(const accel_layout *layout, uint32_t rank,
			  char text[ACCEL_LAYOUT_TEXT_SIZE]);

#endif
