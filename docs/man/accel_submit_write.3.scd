accel_submit_write(3)

# NAME

accel_submit_write, accel_submit_read, accel_submit_sync, accel_submit_load - move data between a buffer and ordinary memory or a file

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_submit_write(accel_queue *queue, accel_slice to,
        const void *from, accel_fence *fence);
accel_status accel_submit_read(accel_queue *queue, void *to,
        accel_slice from, accel_fence *fence);
accel_status accel_submit_sync(accel_queue *queue, accel_slice slice,
        accel_direction direction, accel_fence *fence);
accel_status accel_submit_load(accel_queue *queue, accel_slice to,
        const accel_load_desc *from, accel_fence *fence);
```

# DESCRIPTION

These are submissions, and block and fail as *accel_submit*(3) does. Each moves
all of its slice and no other byte, in the queue's order, for a buffer of any
scope.

*The caller's memory belongs to a transfer until its fence has ended*, however it
ends. Until then do not free it, change a source or look at a destination.
Earlier work on the queue may still produce a source. Destroying the queue or the
buffer does not end a transfer, and a long one can outlast closing the device.

Memory that the host does not map is reached through a staging pool, which the
first transfer sets up. The pool has at most 8 MiB, outside the device's memory
limit, and serves four transfers at a time. Setting it up waits for the device,
and so may a queue's first small write, even with *ACCEL_QUEUE_NONBLOCK*. A loop
that must never block does a small write and a read beforehand.

Transfers run on the thread of the queue's callbacks, so a callback must not wait
for a later transfer of its own queue. Waking that thread takes tens of
microseconds. A write of up to 64 KiB does without it when the queue has no work
but such writes to other memory than its source, unless the buffer is read-only.
A sync never needs it.

## Mirrors

*accel_submit_sync*() copies a range of an *ACCEL_BUFFER_MIRRORED* buffer
*ACCEL_TO_DEVICE* from its mirror, or *ACCEL_TO_HOST*. All other work, writes and
reads included, is on the device's copy. Sync what you have changed before the
device uses it, and what the device has changed before you look.

Without *ACCEL_CAP_DISCRETE_MEMORY* the two are the same memory, so a sync moves
nothing and a missing one goes unnoticed. Test on *soft:memory=discrete*. A
buffer of the shared or the host scope may be synced too, to no effect.

## Files

*accel_submit_load*() fills a slice from a regular file or a block device. _from_
has:

_fd_, _offset_
	The file, and any offset in it. The fd may be closed after the call, and its
	position is neither used nor moved. The library closes a duplicate when it has
	done, which drops the process's *fcntl*(2) record locks on the file.

_flags_
	*ACCEL_LOAD_BUFFERED* always reads through the page cache. Otherwise 4 MiB or
	more that are mostly not cached are read with O_DIRECT, where that works, and
	so are not cached afterwards. Linux tells what is cached only to a process
	that owns the file or may write it; any other reads through the cache.

_progress_, _context_
	Unless it is NULL, it is called on a thread of the library's every few MiB at
	most, with the bytes so far and the total. A status other than *ACCEL_OK* ends
	the load with that status. It must not wait for another transfer.

Up to eight reads are under way at once, through io_uring where that is allowed.
They go straight into the buffer if the host maps it and O_DIRECT's alignment
permits. Otherwise they go by way of up to 4 MiB, which are registered with the
ring if RLIMIT_MEMLOCK allows. *accel_cancel*(3) stops a load half-way.
After any failure the slice's contents are unspecified.

# ERRORS

*ACCEL_OUT_OF_RANGE*
	The slice overruns its buffer. From a load's fence: the file ended first.

*ACCEL_PERMISSION_DENIED*
	The destination was imported read-only.

*ACCEL_FAILED_PRECONDITION*
	A sync's buffer has no host address.

*ACCEL_INVALID_ARGUMENT*
	A load's fd is not open for reading, or is a pipe, a socket or the like.

# SEE ALSO

*accel_buffer_create*(3), *accel_device_get_memory*(3), *accel_submit*(3),
*libaccel*(7)
