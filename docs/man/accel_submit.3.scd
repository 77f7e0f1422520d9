accel_submit(3)

# NAME

accel_submit, accel_submit_slices, accel_submit_copy, accel_submit_fill,
accel_submit_wait - put work on a queue

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_submit(accel_queue *queue, accel_thunk *thunk,
        accel_buffer *const *buffers, size_t count,
        accel_fence *fence);
accel_status accel_submit_slices(accel_queue *queue,
        accel_thunk *thunk, const accel_bindings *bindings,
        accel_fence *fence);
accel_status accel_submit_copy(accel_queue *queue, accel_slice to,
        accel_slice from, accel_fence *fence);
accel_status accel_submit_fill(accel_queue *queue, accel_slice to,
        const void *pattern, size_t pattern_size,
        accel_fence *fence);
accel_status accel_submit_wait(accel_queue *queue,
        accel_fence awaited, accel_fence *fence);
```

# DESCRIPTION

A submit takes effect whole or not at all, and one that is refused does not fail
the queue. It gives a _fence_, unless that is NULL, from which *accel_wait*(3)
learns how the work went. On a full ring it waits for room.

*accel_submit*() calls a thunk on whole buffers: the arguments, then the
results. Each holds at least its shape. A result may be an argument too, if the
kernel allows it. While the device is awake and the ring has room, this makes no
system call and no allocation.

*accel_submit_slices*() is the same on parts of buffers, and is the only way to
call a thunk that has an *ACCEL_DIM*(). _bindings_ has:

_slices_, _slice_count_
	Each starts at a multiple of its element's size, and holds at least its shape.

_dims_, _dim_count_
	The value of each *ACCEL_DIM*(). If the kernel's shape rule refuses them, the
	submit succeeds and the work fails.

*accel_submit_copy*() copies between slices of one size, which may overlap. One
of them may belong to another open device. The host then does the copy, as for
*accel_submit_write*(3), and only this queue orders it: use *accel_submit_wait*()
for the other device's work.

*accel_submit_fill*() repeats a pattern of 1, 2, 4 or 8 bytes, a whole number of
times.

*accel_submit_wait*() makes later work wait for a fence of any queue, event or
device. If that fails, the wait ends as *ACCEL_ABORTED*. Between two queues of
one device the host plays no part.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	There are too many or too few buffers or dimensions, a dimension is negative,
	an offset is misaligned, or the sizes of a copy or fill do not fit.

*ACCEL_OUT_OF_RANGE*
	A slice overruns its buffer, or is smaller than its shape.

*ACCEL_PERMISSION_DENIED*
	A result or a destination is read-only.

*ACCEL_UNAVAILABLE*
	The ring is full, and the queue is *ACCEL_QUEUE_NONBLOCK*. Try again when its
	oldest work has ended.

*ACCEL_DEADLINE_EXCEEDED*, *ACCEL_INTERRUPTED*, *ACCEL_CANCELLED*
	While it waited for room, _submit_timeout_ns_ passed, a signal came, or the
	queue was destroyed.

*ACCEL_RESOURCE_EXHAUSTED*
	The command needs more slots than the ring has.

# SEE ALSO

*accel_queue_create*(3), *accel_submit_graph*(3), *accel_submit_host_call*(3),
*accel_thunk_create*(3), *libaccel*(7)
