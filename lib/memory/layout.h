/* SPDX-License-Identifier: MIT */
#ifndef MEMORY_LAYOUT_H
#define MEMORY_LAYOUT_H

#include "common/indexing.h"

#include <accel/layout.h>

/* Checks a caller's shape and layout, and works out where the elements lie. */
accel_status layout_place(struct indexing *p, const accel_shape *shape, const accel_layout *layout);

#endif
