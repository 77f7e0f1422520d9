accel_event_create(3)

# NAME

accel_event_create, accel_event_destroy, accel_event_fence,
accel_event_signal - a fence that the host ends

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_event_create(accel_device *device,
        accel_event **event);
void accel_event_destroy(accel_event *event);
accel_fence accel_event_fence(accel_event *event);
accel_status accel_event_signal(accel_event *event,
        accel_status status, const char *message);
```

# DESCRIPTION

An event lets work be submitted before its input is ready: give its fence to
*accel_submit_wait*(3), and signal it later. None of these calls blocks.

*accel_event_create*() takes no file descriptor and sends the device nothing.
The event's callbacks run on that device's threads, but the event does not end
when the device is lost or closed.

*accel_event_fence*() gives a fence for any call but *accel_poll*(3).

*accel_event_signal*() ends the event, once, with *ACCEL_OK* or with a failure,
whose status counts as a kernel's does. _message_ may be NULL.

*accel_event_destroy*() and *accel_cancel*(3) end an event that has not been
signalled as *ACCEL_CANCELLED*.

# ERRORS

*ACCEL_FAILED_PRECONDITION*
	The event has already ended.

# SEE ALSO

*accel_wait*(3), *libaccel*(7)
