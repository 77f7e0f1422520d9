accel_notify(3)

# NAME

accel_notify, accel_submit_host_call - run a host function after work, or in its
order

# SYNOPSIS

```
#include <accel/accel.h>

typedef void accel_callback_fn(void *context, accel_status status,
        const char *message);
accel_status accel_notify(accel_fence fence, accel_callback_fn *fn,
        void *context);

typedef accel_status accel_host_fn(void *context, void *const *data,
        char *message);
accel_status accel_submit_host_call(accel_queue *queue,
        const accel_host_call *call, accel_fence *fence);
```

# DESCRIPTION

If *accel_notify*() succeeds, _fn_ is called exactly once after the fence has
ended, however it ends. _status_ is as from *accel_wait*(3). _message_ is "" on
success, and lasts until _fn_ returns. The queue does not wait for it.

*accel_submit_host_call*() is a submission, so later work does wait. The
function is not called if it is aborted or cancelled first; to free its context
in every case, use *accel_notify*() on its fence. _call_ has:

_fn_, _context_
	The function gets the address of each slice in _data_, so its buffers are of
	the shared or the host scope. Its status counts as a
	kernel's does. A failure may leave its text in _message_, which has room for
	*ACCEL_MESSAGE_SIZE* bytes.

_slices_, _arg_count_, _result_count_
	The slices that it only reads, then those that it writes: up to 256.

Both kinds of function run on a thread of the library's, with all signals
blocked and no lock held, and may make any call. Those of one queue run one at a
time, in the order in which they fall due, so one must not wait for a later one.
Nor may a host call wait for later work on its queue.

# ERRORS

Those of *accel_submit*(3) for a host call, and:

*ACCEL_INVALID_ARGUMENT*
	The function is NULL, or the fence is empty.

*ACCEL_RESOURCE_EXHAUSTED*
	No thread could be started.

# SEE ALSO

*accel_event_create*(3), *accel_poll*(3), *libaccel*(7)
