accel_buffer_create(3)

# NAME

accel_buffer_create, accel_buffer_destroy, accel_queue_alloc, accel_queue_free,
accel_buffer_data, accel_buffer_size, accel_buffer_slice, accel_buffer_get_info,
accel_scope_parse - memory that a device works on

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_buffer_create(accel_device *device,
        const accel_buffer_desc *desc, accel_buffer **buffer);
accel_status accel_buffer_destroy(accel_buffer *buffer);
accel_status accel_queue_alloc(accel_queue *queue,
        const accel_buffer_desc *desc, accel_buffer **buffer);
accel_status accel_queue_free(accel_queue *queue, accel_buffer *buffer);
void *accel_buffer_data(const accel_buffer *buffer);
uint64_t accel_buffer_size(const accel_buffer *buffer);
accel_slice accel_buffer_slice(accel_buffer *buffer);
accel_status accel_buffer_get_info(const accel_buffer *buffer,
        accel_buffer_info *info);
accel_status accel_scope_parse(const char *name, accel_scope *scope);
```

# DESCRIPTION

*accel_buffer_create*() makes one contiguous block, with unspecified contents.
Buffers are cut from larger arenas, and the call waits for the device only when
it needs a new one. _desc_ has:

_size_, _shape_
	Bytes, which may be 0, or else the array that it is to hold.

_scope_, _flags_
	See below.

_alignment_
	A power of two up to 2 MiB. The default, and the least, is
	*ACCEL_BUFFER_ALIGNMENT* (128).

*accel_buffer_destroy*() never blocks. The memory is reused only after the work
that was submitted with it, and the graphs that name it.

*accel_queue_alloc*() and *accel_queue_free*() are the same in a queue's order.
Memory that only this queue has used can go from a free to the next allocation
while earlier work still runs, so a loop that allocates, submits and frees
without waiting needs one buffer's worth. That takes a freed buffer of the same
scope and up to twice the size, with no flag but *ACCEL_BUFFER_WORKSPACE*, on a
device that has never had more than 64 queues at once. The host and other queues may
touch the new buffer only after the queue's earlier work has ended. Either way
of destroying suits either way of creating.

*accel_buffer_data*() gives the host's view of a buffer, or its mirror, or NULL
if it has neither. A submit publishes the host's writes to the device. A wait,
poll or callback that reports the end publishes the device's writes to the host.
In between, leave the memory that the work uses alone.

*accel_buffer_size*() gives the size that was asked for. An *accel_slice* is
part of a buffer: its _buffer_, _offset_ and _size_. *accel_buffer_slice*()
gives the one that is all of it. For a NULL buffer these give NULL or 0. A
graph's parameter has only a size.

*accel_buffer_get_info*() gives the _scope_, the _flags_, and as _page_size_ the
largest page that the buffer's arena has obtained so far, or 0 if the host does
not map it. It reads /proc, so it is for diagnosis only.

# SCOPES

*accel_scope_parse*() takes the names in brackets. Those with "global" are
TVM's, and NULL and "" mean "global" too.

*ACCEL_SCOPE_SHARED* (shared, global)
	Mapped on both sides, so nothing needs copying. The default.

*ACCEL_SCOPE_DEVICE* (device, global.ddr)
	The device's own memory. It has no host address: fill it and empty it with
	*accel_submit_write*(3) and its like.

*ACCEL_SCOPE_SCRATCH* (scratch, global.vtcm)
	The same, but on the chip. Its capacity is in *accel_device_get_memory*(3),
	and is 8 MiB on *soft*. Nothing spills from it.

*ACCEL_SCOPE_HOST* (host)
	As shared, but outside the device's memory limit. It is for data that is
	parked on the host, which the device can copy with no staging.

# FLAGS

*ACCEL_BUFFER_READ_ONLY*
	Only the host writes it: through its address, a write or a load. Work that
	would write it is refused, and a kernel's stray store faults. Not for the
	scratch, nor with the next two flags.

*ACCEL_BUFFER_MIRRORED*
	For the device scope. It has a host mirror too: see *accel_submit_sync*(3).

*ACCEL_BUFFER_WORKSPACE*
	A temporary. Its pool keeps its arenas until *accel_device_trim*(3) or until
	memory is short, so that a steady workload asks the system for nothing.

*ACCEL_BUFFER_EXPORTABLE*
	For the shared and the host scope, and not for a workspace. It has an arena,
	and so an fd, to itself: see *accel_buffer_export*(3) and
	*accel_buffer_freeze*(3).

# ERRORS

*ACCEL_RESOURCE_EXHAUSTED*
	The buffer would pass a limit, or the system refused the arena. The message
	says what was asked, what is in use and what is free.

*ACCEL_INVALID_ARGUMENT*
	The scope, flags or alignment are not allowed. Or the handle has been
	destroyed already, or points at other memory; every call that takes a buffer
	checks that. A handle's value is reused, at the earliest after 64 other
	buffers have been destroyed.

# SEE ALSO

*accel_submit*(3), *accel_submit_write*(3), *libaccel*(7)
