/* SPDX-License-Identifier: MIT */
/*
 * Arrays in XLA's layouts, such as "bf16[10,200]{1,0:T(8,128)(2,1)}". Wherever a layout is read,
 * NULL is row-major. Padding is always written as zeros, and never read.
 */
#ifndef ACCEL_LAYOUT_H
#define ACCEL_LAYOUT_H

#include <accel/queue.h>
#include <accel/shape.h>
#include <accel/tiling.h>

/* Holds the text of any shape with its layout. */
#define ACCEL_LAYOUT_TEXT_SIZE (ACCEL_SHAPE_TEXT_SIZE + 576)

/* As accel_shape_parse(), with any layout or none. It always fills in minor_to_major. */
ACCEL_API accel_status accel_layout_parse(const char *text, accel_shape *shape,
					  accel_layout *layout);

/* The shape and its layout. Returns text, which is cut short if size is too small. */
ACCEL_API const char *accel_layout_format(const accel_shape *shape, const accel_layout *layout,
					  char *text, size_t size);

/* Bytes in the array, padding included. */
ACCEL_API accel_status accel_layout_size(const accel_shape *shape, const accel_layout *layout,
					 uint64_t *size);

/* Copies an array, on this thread. Each side has its accel_layout_size(), and they are apart. */
ACCEL_API accel_status accel_relayout(const accel_shape *shape, void *to,
				      const accel_layout *to_layout, const void *from,
				      const accel_layout *from_layout);

/*
 * As accel_submit_write() and accel_submit_read(), between row-major memory and a slice of exactly
 * accel_layout_size() bytes. The shape and the layout need not outlive the call.
 */
ACCEL_API accel_status accel_submit_write_array(accel_queue *queue, const accel_shape *shape,
						accel_slice to, const accel_layout *to_layout,
						const void *from, accel_fence *fence);
ACCEL_API accel_status accel_submit_read_array(accel_queue *queue, const accel_shape *shape,
					       void *to, accel_slice from,
					       const accel_layout *from_layout, accel_fence *fence);

#endif
