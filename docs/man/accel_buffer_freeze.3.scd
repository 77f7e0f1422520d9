accel_buffer_freeze(3)

# NAME

accel_buffer_freeze - make a buffer read-only to the device

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_buffer_freeze(accel_buffer *buffer);
```

# DESCRIPTION

*accel_buffer_freeze*() gives a buffer *ACCEL_BUFFER_READ_ONLY* for good. It is
for weights that the device prepares, or that a framework allocates before it
says what they are. The address stays and nothing is copied. From then on, work
that would write the buffer is refused, a kernel's stray store faults, and no
fault of the device loses it. The host can still write it.

The buffer was imported, or created with *ACCEL_BUFFER_EXPORTABLE*. One that is
read-only already is left as it is. Fds that were exported before keep their
rights.

The call waits for the device. No other call may be using the buffer meanwhile.

# ERRORS

A failure changes nothing.

*ACCEL_FAILED_PRECONDITION*
	The buffer shares its arena. Or a graph or a DLPack tensor holds it, or a queue
	that has used it still has work.

*ACCEL_DATA_LOSS*
	A byte of it is lost: see *accel_slice_accept*(3).

# SEE ALSO

*accel_buffer_create*(3), *accel_device_get_health*(3), *libaccel*(7)
