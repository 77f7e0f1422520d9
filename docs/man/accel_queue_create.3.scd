accel_queue_create(3)

# NAME

accel_queue_create, accel_queue_destroy, accel_queue_clear, accel_queue_fence,
accel_queue_drain, accel_queue_set_spin, accel_queue_get_info - work that runs in order

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_queue_create(accel_device *device,
        const accel_queue_desc *desc, accel_queue **queue);
void accel_queue_destroy(accel_queue *queue);
void accel_queue_clear(accel_queue *queue);
accel_fence accel_queue_fence(accel_queue *queue);
accel_status accel_queue_drain(accel_queue *queue,
        uint64_t timeout_ns);
void accel_queue_set_spin(accel_queue *queue, uint64_t spin_ns);
accel_status accel_queue_get_info(accel_queue *queue,
        accel_queue_info *info);
```

# DESCRIPTION

A queue runs its work in order. Different queues run independently, so a long
kernel holds up only its own.

*accel_queue_create*() waits for the device. _desc_ may be NULL:

_depth_
	Slots in the ring, up to 65536, rounded up to a power of two. Default: 1024.
	A call needs two words for each operand and one for each dimension given at
	submit, and a graph two for each parameter and one more. A command's first
	slot holds 6 words and each further one 7. Other commands take one slot.

_flags_
	With *ACCEL_QUEUE_NONBLOCK*, a submit to a full ring fails at once. With
	*ACCEL_QUEUE_POLLABLE*, the queue has a file descriptor for *accel_poll*(3).

_submit_timeout_ns_
	The longest that a submit waits for room in the ring. Default: 30 s.

*accel_queue_destroy*() never blocks. Submitted work, its callbacks and waits
that are already asleep carry on. The queue's fences must not be used again.

After a failure, a queue aborts all later work. *accel_queue_clear*() lets the
work that is submitted from now on run even if the work so far has failed, or
fails later. It never blocks. Call it before each request to keep requests
independent. It applies from the next submit of any thread, so threads that
share a queue need a lock of their own around the two.

*accel_queue_fence*() gives the fence of the latest submission. Before the
first, it gives one that has succeeded.

*accel_queue_drain*() is *accel_wait*(3) for that fence. If the work has failed, it
also clears the queue, so a thread that has a queue to itself needs nothing else
between requests. It returns a failure once, so threads that share a queue wait
for their own fences instead. The queue must outlast the call.

*accel_queue_set_spin*() sets the longest that a wait for the queue's work spins
before it sleeps, in place of the device's _spin_ns_ and up to the limit of
*spin_us*. Raise it where the kernels leave a CPU free, and lower it to 0 where
they take them all. Waits that keep outlasting it spin less. It has no effect if
the device does not spin, or if its name has *spin_us*.

*accel_queue_get_info*() gives:

[[ _depth_
:[ slots in the ring
|  _submitted_
:  the latest fence's seq, which counts slots
|  _ended_
:  the seq up to which work has ended
|  _executed_
:  commands that the device started
|  _device_asleep_
:  1 if the device is not polling the ring
|  _device_sleeps_
:  times that it stopped polling
|  _doorbells_
:  times that a submit woke it
|  _host_sleeps_
:  times that a wait stopped spinning and slept
|  _number_
:  by which messages and traces name it

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The depth is too large, or a flag is unknown.

*ACCEL_RESOURCE_EXHAUSTED*
	The device has 1024 queues.

# SEE ALSO

*accel_submit*(3), *accel_wait*(3), *libaccel*(7)
