/* SPDX-License-Identifier: MIT */
/* A DLManagedTensor on a buffer's own memory. */
#include "memory/buffer.h"
#include "thunk/bind.h"
#include "thunk/shape.h"

#include <accel/dlpack.h>
#include <inttypes.h>
#include <stdlib.h>

/* kDLBool, which the header lacks before DLPack 0.8. */
#define DL_BOOL 6

struct exported {
	DLManagedTensor managed;
	int64_t numbers[]; /* the shape, and then the strides */
};

static uint8_t type_code(accel_dtype dtype)
{
	switch (dtype) {
	case ACCEL_PRED:
		return DL_BOOL;
	case ACCEL_S8 ... ACCEL_S64:
		return kDLInt;
	case ACCEL_U8 ... ACCEL_U64:
		return kDLUInt;
	case ACCEL_BF16:
		return kDLBfloat;
	case ACCEL_C64:
	case ACCEL_C128:
		return kDLComplex;
	default:
		return kDLFloat;
	}
}

static accel_status check(accel_slice slice, const accel_shape *shape)
{
	uint64_t size;
	accel_status status = accel_shape_size(shape, &size) ?: buffer_check(slice.buffer);

	if (status)
		return status;
	if (shape->dtype == ACCEL_TOKEN)
		return fail(ACCEL_INVALID_ARGUMENT, "DLPack has no type for a token");
	if (!buffer_is_mapped(slice.buffer))
		return fail(ACCEL_FAILED_PRECONDITION,
			    "the buffer is in neither the shared nor the host scope; "
			    "copy it with accel_submit_read_tensor()");
	if (slice.buffer->block->arena->dma.frozen)
		return fail(ACCEL_PERMISSION_DENIED, "the buffer was imported read-only, which a "
						     "DLManagedTensor cannot tell its consumer");
	if (size != slice.size)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "%s takes %" PRIu64 " bytes, but the slice has %" PRIu64,
			    SHAPE_TEXT(shape), size, slice.size);
	return bind_slice((struct scope){ slice.buffer->device }, &slice,
			  accel_dtype_size(shape->dtype), size)
		       ?: accel_slice_check(slice);
}

static void release(DLManagedTensor *managed)
{
	buffer_unhold(managed->manager_ctx);
	free(container_of(managed, struct exported, managed));
}

/* DLPack 1.2 no longer lets strides be NULL. An empty tensor's mean nothing, and so may wrap. */
static void describe(DLTensor *tensor, const accel_shape *shape, int64_t *numbers)
{
	uint64_t stride = 1;

	tensor->device.device_type = kDLCPU;
	tensor->ndim = (int)shape->rank;
	tensor->dtype = (DLDataType){ type_code(shape->dtype),
				      (uint8_t)(8 * accel_dtype_size(shape->dtype)), 1 };
	tensor->shape = numbers;
	tensor->strides = numbers + shape->rank;
	for (uint32_t i = shape->rank; i--; stride *= (uint64_t)shape->dims[i] ?: 1) {
		tensor->shape[i] = shape->dims[i];
		tensor->strides[i] = (int64_t)stride;
	}
}

accel_status accel_dlpack_export(accel_slice slice, const accel_shape *shape,
				 DLManagedTensor **tensor)
{
	struct exported *made;
	accel_status status;

	if (!tensor)
		return fail_null("tensor");
	*tensor = NULL;
	if (!shape)
		return fail_null("shape");
	status = check(slice, shape);
	if (status)
		return fail(status, "cannot export a slice to DLPack: %s", error_message());
	made = calloc(1, sizeof(*made) + 2 * sizeof(int64_t) * shape->rank);
	if (!made)
		return fail_no_memory();
	describe(&made->managed.dl_tensor, shape, made->numbers);
	/*
	 * Several consumers ignore or refuse a byte_offset, so the slice's goes into the pointer.
	 */
	made->managed.dl_tensor.data = slice_data(&slice);
	made->managed.manager_ctx = slice.buffer;
	made->managed.deleter = release;
	buffer_hold(slice.buffer);
	*tensor = &made->managed;
	return ACCEL_OK;
}
