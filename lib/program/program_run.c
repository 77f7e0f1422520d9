/* SPDX-License-Identifier: MIT */
/*
 * Submitting a run: one launch of the graph, with workspaces that it borrows in the queue's order.
 */
#include "core/queue.h"
#include "memory/transfer.h"
#include "program/program.h"
#include "thunk/shape.h"

static bool overlap(const accel_program *program, const accel_slice *slices, size_t i, size_t j)
{
	uint64_t i_size = program->operands[i]->size;
	uint64_t j_size = program->operands[j]->size;

	return slices[i].buffer == slices[j].buffer && i_size && j_size &&
	       slices[i].offset < slices[j].offset + j_size &&
	       slices[j].offset < slices[i].offset + i_size;
}

static accel_status check_operand(const accel_program *program, const accel_slice *slices,
				  size_t index)
{
	accel_status status = bind_slice((struct scope){ program->object.device }, &slices[index],
					 ACCEL_PROGRAM_ALIGNMENT, program->operands[index]->size);

	if (status || index < program->info.parameter_count)
		return status;
	/* A result may be written before the others have been read, or be read itself. */
	for (size_t i = 0; i < index; i++) {
		if (overlap(program, slices, i, index))
			return fail(ACCEL_INVALID_ARGUMENT, "it overlaps operand %zu", i);
	}
	return bind_writable(slices[index].buffer);
}

static accel_status check_run(const accel_queue *queue, const accel_program *program,
			      const accel_slice *slices, size_t count)
{
	if (!program || program->object.device != queue->object.device)
		return fail(ACCEL_INVALID_ARGUMENT, "the program %s",
			    program ? "belongs to another device" : "is NULL");
	if (count != program_operand_count(program))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "the program needs %zu slices, its parameters and then its results, "
			    "not %zu",
			    program_operand_count(program), count);
	for (size_t i = 0; i < count; i++) {
		size_t parameters = program->info.parameter_count;
		accel_status status = check_operand(program, slices, i);

		if (status)
			return fail(status, "%s %zu of the program, %s: %s",
				    i < parameters ? "parameter" : "result",
				    i < parameters ? i : i - parameters,
				    SHAPE_TEXT(&program->operands[i]->shape), error_message());
	}
	return ACCEL_OK;
}

static accel_status borrow(accel_queue *queue, accel_scope scope, uint64_t size,
			   accel_slice *slices, size_t *count)
{
	accel_buffer_desc desc = { sizeof(desc), size, .scope = scope, ACCEL_BUFFER_WORKSPACE };
	accel_buffer *buffer;
	accel_status status;

	if (!size)
		return ACCEL_OK;
	status = accel_queue_alloc(queue, &desc, &buffer);
	if (status)
		return fail(status, "the program's workspace: %s", error_message());
	slices[(*count)++] = (accel_slice){ buffer, 0, size };
	return ACCEL_OK;
}

static accel_status launch(accel_queue *queue, accel_program *program, const accel_slice *slices,
			   size_t count, accel_fence *fence)
{
	bool stages = false;

	for (size_t i = 0; program->info.host_node_count && i < count; i++)
		stages |= !slice_data(&slices[i]);
	usage_mark(&program->usage, queue->bit);
	return (stages ? lanes_prepare(queue->object.device) : ACCEL_OK)
		       ?: accel_submit_graph(queue, program->graph, slices, count, fence);
}

accel_status accel_submit_program(accel_queue *queue, accel_program *program,
				  const accel_slice *operands, size_t count, accel_fence *fence)
{
	accel_slice slices[ACCEL_MAX_OPERANDS];
	accel_status status;
	size_t used;

	count = operands ? count : 0;
	status = queue_check(queue, fence) ?: check_run(queue, program, operands, count);
	if (status)
		return status;
	for (used = 0; used < count; used++)
		slices[used] = operands[used];

	/* The launch may wait for room, and the queue be destroyed meanwhile. */
	queue_hold(queue);
	status = borrow(queue, ACCEL_SCOPE_DEVICE, program->info.device_workspace, slices, &used);
	if (!status)
		status = borrow(queue, ACCEL_SCOPE_HOST, program->info.host_workspace, slices,
				&used);
	if (!status)
		status = launch(queue, program, slices, used, fence);
	while (used > count)
		accel_queue_free(queue, slices[--used].buffer);
	queue_drop(queue);
	return status;
}
