accel_device_inject(3)

# NAME

accel_device_inject - cause a fault, to test what handles it

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_device_inject(accel_device *device, uint32_t kind,
        uint64_t nth, uint64_t period);
```

# DESCRIPTION

*accel_device_inject*() makes a fault happen at the _nth_ command from now, and
then at every _period_-th unless that is 0. Each kind has a count of its own. A
call replaces what was set for its kind, and an _nth_ of 0 turns that kind off.
It never waits for the device.

The key *inject*=_KIND_@_N_[+_PERIOD_] in a device's name does the same at open,
and may be given once for each kind. So *ACCEL_DEVICE*=soft:inject=crash@1000+500
tests a server without a change to it.

*ACCEL_INJECT_FAIL*, fail
	The command does not run, and ends as *ACCEL_INTERNAL*.

*ACCEL_INJECT_CRASH*, crash
	The device crashes as the command starts.

*ACCEL_INJECT_HANG*, hang
	The command neither runs nor ends, until the watchdog or
	*accel_device_restart*(3) stops the device.

*ACCEL_INJECT_DROP*, drop
	The command runs, but its end is not reported. Its queue stalls as in a hang.

*ACCEL_INJECT_FLIP*, flip
	The command succeeds, with bit 6 of the last byte of its last result
	inverted. In a float that is the top bit of the exponent. Only commands
	that succeed and have such a byte count. A graph's last result is that of its
	last node that has one.

*ACCEL_INJECT_ALLOC*, alloc
	Counts allocations instead: *accel_buffer_create*(3), *accel_queue_alloc*(3)
	and the buffers that the library makes through them. The call fails with
	*ACCEL_RESOURCE_EXHAUSTED*.

The commands that count are the calls, copies, fills and graphs that start on any
of the device's queues, with the copies that the library makes for a transfer. A
graph or a program is one command. Waits, host calls and aborted commands do not
count.

Counting goes on across a restart: a fault without a period happens once, and a
periodic one keeps its period. No thunk takes the blame for an injected fault, so
none is refused because of one. Each injected command leaves a line in the log of
*accel_device_print_report*(3).

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The kind is unknown, or there is a _period_ and _nth_ is 0.

# SEE ALSO

*accel_device_open*(3), *accel_device_print_report*(3), *libaccel*(7)
