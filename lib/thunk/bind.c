/* SPDX-License-Identifier: MIT */
#include "thunk/bind.h"

#include "core/desc.h"
#include "thunk/shape.h"

#include <string.h>

accel_status bind_slice(struct scope scope, const accel_slice *slice, uint32_t width,
			uint64_t needed)
{
	const accel_buffer *buffer = slice->buffer;

	if (!buffer_is_live(buffer))
		return fail(ACCEL_INVALID_ARGUMENT, "its buffer %s",
			    buffer ? "has been destroyed, or is no buffer" : "is NULL");
	if (buffer->device != scope.device && (!buffer->graph || buffer->graph != scope.graph))
		return fail(ACCEL_INVALID_ARGUMENT, "its buffer %s",
			    buffer->graph ? "is a parameter, which only its own graph can use"
					  : "belongs to another device");
	if (slice->offset > buffer->size || slice->size > buffer->size - slice->offset)
		return fail(ACCEL_OUT_OF_RANGE,
			    "%llu bytes at offset %llu overrun a buffer of %llu",
			    (unsigned long long)slice->size, (unsigned long long)slice->offset,
			    (unsigned long long)buffer->size);
	if (width && slice->offset & (width - 1))
		return fail(ACCEL_INVALID_ARGUMENT, "offset %llu is not a multiple of %u",
			    (unsigned long long)slice->offset, width);
	if (needed > slice->size)
		return fail(ACCEL_OUT_OF_RANGE, "it needs %llu bytes, but was given %llu",
			    (unsigned long long)needed, (unsigned long long)slice->size);
	return ACCEL_OK;
}

accel_status bind_writable(const accel_buffer *buffer)
{
	if (buffer->flags & ACCEL_BUFFER_READ_ONLY)
		return fail(ACCEL_PERMISSION_DENIED,
			    "its buffer is read-only, and only a write or a load can fill it");
	return ACCEL_OK;
}

accel_status bind_mapped(const accel_buffer *buffer)
{
	if (!buffer_is_mapped(buffer))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "a host call needs its buffer in the shared or the host scope");
	return ACCEL_OK;
}

static void describe(struct work *work, uint8_t op, const accel_slice *slices, size_t arg_count,
		     size_t slice_count)
{
	work->op = op;
	work->thunk = NULL;
	work->fn = NULL;
	work->context = NULL;
	work->slices = slices;
	work->arg_count = (uint32_t)arg_count;
	work->slice_count = (uint32_t)slice_count;
	work->tail_count = 0;
}

static accel_status bind_operand(struct scope scope, const accel_thunk *thunk, size_t index,
				 const accel_bindings *bindings)
{
	const accel_shape *shape = &thunk->shapes[index];
	accel_status status;
	uint64_t size;

	if (!thunk_operand_size(thunk, index, bindings->dims, &size))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "a dimension is negative, or its size overflows");
	status = bind_slice(scope, &bindings->slices[index], accel_dtype_size(shape->dtype), size);
	return status || index < thunk->arg_count ? status
						  : bind_writable(bindings->slices[index].buffer);
}

static accel_status check_counts(const accel_thunk *thunk, const accel_bindings *bindings)
{
	size_t slice_count = bindings->slices ? bindings->slice_count : 0;
	size_t dim_count = bindings->dims ? bindings->dim_count : 0;

	if (slice_count != thunk->operand_count)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "'%s' needs %u buffers, its arguments and then its results, not %zu",
			    thunk->target, thunk->operand_count, slice_count);
	if (dim_count != thunk->dim_count)
		return fail(ACCEL_INVALID_ARGUMENT, "'%s' needs %u dimensions at submit, not %zu",
			    thunk->target, thunk->dim_count, dim_count);
	return ACCEL_OK;
}

accel_status bind_call(struct scope scope, accel_thunk *thunk, const accel_bindings *bindings,
		       struct work *work)
{
	accel_bindings known;
	accel_status status;

