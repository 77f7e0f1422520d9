/* SPDX-License-Identifier: MIT */
/* Transfers that reorder an array within the staging copy. */
#ifndef MEMORY_ARRAY_H
#define MEMORY_ARRAY_H

#include <accel/layout.h>
#include <accel/transfer.h>

/*
 * transfer_run() between row-major memory and a slice that holds the array in a layout. It checks
 * the shape, the layout and the slice's size.
 */
accel_status array_transfer_run(accel_slice slice, const accel_layout *layout,
				accel_direction direction, void *host, const accel_shape *shape);

#endif
