/* SPDX-License-Identifier: MIT */
#include "firmware/queue.h"

void fw_frame_init(struct fw_frame *frame, struct fw *fw, struct fw_queue *queue)
{
	frame->call.services = &fw_services;
	frame->call.threads = fw->threads;
	frame->fw = fw;
	frame->queue = queue;
	frame->queue_id = queue ? queue->id : 0;
}

void fw_frame_release(struct fw_frame *frame)
{
	port_free(frame->scratch.memory);
	port_free(frame->shapes.memory);
}

void *fw_block_grow(struct fw_block *block, size_t size)
{
	if (!block->memory || size > block->size) {
		port_free(block->memory);
		block->memory = port_alloc(size);
		block->size = size;
	}
	return block->memory;
}

accel_status fw_frame_blame(struct fw_frame *frame, accel_status status)
{
	char cause[ACCEL_MESSAGE_SIZE];

	__builtin_memcpy(cause, frame->message, sizeof(cause));
	if (!cause[0])
		fw_say(cause, "it returned status %d and no message", (int)status);
	fw_say(frame->message, "kernel '%s': %s", frame->call.target, cause);
	return accel_failure_code(status);
}

accel_status fw_frame_apply_rule(struct fw_frame *frame, const accel_kernel *kernel,
				 accel_shape *shapes)
{
	const accel_tensor *results = frame->call.results;
	accel_status status;

	if (!kernel->result_shapes)
		return ACCEL_OK;
	frame->call.results = NULL;
	fw_frame_set_running(frame);
	status = kernel->result_shapes(&frame->call, shapes);
	port_set_running(NULL, 0, 0);
	frame->call.results = results;

	for (uint32_t i = 0; !status && i < frame->call.result_count; i++) {
		if (shapes[i].rank > ACCEL_MAX_RANK || !accel_dtype_name(shapes[i].dtype))
			return fw_fail(
				frame->message, ACCEL_INVALID_ARGUMENT,
				"its shape rule leaves result %u open: give the results' shapes",
				i);
	}
	return status;
}

accel_status fw_frame_check_results(struct fw_frame *frame, const accel_shape *shapes)
{
	for (uint32_t i = 0; i < frame->call.result_count; i++) {
		const accel_tensor *have = &frame->call.results[i];
		const accel_shape *want = &shapes[i];

		if (have->dtype == want->dtype && have->rank == want->rank &&
		    !__builtin_memcmp(have->dims, want->dims, have->rank * sizeof(int64_t)))
			continue;
		return fw_fail(
			frame->message, ACCEL_INVALID_ARGUMENT,
			"result %u has shape %s, but these arguments give %s", i,
			accel_call_shape_text(&frame->call, have),
			accel_call_shape_text(&frame->call, &(accel_tensor){ .dims = want->dims,
									     .dtype = want->dtype,
									     .rank = want->rank }));
	}
	return ACCEL_OK;
}

/* Gives one operand its real dimensions, kept in dims[], and its count. */
static accel_status substitute(struct fw_frame *frame, uint32_t index, int64_t *dims,
			       const uint64_t *values)
{
	accel_tensor *operand = &frame->operands[index];
	uint64_t size;

	for (uint32_t i = 0; i < operand->rank; i++) {
		int64_t dim = operand->dims[i];

		dims[i] = dim < 0 ? (int64_t)values[-1 - dim] : dim;
	}
	operand->dims = dims;
	if (!accel_array_size(operand->dtype, operand->rank, dims, &size))
		return fw_fail(frame->message, ACCEL_INVALID_ARGUMENT,
			       "operand %u has a negative dimension or is too large", index);
	operand->count = (size_t)size / (accel_dtype_size(operand->dtype) ?: 1);
	return fw_check_size(index, size, frame->message);
}