	if (!thunk)
		return fail(ACCEL_INVALID_ARGUMENT, "the thunk is NULL");
	if (thunk->object.device != scope.device)
		return fail(ACCEL_INVALID_ARGUMENT, "thunk '%s' belongs to another device",
			    thunk->target);
	status = object_check(&thunk->object) ?: DESC_READ(accel_bindings, &known, bindings);
	status = status ?: check_counts(thunk, &known);
	if (status)
		return status;
	for (uint32_t i = 0; i < thunk->operand_count; i++) {
		bool is_arg = i < thunk->arg_count;

		status = bind_operand(scope, thunk, i, &known);
		if (status)
			return fail(status, "%s %u of '%s', %s: %s", is_arg ? "argument" : "result",
				    is_arg ? i : i - thunk->arg_count, thunk->target,
				    SHAPE_TEXT(&thunk->shapes[i]), error_message());
	}
	describe(work, ACCEL_OP_CALL, known.slices, thunk->arg_count, thunk->operand_count);
	work->thunk = thunk;
	for (; work->tail_count < thunk->dim_count; work->tail_count++)
		work->tail[work->tail_count] = (uint64_t)known.dims[work->tail_count];
	return ACCEL_OK;
}

static accel_status bind_own(struct scope scope, const char *role, bool writes, accel_slice slice,
			     accel_slice *own)
{
	accel_status status = bind_slice(scope, &slice, 1, 0);

	if (!status && writes)
		status = bind_writable(slice.buffer);
	*own = slice;
	return status ? fail(status, "%s: %s", role, error_message()) : ACCEL_OK;
}

accel_status bind_same_size(accel_slice to, accel_slice from)
{
	if (to.size != from.size)
		return fail(ACCEL_INVALID_ARGUMENT, "cannot copy %llu bytes to a slice of %llu",
			    (unsigned long long)from.size, (unsigned long long)to.size);
	return ACCEL_OK;
}

accel_status bind_copy(struct scope scope, accel_slice to, accel_slice from, struct work *work)
{
	accel_status status = bind_same_size(to, from);

	describe(work, ACCEL_OP_COPY, work->own, 1, 2);
	work->tail[work->tail_count++] = to.size;
	status = status ?: bind_own(scope, "the source of a copy", false, from, &work->own[0]);
	return status ?: bind_own(scope, "the destination of a copy", true, to, &work->own[1]);
}

accel_status bind_fill(struct scope scope, accel_slice to, const void *pattern, size_t pattern_size,
		       struct work *work)
{
	if (!pattern || !pattern_size || sizeof(uint64_t) % pattern_size)
		return fail(ACCEL_INVALID_ARGUMENT, "a fill needs a pattern of 1, 2, 4 or 8 bytes");
	if (to.size % pattern_size)
		return fail(ACCEL_INVALID_ARGUMENT, "cannot fill %llu bytes with a pattern of %zu",
			    (unsigned long long)to.size, pattern_size);
	describe(work, ACCEL_OP_FILL, work->own, 0, 1);
	work->tail_count = 2;
	work->tail[0] = to.size;
	for (size_t i = 0; i < sizeof(uint64_t); i += pattern_size)
		memcpy((char *)&work->tail[1] + i, pattern, pattern_size);
	return bind_own(scope, "the destination of a fill", true, to, &work->own[0]);
}

accel_status bind_host_call(struct scope scope, const accel_host_call *call, struct work *work)
{
	accel_host_call known;
	accel_status status = DESC_READ(accel_host_call, &known, call);
	size_t count = known.arg_count + known.result_count;

	if (status)
		return status;
	if (known.arg_count > ACCEL_MAX_OPERANDS ||
	    known.result_count > ACCEL_MAX_OPERANDS - known.arg_count)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "a host call has at most %d slices",
			    ACCEL_MAX_OPERANDS);
	if (!known.fn || (count && !known.slices))
		return fail(ACCEL_INVALID_ARGUMENT, "a host call's %s is NULL",
			    known.fn ? "array of slices" : "function");
	for (size_t i = 0; i < count; i++) {
		status = bind_slice(scope, &known.slices[i], 1, 0)
				 ?: bind_mapped(known.slices[i].buffer);
		if (!status && i >= known.arg_count)
			status = bind_writable(known.slices[i].buffer);
		if (status)
			return fail(status, "slice %zu of a host call: %s", i, error_message());
	}
	describe(work, ACCEL_OP_HOST, known.slices, known.arg_count, count);
	work->fn = known.fn;
	work->context = known.context;
	return ACCEL_OK;
}
