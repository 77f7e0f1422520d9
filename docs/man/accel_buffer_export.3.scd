accel_buffer_export(3)

# NAME

accel_buffer_export, accel_buffer_import - share one copy of a buffer between processes or devices

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_buffer_export(accel_buffer *buffer, int *fd);
accel_status accel_buffer_import(accel_device *device, int fd,
        const accel_buffer_desc *desc, accel_buffer **buffer);
```

# DESCRIPTION

*accel_buffer_export*() gives a new close-on-exec fd for a buffer that was
created with *ACCEL_BUFFER_EXPORTABLE*. The caller closes it, and may pass it
over a Unix socket. The memory lasts as long as any fd or buffer for it.

*accel_buffer_import*() makes a buffer on such an fd, or on any memfd that has
F_SEAL_SHRINK. The fd stays the caller's. _desc_ is as for
*accel_buffer_create*(3), in the shared or the host scope, and may be NULL. A
_size_ of 0 means the whole file, which for an exported buffer has been rounded
up to 64 KiB. The buffer counts towards the importing device's limit.

If the original is *ACCEL_BUFFER_READ_ONLY*, only its own process can write it.
An import is then read-only too, and also to the host: a store through its
address faults.

Nothing orders one process's work after another's. Fill the buffer, and wait for
that, before you pass the fd on.

# ERRORS

*ACCEL_FAILED_PRECONDITION*
	The buffer is not exportable.

*ACCEL_INVALID_ARGUMENT*
	The fd is not a sealed memfd, or is empty.

*ACCEL_OUT_OF_RANGE*
	The file is smaller than _size_.

# SEE ALSO

*accel_buffer_create*(3), *memfd_create*(2), *libaccel*(7)