/* The rule has so far seen only symbols, on which it may have guessed, so it runs again. */
static accel_status apply_dims(struct fw_frame *frame, const struct fw_thunk *thunk,
			       const uint64_t *values)
{
	uint32_t result_count = frame->call.result_count;
	accel_shape *shapes =
		fw_block_grow(&frame->shapes, result_count * sizeof(accel_shape) +
						      thunk->total_rank * sizeof(int64_t));
	int64_t *dims;

	if (!shapes)
		return fw_no_memory(frame->message);
	dims = (int64_t *)(shapes + result_count);
	for (uint32_t i = 0; i < thunk->operand_count; i++) {
		accel_status status = substitute(frame, i, dims, values);

		if (status)
			return status;
		dims += frame->operands[i].rank;
	}
	for (uint32_t i = 0; i < result_count; i++) {
		const accel_tensor *result = &frame->call.results[i];

		shapes[i].dtype = result->dtype;
		shapes[i].rank = result->rank;
		__builtin_memcpy(shapes[i].dims, result->dims, result->rank * sizeof(int64_t));
	}
	return fw_frame_apply_rule(frame, &thunk->kernel, shapes)
		       ?: fw_frame_check_results(frame, shapes);
}

accel_status fw_frame_shape(struct fw_frame *frame, const struct fw_thunk *thunk,
			    const uint64_t *words, uint32_t word_count)
{
	size_t count = thunk->operand_count;
	accel_status status = ACCEL_OK;

	fw_frame_enter(frame, thunk, frame->operands);
	for (size_t i = 0; i < count; i++)
		frame->operands[i] = thunk->operands[i];
	if (word_count != 2 * count + thunk->dim_count)
		status =
			fw_fail(frame->message, ACCEL_INVALID_ARGUMENT,
				"the command has %u words, which do not fit the thunk", word_count);
	else if (thunk->dim_count)
		status = apply_dims(frame, thunk, words + 2 * count);
	return status ? fw_frame_blame(frame, status) : ACCEL_OK;
}

static accel_status leave_guards(struct fw_frame *frame, accel_status status)
{
	return frame->fw->guard->leave(frame->copies, status, frame->message);
}

__attribute__((cold)) static accel_status execute_guarded(struct fw_frame *frame,
							  const struct fw_thunk *thunk)
{
	accel_status status = frame->fw->guard->enter(
		frame->fw->port, &frame->call, frame->operands, &frame->copies, frame->message);

	if (status)
		return status;
	status = thunk->kernel.execute(&frame->call);
	return frame->deferred ? status : leave_guards(frame, status);
}

accel_status fw_frame_execute(struct fw_frame *frame, const struct fw_thunk *thunk)
{
	fw_frame_set_running(frame);
	return fw_frame_leave(frame, frame->fw->guard ? execute_guarded(frame, thunk)
						      : thunk->kernel.execute(&frame->call));
}

accel_status fw_frame_run(struct fw_frame *frame, const struct fw_thunk *thunk,
			  const uint64_t *words, uint32_t word_count)
{
	accel_status status = fw_frame_shape(frame, thunk, words, word_count);

	if (status)
		return status;
	for (size_t i = 0; i < thunk->operand_count; i++) {
		accel_tensor *operand = &frame->operands[i];
		uint64_t offset = words[2 * i + 1];

		operand->data = fw_resolve(frame->fw, words[2 * i], offset, fw_tensor_size(operand),
					   i >= thunk->arg_count);
		if (!operand->data || !fw_tensor_aligned(operand, offset))
			return fw_fail(
				frame->message, ACCEL_INVALID_ARGUMENT,
				"operand %zu is misaligned, read-only or lies outside its arena",
				i);
	}
	return fw_frame_execute(frame, thunk);
}

accel_status fw_frame_resume(struct fw_frame *frame)
{
	/* Pairs with accel_call_finish(), which publishes the kernel's writes. */
	if (!accel_acquire(&frame->finished))
		return FW_PENDING;
	accel_write_once(&frame->finished, false);
	frame->deferred = false;
	if (frame->fw->guard)
		frame->status = leave_guards(frame, frame->status);
	return frame->status ? fw_frame_blame(frame, frame->status) : ACCEL_OK;
}
