accel_device_get_health(3)

# NAME

accel_device_get_health, accel_device_get_lost, accel_device_restart,
accel_slice_check, accel_slice_accept - carry on after a device's fault

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_device_get_health(accel_device *device,
        accel_health *health);
accel_status accel_device_get_lost(accel_device *device,
        accel_buffer **buffers, size_t capacity, size_t *count);
accel_status accel_device_restart(accel_device *device);
accel_status accel_slice_check(accel_slice slice);
accel_status accel_slice_accept(accel_slice slice);
```

# DESCRIPTION

When a device crashes or hangs, its unfinished work ends as *ACCEL_DEVICE_LOST*
and it restarts. Every handle keeps working. The results of that work, and the
device's own memory, are lost: a submission that would read them fails with
*ACCEL_DATA_LOSS* until another has succeeded in writing them, unless that one's
failure would abort it. So does *accel_dlpack_export*(3). Read-only buffers are
intact. Other buffers are kept, though the failing kernel could have reached
them.

*accel_device_get_health*() never waits for the device.

[[ _state_
:[ ACCEL_HEALTH_UP, ACCEL_HEALTH_RESTARTING, or with manual restarts ACCEL_HEALTH_DOWN
|  _faults_, _restarts_
:  times that it stopped, and that it came back
|  _fault_ns_, _cause_
:  the latest fault's time on CLOCK_MONOTONIC and its message; or 0 and ""
|  _lost_buffers_, _lost_bytes_
:  what is still lost
|  _refused_thunks_
:  those that kept causing faults, or could not be made again

*accel_device_get_lost*() stores up to _capacity_ of the buffers that have a lost
byte, and in \*_count_ how many there are.

*accel_device_restart*() restarts the device now, and waits up to
_control_timeout_ns_ for it. If it was up, that is a fault like any other.

*accel_slice_check*() fails if a byte of the slice is lost, in the buffer or in
its mirror. *accel_slice_accept*() takes them all as good. Call it when the host
has stored them itself, or when their values do not matter.

# ERRORS

*ACCEL_DATA_LOSS*
	A byte of the slice is lost.

*ACCEL_DEVICE_LOST*
	The restart failed. Unless restarts are manual, it will be tried again.

*ACCEL_FAILED_PRECONDITION*
	The device is being closed.

*ACCEL_DEADLINE_EXCEEDED*, *ACCEL_INTERRUPTED*
	The device is not back yet, and the restart goes on.

# SEE ALSO

*accel_device_open*(3), *accel_device_print_report*(3), *accel_device_inject*(3),
*libaccel*(7)
