/* SPDX-License-Identifier: MIT */
/* Sizes of layouts, and conversion between them in the host's memory. */
#include "memory/layout.h"

#include "common/layout.h"
#include "common/reorder.h"
#include "thunk/shape.h"
#include "transport/error.h"

#include <inttypes.h>

accel_status layout_place(struct indexing *p, const accel_shape *shape, const accel_layout *layout)
{
	uint64_t size;
	accel_status status = accel_shape_size(shape, &size);

	if (status)
		return status;

	const char *fault = layout_fault(layout, shape->rank);

	if (!fault &&
	    !indexing_packed(p, accel_dtype_size(shape->dtype), shape->rank, shape->dims, layout))
		fault = "too large: its padded size in bytes does not fit in 63 bits";
	if (fault)
		return fail(ACCEL_INVALID_ARGUMENT, "shape %s: %s", LAYOUT_TEXT(shape, layout),
			    fault);
	return ACCEL_OK;
}

accel_status accel_layout_size(const accel_shape *shape, const accel_layout *layout, uint64_t *size)
{
	struct indexing p;

	if (size)
		*size = 0;
	if (!shape || !size)
		return fail(ACCEL_INVALID_ARGUMENT, "accel_layout_size: %s is NULL",
			    shape ? "size" : "shape");

	accel_status status = layout_place(&p, shape, layout);

	if (!status)
		*size = p.size;
	return status;
}

accel_status accel_relayout(const accel_shape *shape, void *to, const accel_layout *to_layout,
			    const void *from, const accel_layout *from_layout)
{
	uint64_t to_size;
	uint64_t from_size;
	struct reorder r;

	if (!shape)
		return fail(ACCEL_INVALID_ARGUMENT, "accel_relayout: shape is NULL");

	accel_status status = accel_layout_size(shape, to_layout, &to_size)
				      ?: accel_layout_size(shape, from_layout, &from_size);

	if (status || !to_size)
		return status;
	if (!to || !from)
		return fail(ACCEL_INVALID_ARGUMENT, "accel_relayout: %s is NULL",
			    to ? "from" : "to");
	if ((uintptr_t)to - (uintptr_t)from < from_size ||
	    (uintptr_t)from - (uintptr_t)to < to_size)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "accel_relayout: the %" PRIu64 " bytes at to overlap the %" PRIu64
			    " at from",
			    to_size, from_size);
	reorder_layouts(&r, accel_dtype_size(shape->dtype), shape->rank, shape->dims, to_layout,
			from_layout);
	reorder_part(&r, to, from, 0, r.packed.size);
	return ACCEL_OK;
}
