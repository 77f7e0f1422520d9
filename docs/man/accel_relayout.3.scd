accel_relayout(3)

# NAME

accel_relayout, accel_submit_write_array, accel_submit_read_array - copy an
array from one layout to another

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_relayout(const accel_shape *shape, void *to,
        const accel_layout *to_layout, const void *from,
        const accel_layout *from_layout);
accel_status accel_submit_write_array(accel_queue *queue,
        const accel_shape *shape, accel_slice to,
        const accel_layout *to_layout, const void *from,
        accel_fence *fence);
accel_status accel_submit_read_array(accel_queue *queue,
        const accel_shape *shape, void *to, accel_slice from,
        const accel_layout *from_layout, accel_fence *fence);
```

# DESCRIPTION

*accel_relayout*() copies an array in the host's memory, on the calling thread,
and allocates nothing. The layouts may be any two, and NULL is row-major. Each
side has *accel_layout_size*(3) bytes.

*accel_submit_write_array*() and *accel_submit_read_array*() are
*accel_submit_write*(3) and *accel_submit_read*(3) for a slice that holds the
array in a layout, and has exactly its size. The host's side is row-major. The
conversion is part of the copy that the transfer makes anyway. The shape and the
layout need not outlive the call.

All three write padding as zeros, and ignore what the source's padding holds.
The two sides must not overlap. They need no alignment, and an empty array's
pointers may be NULL.

Conversion is fastest between row-major order and tiles with long rows, such as
T(8,128) with or without (2,1) or (4,1), in an array that is many tiles wide. Two
tilings whose small tiles do not divide each other are converted a few elements
at a time; going by way of row-major order is then far faster.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	*accel_layout_size*(3) refuses the shape or a layout, the slice has
	another size, a pointer is NULL, or the two sides overlap.

The submissions also fail as *accel_submit_write*(3) does.

# SEE ALSO

*accel_layout_parse*(3), *accel_submit_write*(3), *accel_submit_write_tensor*(3),
*libaccel*(7)
