/* SPDX-License-Identifier: MIT */
/*
 * DLPack tensors in and out. It needs DLPack's own header, of version 0.6 or later, so accel.h
 * leaves this one out.
 */
#ifndef ACCEL_DLPACK_H
#define ACCEL_DLPACK_H

#include <accel/queue.h>
#include <dlpack/dlpack.h>

/* Bytes in the tensor once it is dense. Elements that are not whole bytes are packed. */
ACCEL_API accel_status accel_dlpack_size(const DLTensor *tensor, uint64_t *size);

/*
 * As accel_submit_write() and accel_submit_read(), between a tensor in the host's memory, with any
 * strides, and a slice of exactly accel_dlpack_size() bytes that holds it in row-major order. Only
 * the tensor's data must outlive the call.
 */
ACCEL_API accel_status accel_submit_write_tensor(accel_queue *queue, accel_slice to,
						 const DLTensor *from, accel_fence *fence);
ACCEL_API accel_status accel_submit_read_tensor(accel_queue *queue, const DLTensor *to,
						accel_slice from, accel_fence *fence);

/*
 * A tensor on the very memory of a slice, in the shared or the host scope, of exactly the shape's
 * size. The memory lasts until the deleter is called, even if the buffer and the device do not.
 * Bytes that a fault has lost give ACCEL_DATA_LOSS.
 */
ACCEL_API accel_status accel_dlpack_export(accel_slice slice, const accel_shape *shape,
					   DLManagedTensor **tensor);

#endif
