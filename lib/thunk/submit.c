/* SPDX-License-Identifier: MIT */
/* Submitting a call: checking its bindings against the thunk, and turning them into words. */
#include "core/desc.h"
#include "core/queue.h"
#include "memory/buffer.h"
#include "thunk/shape.h"
#include "thunk/thunk.h"

/* Fails with the operand's name before the message that has been set. */
__attribute__((cold)) static accel_status blame(const accel_thunk *thunk, size_t index,
						accel_status status)
{
	bool is_arg = index < thunk->arg_count;

	return fail(status, "%s %zu of '%s', %s: %s", is_arg ? "argument" : "result",
		    is_arg ? index : index - thunk->arg_count, thunk->target,
		    SHAPE_TEXT(&thunk->shapes[index]), error_message());
}

static inline accel_status check_call(const accel_queue *queue, const accel_thunk *thunk,
				      const void *operands, size_t count, size_t dim_count)
{
	if (!queue || !thunk)
		return fail(ACCEL_INVALID_ARGUMENT, "the %s is NULL", queue ? "thunk" : "queue");
	if (thunk->object.device != queue->object.device)
		return fail(ACCEL_INVALID_ARGUMENT, "thunk '%s' belongs to another device",
			    thunk->target);
	if (count != thunk->operand_count || (count && !operands))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "'%s' needs %u buffers, its arguments and then its results, not %zu",
			    thunk->target, thunk->operand_count, operands ? count : 0);
	if (dim_count != thunk->dim_count)
		return fail(ACCEL_INVALID_ARGUMENT, "'%s' needs %u dimensions at submit, not %zu",
			    thunk->target, thunk->dim_count, dim_count);
	return device_check(queue->object.device);
}

static inline accel_status check_owner(const accel_queue *queue, const accel_buffer *buffer)
{
	if (!buffer)
		return fail(ACCEL_INVALID_ARGUMENT, "its buffer is NULL");
	if (buffer->device != queue->object.device)
		return fail(ACCEL_INVALID_ARGUMENT, "its buffer belongs to another device");
	return ACCEL_OK;
}

static inline accel_status check_room(uint64_t needed, uint64_t given)
{
	if (needed > given)
		return fail(ACCEL_OUT_OF_RANGE, "it needs %llu bytes, but was given %llu",
			    (unsigned long long)needed, (unsigned long long)given);
	return ACCEL_OK;
}

static inline void encode(const accel_queue *queue, accel_buffer *buffer, uint64_t offset,
			  uint64_t *words)
{
	usage_mark(&buffer->usage, queue->bit);
	words[0] = buffer->arena_id;
	words[1] = buffer->offset + offset;
}

static inline accel_status push(accel_queue *queue, accel_thunk *thunk, const uint64_t *words,
				accel_fence *fence)
{
	usage_mark(&thunk->usage, queue->bit);
	return queue_push(queue, ACCEL_OP_CALL, thunk->object.id, words,
			  2 * thunk->operand_count + thunk->dim_count, fence);
}

accel_status accel_submit(accel_queue *queue, accel_thunk *thunk, accel_buffer *const *buffers,
			  size_t count, accel_fence *fence)
{
	uint64_t words[ACCEL_MAX_WORDS];
	accel_status status = check_call(queue, thunk, buffers, count, 0);

	if (fence)
		*fence = (accel_fence){ 0 };
	if (status)
		return status;
	for (size_t i = 0; i < count; i++) {
		status = check_owner(queue, buffers[i])
				 ?: check_room(thunk->sizes[i], buffers[i]->size);
		if (status)
			return blame(thunk, i, status);
		encode(queue, buffers[i], 0, &words[2 * i]);
	}
	return push(queue, thunk, words, fence);
}

static accel_status operand_size(const accel_thunk *thunk, size_t index, const int64_t *values,
				 uint64_t *size)
{
	const accel_shape *shape = &thunk->shapes[index];
	int64_t dims[ACCEL_MAX_RANK];

	*size = thunk->sizes[index];
	if (!thunk->dim_count)
		return ACCEL_OK;
	for (uint32_t i = 0; i < shape->rank; i++)
		dims[i] = shape->dims[i] < 0 ? values[-1 - shape->dims[i]] : shape->dims[i];
	if (!accel_array_size(shape->dtype, shape->rank, dims, size))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "a dimension is negative, or its size overflows");
	return ACCEL_OK;
}

static accel_status check_slice(const accel_queue *queue, const accel_slice *slice,
				accel_dtype dtype)
{
	uint32_t width = accel_dtype_size(dtype);
	accel_status status = check_owner(queue, slice->buffer);

	if (status)
		return status;
	if (slice->offset > slice->buffer->size ||
	    slice->size > slice->buffer->size - slice->offset)
		return fail(ACCEL_OUT_OF_RANGE,
			    "%llu bytes at offset %llu overrun a buffer of %llu",
			    (unsigned long long)slice->size, (unsigned long long)slice->offset,
			    (unsigned long long)slice->buffer->size);
	if (width && slice->offset & (width - 1))
		return fail(ACCEL_INVALID_ARGUMENT, "offset %llu is not a multiple of %u",
			    (unsigned long long)slice->offset, width);
	return ACCEL_OK;
}

accel_status accel_submit_slices(accel_queue *queue, accel_thunk *thunk,
				 const accel_bindings *bindings, accel_fence *fence)
{
	uint64_t words[ACCEL_MAX_WORDS];
	accel_bindings known;
	accel_status status = DESC_READ(accel_bindings, &known, bindings);

	if (fence)
		*fence = (accel_fence){ 0 };
	if (!status)
		status = check_call(queue, thunk, known.slices, known.slice_count,
				    known.dims ? known.dim_count : 0);
	if (status)
		return status;
	for (size_t i = 0; i < known.slice_count; i++) {
		const accel_slice *slice = &known.slices[i];
		uint64_t size;

		status = check_slice(queue, slice, thunk->shapes[i].dtype)
				 ?: operand_size(thunk, i, known.dims, &size);
		if (!status)
			status = check_room(size, slice->size);
		if (status)
			return blame(thunk, i, status);
		encode(queue, slice->buffer, slice->offset, &words[2 * i]);
	}
	for (size_t i = 0; i < thunk->dim_count; i++)
		words[2 * known.slice_count + i] = (uint64_t)known.dims[i];
	return push(queue, thunk, words, fence);
}
