/* SPDX-License-Identifier: MIT */
/* Transfers from and to a DLTensor. */
#include "core/device.h"
#include "memory/array.h"

#include <accel/dlpack.h>
#include <inttypes.h>

#define malformed(...) fail(ACCEL_INVALID_ARGUMENT, "the DLTensor: " __VA_ARGS__)

static uint64_t element_bits(const DLTensor *tensor)
{
	return (uint64_t)tensor->dtype.bits * tensor->dtype.lanes;
}

/* Sizes and offsets count bytes, or bits if an element is not whole bytes. */
static bool counts_bits(const DLTensor *tensor)
{
	return element_bits(tensor) % 8;
}

static uint64_t element_width(const DLTensor *tensor)
{
	return counts_bits(tensor) ? element_bits(tensor) : element_bits(tensor) / 8;
}

static uint64_t to_bytes(const DLTensor *tensor, uint64_t units)
{
	return counts_bits(tensor) ? (units + 7) / 8 : units;
}

static accel_status place_dense(const DLTensor *tensor, struct indexing *p)
{
	if (!tensor)
		return fail(ACCEL_INVALID_ARGUMENT, "the DLTensor is NULL");
	if (tensor->ndim < 0 || tensor->ndim > ACCEL_MAX_RANK)
		return malformed("ndim is %d, not from 0 to %d", tensor->ndim, ACCEL_MAX_RANK);
	if (tensor->ndim && !tensor->shape)
		return malformed("shape is NULL");
	if (!element_bits(tensor))
		return malformed("its dtype has 0 %s", tensor->dtype.bits ? "lanes" : "bits");
	for (int i = 0; i < tensor->ndim; i++) {
		if (tensor->shape[i] < 0)
			return malformed("dimension %d is negative", i);
	}
	if (!indexing_packed(p, element_width(tensor), (uint32_t)tensor->ndim, tensor->shape, NULL))
		return malformed("too large: its size does not fit in 63 bits");
	return ACCEL_OK;
}

accel_status accel_dlpack_size(const DLTensor *tensor, uint64_t *size)
{
	struct indexing dense;
	accel_status status;

	if (!size)
		return fail_null("size");
	*size = 0;
	status = place_dense(tensor, &dense);
	if (!status)
		*size = to_bytes(tensor, dense.size);
	return status;
}

/* How far a tensor that is not empty reaches each way from the start of its first element. */
struct reach {
	int64_t before;
	int64_t after;
};

static bool add_reach(struct reach *reach, int64_t count, int64_t stride, int64_t width)
{
	int64_t distance;
	int64_t total;

	if (__builtin_mul_overflow(count - 1, stride, &distance) ||
	    __builtin_mul_overflow(distance, width, &distance))
		return false;
	if (distance < 0 ? __builtin_sub_overflow(reach->before, distance, &reach->before)
			 : __builtin_add_overflow(reach->after, distance, &reach->after))
		return false;
	return !__builtin_add_overflow(reach->before, reach->after, &total);
}

static accel_status place_strided(const DLTensor *tensor, accel_direction direction,
				  struct indexing *p, struct reach *reach)
{
	uint64_t width = element_width(tensor);

	*reach = (struct reach){ 0, (int64_t)width };
	for (int i = 0; i < tensor->ndim; i++) {
		if (direction == ACCEL_TO_HOST && !tensor->strides[i] && tensor->shape[i] > 1)
			return malformed("dimension %d has a stride of 0, which only a source may",
					 i);
		if (!add_reach(reach, tensor->shape[i], tensor->strides[i], (int64_t)width))
			return malformed("its strides reach further than fits in 63 bits");
	}
	indexing_strided(p, width, (uint32_t)tensor->ndim, tensor->shape, tensor->strides);
	return ACCEL_OK;
}

static accel_status locate(const DLTensor *tensor, struct reach reach, struct host_array *array)
{
	uintptr_t first;

	if (!tensor->data)
		return malformed("data is NULL, but it is not empty");
	if (__builtin_add_overflow((uintptr_t)tensor->data, tensor->byte_offset, &first) ||
	    __builtin_sub_overflow(first, to_bytes(tensor, (uint64_t)reach.before),
				   &array->start) ||
	    __builtin_add_overflow(first, to_bytes(tensor, (uint64_t)reach.after), &array->end))
		return malformed("its byte_offset and strides lead outside the address space");
	array->data = (char *)tensor->data + tensor->byte_offset;
	return ACCEL_OK;
}

/* Memory that a GPU's runtime has pinned is still the host's. */
static bool is_on_host(DLDeviceType type)
{
	return type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost;
}

static accel_status describe(struct host_array *array, const DLTensor *tensor,
			     accel_direction direction, uint64_t slice_size)
{
	struct reorder *r = &array->reorder;
	accel_status status = place_dense(tensor, &r->packed);

	if (status)
		return status;
	if (!is_on_host(tensor->device.device_type))
		return malformed("it is on a device of type %d, not in the host's memory (kDLCPU)",
				 (int)tensor->device.device_type);
	if (to_bytes(tensor, r->packed.size) != slice_size)
		return malformed("it takes %" PRIu64 " bytes, but the slice has %" PRIu64,
				 to_bytes(tensor, r->packed.size), slice_size);

	struct reach reach = { 0, (int64_t)r->packed.size };

	r->flags = counts_bits(tensor) ? REORDER_BITS : 0;
	r->other = r->packed;
	array->data = NULL;
	array->start = array->end = 0;
	if (!slice_size)
		return ACCEL_OK;
	if (tensor->strides)
		status = place_strided(tensor, direction, &r->other, &reach);
	return status ?: locate(tensor, reach, array);
}

static accel_status submit(accel_queue *queue, accel_slice slice, accel_direction direction,
			   const DLTensor *tensor, accel_fence *fence)
{
	struct host_array array;

	fence_clear(fence);
	return describe(&array, tensor, direction, slice.size)
		       ?: array_submit(queue, slice, direction, &array, fence);
}

accel_status accel_submit_write_tensor(accel_queue *queue, accel_slice to, const DLTensor *from,
				       accel_fence *fence)
{
	return submit(queue, to, ACCEL_TO_DEVICE, from, fence);
}

accel_status accel_submit_read_tensor(accel_queue *queue, const DLTensor *to, accel_slice from,
				      accel_fence *fence)
{
	return submit(queue, from, ACCEL_TO_HOST, to, fence);
}
