accel_poll(3)

# NAME

accel_poll, accel_queue_fd - wait for work in an event loop

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_poll(accel_fence fence);
int accel_queue_fd(const accel_queue *queue);
```

# DESCRIPTION

*accel_queue_fd*() gives the eventfd of an *ACCEL_QUEUE_POLLABLE* queue, or
else -1. Watch it with *epoll*(7) or io_uring, and stop before the queue is
destroyed, since the queue owns it. It is non-blocking, and reading 8 bytes
clears it.

*accel_poll*() returns what *accel_wait*(3) with a timeout of 0 would. If that
is *ACCEL_DEADLINE_EXCEEDED*, the descriptor becomes readable when the earliest
fence that was so polled has ended. Only a poll arms it, and only once: a submit
does not. It is also raised when the device stops, and may be readable when
nothing has ended.

A queue's work ends in order, so it is enough to poll the oldest fence. Do that
after submitting, and after clearing the descriptor:

```
eventfd_read(accel_queue_fd(queue), &count);
while (oldest) {
    status = accel_poll(oldest->fence);
    if (status == ACCEL_DEADLINE_EXCEEDED)
        break;
    oldest = answer(oldest, status);
}
```

A loop that must never block also needs *ACCEL_QUEUE_NONBLOCK*, and creates its
buffers and thunks beforehand. The first transfers set their memory up, so it
makes those beforehand too: see *accel_submit_write*(3).

# ERRORS

Those of *accel_wait*(3), and:

*ACCEL_FAILED_PRECONDITION*
	The fence is an event's, or its queue is not pollable.

# SEE ALSO

*accel_queue_create*(3), *libaccel*(7)

docs/examples/server.c in libaccel's source is a whole server.
