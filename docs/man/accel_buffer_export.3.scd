accel_buffer_export(3)

# NAME

accel_buffer_export, accel_buffer_export_dmabuf, accel_buffer_import,
accel_buffer_begin_access, accel_buffer_end_access - share one copy of a buffer
between processes, devices or drivers

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_buffer_export(accel_buffer *buffer, int *fd);
accel_status accel_buffer_export_dmabuf(accel_buffer *buffer, int *fd);
accel_status accel_buffer_import(accel_device *device, int fd,
        const accel_buffer_desc *desc, accel_buffer **buffer);
accel_status accel_buffer_begin_access(accel_buffer *buffer,
        accel_access access, uint64_t timeout_ns);
accel_status accel_buffer_end_access(accel_buffer *buffer,
        accel_access access);
```

# DESCRIPTION

*accel_buffer_export*() gives a new close-on-exec fd for a buffer that was
created with *ACCEL_BUFFER_EXPORTABLE*. The caller closes it, and may pass it
over a Unix socket. The memory lasts as long as any fd or buffer for it. The fd is
a memfd on a *soft* device, and a dma-buf on a *drm* one.

*accel_buffer_export_dmabuf*() always gives a dma-buf, which other drivers can
import. From then on, both calls give that.

*accel_buffer_import*() makes a buffer on such an fd, on any dma-buf that can be
mapped, or on any memfd that has F_SEAL_SHRINK. The fd stays the caller's. _desc_ is as for
*accel_buffer_create*(3), in the shared or the host scope, and may be NULL. A
_size_ of 0 means the whole file, which for an exported buffer has been rounded
up to 64 KiB. The buffer counts towards the importing device's limit.

If the original is *ACCEL_BUFFER_READ_ONLY*, only its own process can write it.
An import is then read-only too, and also to the host: a store through its
address faults. So is that of an fd that is not open for writing.

Nothing orders one process's work after another's. Fill the buffer, and wait for
that, before you pass the fd on.

# DMA-BUFS

A memfd becomes a dma-buf when *soft* exports it as one, or a *drm* device
imports it. That needs /dev/udmabuf, and a memfd that is writable, is whole
pages, and is no larger than the kernel's udmabuf.size_limit_mb.

Put *accel_buffer_begin_access*() and *accel_buffer_end_access*() around any use
of a buffer that was imported from a dma-buf or has been exported as one: through
its address, in a host call, or by work that you submit, up to the wait for it.
If the CPU writes what a *drm* device then reads, or the reverse, give each a pair
of its own. _access_ is *ACCEL_ACCESS_READ* or *ACCEL_ACCESS_READ_WRITE*, and the
same in both. For any other buffer they do nothing.

The first waits for up to _timeout_ns_ for the work that other drivers have
attached to the dma-buf: their writes, and for a writer their reads too. Both then
issue DMA_BUF_IOCTL_SYNC, with which the exporter sees to the CPU's caches.

Reads, writes, loads, copies between devices and a program's host computations
do this themselves, and wait for up to the device's _control_timeout_ns_.

The library attaches no fence of its own to a dma-buf.

# ERRORS

*ACCEL_FAILED_PRECONDITION*
	The buffer is not exportable, or a read-only memfd would have to become a
	dma-buf.

*ACCEL_INVALID_ARGUMENT*
	The fd is neither a dma-buf nor a sealed memfd, or is empty.

*ACCEL_DEADLINE_EXCEEDED*, *ACCEL_INTERRUPTED*
	Another driver's work has not ended. The access has not begun.

*ACCEL_PERMISSION_DENIED*
	The access would write a buffer that was imported read-only.

*ACCEL_OUT_OF_RANGE*
	The file is smaller than _size_.

# SEE ALSO

*accel_buffer_create*(3), *memfd_create*(2), *libaccel*(7)
