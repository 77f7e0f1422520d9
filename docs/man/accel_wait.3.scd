accel_wait(3)

# NAME

accel_wait, accel_wait_all, accel_wait_any, accel_cancel - wait for work, or
cancel it

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_wait(accel_fence fence, uint64_t timeout_ns);
accel_status accel_wait_all(const accel_fence *fences, size_t count,
        uint64_t timeout_ns);
accel_status accel_wait_any(const accel_fence *fences, size_t count,
        uint64_t timeout_ns, size_t *index);
accel_status accel_cancel(accel_fence fence);
```

# DESCRIPTION

A fence is the end of one submission. It is a plain value that needs no release,
and is good until its queue or event is destroyed.

*accel_wait*() waits for it and returns its status, as often as it is asked. It
spins briefly, then sleeps. A timeout of 0 only looks.

*accel_wait_all*() waits until all have ended, and returns the status of the
first in the array that failed.

*accel_wait_any*() waits until one has ended, and returns its status. _index_
gets its place in the array, or _count_ if none has ended.

The fences of one call may be of different queues, events and devices.

*accel_cancel*() asks that the submission end as *ACCEL_CANCELLED*, which it
does in its turn if it has not started. That is a failure like any other, so it
aborts later work. A running kernel may notice and give up. On an *opencl* device,
a command counts as started once it is enqueued on the card. The call never
blocks, and succeeds also if it is too late: wait to learn what happened.

# ERRORS

These two always mean "not yet". The work goes on, with its buffers, and can be
waited for again:

*ACCEL_DEADLINE_EXCEEDED*
	The time ran out.

*ACCEL_INTERRUPTED*
	A handler of SIGINT or SIGTERM ran on this thread, or an interpreter's
	check failed: see *accel_env_register*(3).

Work that has ended gives its kernel's status and message, or:

*ACCEL_ABORTED*
	It did not run, because earlier work failed. The message has the cause.

*ACCEL_CANCELLED*
	It was cancelled, or the device was closed first.

*ACCEL_DEVICE_LOST*
	The device died first.

*ACCEL_OUT_OF_RANGE*
	Its status is forgotten. A queue remembers as many failures as it has slots,
	and at least 64. Aborted work does not count.

The call itself is refused with:

*ACCEL_INVALID_ARGUMENT*
	A fence is empty, as after a failed submit, or *accel_wait_any*() has none.

# SEE ALSO

*accel_notify*(3), *accel_poll*(3), *accel_queue_clear*(3), *libaccel*(7)
