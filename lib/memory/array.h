/* SPDX-License-Identifier: MIT */
/* Transfers that reorder an array within the staging copy. */
#ifndef MEMORY_ARRAY_H
#define MEMORY_ARRAY_H

#include "common/reorder.h"

#include <accel/layout.h>
#include <accel/transfer.h>

/*
 * transfer_run() between row-major memory and a slice that holds the array in a layout. It checks
 * the shape, the layout and the slice's size.
 */
accel_status array_transfer_run(accel_slice slice, const accel_layout *layout,
				accel_direction direction, void *host, const accel_shape *shape);

/* The host's memory for a transfer, and how its elements lie there and in the slice. */
struct host_array {
	char *data;	 /* the first element */
	uintptr_t start; /* of all the memory that holds any, which may begin before the first */
	uintptr_t end;
	struct reorder
		reorder; /* the slice is the packed side; the direction sets REORDER_UNPACK */
};

/* Submits a transfer of a slice of the packed size, after checking that the two are apart. */
accel_status array_submit(accel_queue *queue, accel_slice slice, accel_direction direction,
			  const struct host_array *array, accel_fence *fence);

#endif
