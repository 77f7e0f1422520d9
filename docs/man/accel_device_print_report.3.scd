accel_device_print_report(3)

# NAME

accel_device_print_report - describe a device's latest fault and its present state

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_device_print_report(accel_device *device,
        char **text, size_t *size);
```

# DESCRIPTION

*accel_device_print_report*() gives lines of printable UTF-8, which the caller frees
with *free*(3). _size_, unless it is NULL, gets their length without the final NUL.
Other bytes appear as \\xNN. The text is for people, and its form may
change. It has:

- the cause of the latest fault, if there has been one;
- for a crash, the innermost 32 frames of the thread that crashed;
- for each queue, at the fault and now: its depth, the last command that was
  submitted and the last that is done, how many completions the device has
  written, whether the device sleeps on it, and the kind of its oldest unfinished
  command;
- the state of each injection that is set;
- the last 64 lines of the device's log, of up to 239 bytes each. That has the
  firmware's starts, each failed command, each injection and what kernels give to
  *accel_call_log*(). It lasts across restarts.

The call works while the device is up, restarting or down, and never waits for it.

A crash records only addresses, so that the restart is not held up. This call
names them by running *addr2line*(1), from *PATH*, for at most 10 s in all. The
host sees the *SIGCHLD* of that. A module's frames are named from the copy that was
loaded, even if the file has changed since. A frame has only its file and address
if addr2line is missing, if the module has been unloaded or the library replaced,
or in a set-user-ID program.

# ERRORS

*ACCEL_RESOURCE_EXHAUSTED*
	There is no memory for the text.

# SEE ALSO

*accel_device_get_health*(3), *accel_device_inject*(3), *accel_kernel*(7)
