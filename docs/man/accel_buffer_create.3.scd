accel_buffer_create(3)

# NAME

accel_buffer_create, accel_buffer_destroy, accel_buffer_data, accel_buffer_size,
accel_buffer_slice, accel_buffer_page_size - memory that the host and the device share

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_buffer_create(accel_device *device,
        const accel_buffer_desc *desc, accel_buffer **buffer);
void accel_buffer_destroy(accel_buffer *buffer);
void *accel_buffer_data(const accel_buffer *buffer);
uint64_t accel_buffer_size(const accel_buffer *buffer);
accel_slice accel_buffer_slice(accel_buffer *buffer);
uint64_t accel_buffer_page_size(const accel_buffer *buffer);
```

# DESCRIPTION

*accel_buffer_create*() makes a buffer of _desc->size_ bytes, which may be 0.
Its contents are unspecified. Buffers are cut from larger arenas, and the call
waits for the device only when it needs a new one.

*accel_buffer_destroy*() never blocks. The memory is reused only after the work
that was submitted with it, and the graphs that name it.

*accel_buffer_data*() gives its address, a multiple of *ACCEL_BUFFER_ALIGNMENT*
(128). A submit publishes the host's writes to the device. A wait, poll or
callback that reports the end publishes the device's writes to the host. In
between, leave the memory that the work uses alone.

*accel_buffer_size*() gives the size that was asked for.

*accel_buffer_page_size*() gives the largest page that the buffer's arena has
obtained so far. It reads /proc, so it is for diagnosis only.

For a NULL buffer, these three give NULL or 0. A graph's parameter has only a
size.

An *accel_slice* is part of a buffer: its _buffer_, _offset_ and _size_.
*accel_buffer_slice*() gives the one that is all of it.

# ERRORS

*ACCEL_RESOURCE_EXHAUSTED*
	The device's buffers would exceed its _memory_limit_, or the system refused
	the arena.

# SEE ALSO

*accel_submit*(3), *libaccel*(7)
