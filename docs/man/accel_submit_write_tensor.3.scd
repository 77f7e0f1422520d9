accel_submit_write_tensor(3)

# NAME

accel_submit_write_tensor, accel_submit_read_tensor, accel_dlpack_size,
accel_dlpack_export - DLPack tensors in and out

# SYNOPSIS

```
#include <accel/dlpack.h>

accel_status accel_submit_write_tensor(accel_queue *queue,
        accel_slice to, const DLTensor *from, accel_fence *fence);
accel_status accel_submit_read_tensor(accel_queue *queue,
        const DLTensor *to, accel_slice from, accel_fence *fence);
accel_status accel_dlpack_size(const DLTensor *tensor,
        uint64_t *size);
accel_status accel_dlpack_export(accel_slice slice,
        const accel_shape *shape, DLManagedTensor **tensor);
```

The header includes _<dlpack/dlpack.h>_, of version 0.6 or later.
_<accel/accel.h>_ does not include it.

# DESCRIPTION

*accel_submit_write_tensor*() and *accel_submit_read_tensor*() are
*accel_submit_write*(3) and *accel_submit_read*(3) between a tensor in the host's
memory and a slice that holds it dense, in row-major order. The slice has exactly
the size that *accel_dlpack_size*() gives. The tensor's data belongs to the
transfer until its fence has ended. The *DLTensor* itself, its _shape_ and its
_strides_ need not outlive the call.

_device_
	*kDLCPU*, or pinned memory: *kDLCUDAHost* or *kDLROCMHost*.

_ndim_, _shape_
	Up to 32 dimensions. If one is 0, _data_ may be NULL; nothing is copied,
	and the fence still ends in the queue's order.

_strides_
	In elements, and of either sign. NULL is row-major. That of a dimension of
	1 is ignored, and otherwise only a source's may be 0. Where a destination's
	elements overlap in another way, which of them is kept is unspecified.

_data_, _byte_offset_
	The first element is at their sum, with any alignment. A read changes
	nothing between the elements.

_dtype_
	Any code. An element has _bits_ times _lanes_ bits. If that is not whole
	bytes, elements are packed on both sides, from each byte's lowest bit. A
	read leaves the bits around them as they are, and a write zeroes the spare
	bits of the slice's last byte. For values that are padded to a byte each,
	say 8 bits.

# EXPORT

*accel_dlpack_export*() makes a row-major *kDLCPU* tensor on the very memory of a
slice in the shared or the host scope. The slice has exactly the shape's size,
and an offset that is a multiple of the element's. A pred becomes DLPack's bool.

The memory lasts until the tensor's _deleter_ is called, once, from any thread.
Until then it counts as used, even if the buffer has been destroyed, and it stays
mapped after the device is closed. The export orders nothing: wait for the work
that writes the slice before reading the tensor.

In Python, put the pointer in a capsule named "dltensor" and return that from a
*\_\_dlpack\_\_* method.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The tensor or the shape is malformed, or the slice has another size. The
	tensor is not in the host's memory, its size or its reach does not fit in
	63 bits, or the slice overlaps the memory from its lowest element to its
	highest.

*ACCEL_OUT_OF_RANGE*
	The slice overruns its buffer.

*ACCEL_FAILED_PRECONDITION*
	The buffer to export is in the device or the scratch scope.

*ACCEL_PERMISSION_DENIED*
	The buffer to write or export was imported read-only. A *DLManagedTensor*
	has no way to say that it must not be written.

The submissions also fail as *accel_submit_write*(3) does.

# SEE ALSO

*accel_submit_write*(3), *accel_relayout*(3), *accel_buffer_create*(3),
*libaccel*(7)
