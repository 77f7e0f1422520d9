/* SPDX-License-Identifier: MIT */
/* Turning routines into what runs: a graph for the entry, and a list for each host computation. */
#include "program/lower.h"

#include <stdio.h>
#include <string.h>

#define LABEL_SIZE 128

/* What a failure at run time calls the operation. */
static const char *label_of(const struct op *op, char text[LABEL_SIZE])
{
	const struct hlo_instr *instr = op->origin;

	snprintf(text, LABEL_SIZE, "%u:%u: %s", instr->line, instr->column, HLO_NAME(instr));
	return text;
}

static accel_status record_host_op(accel_program *program, const struct routine *routine,
				   const struct op *op, struct host_op *made)
{
	char label[LABEL_SIZE];
	size_t label_size = strlen(label_of(op, label)) + 1;
	struct place *places =
		hlo_pool_alloc(program->pool, 1, op->access_count * sizeof(*places) + label_size);

	if (!places)
		return fail_no_memory();
	for (size_t i = 0; i < op->access_count; i++)
		places[i] = (struct place){ op_cell(routine, op, i)->offset,
					    op_cell(routine, op, i)->memory };
	*made = (struct host_op){
		.thunk = op->target,
		.size = op->kind == OP_COPY ? op_cell(routine, op, 0)->size : 0,
		.label = memcpy(places + op->access_count, label, label_size),
		.places = places,
		.place_count = op->access_count,
	};
	return ACCEL_OK;
}

accel_status record_host_call(struct loader *loader, struct routine *routine,
			      struct host_call *call)
{
	accel_program *program = loader->program;
	accel_status status = routine_schedule(routine) ?: routine_plan(routine, UINT64_MAX);
	struct host_op *ops;

	if (status)
		return status;
	ops = hlo_pool_alloc(program->pool, routine->order.count, sizeof(*ops));
	if (!ops)
		return fail_no_memory();
	call->program = program;
	call->ops = ops;
	call->workspace = routine->workspace[IN_WORKSPACE];
	for (size_t i = 0; !status && i < routine->order.count; i++) {
		const struct op *op = &routine->ops.at[routine->order.at[i]];

		if (!op_is_idle(routine, op))
			status = record_host_op(program, routine, op, &ops[call->op_count++]);
	}
	return status;
}

struct recorder {
	accel_program *program;
	const struct routine *routine;
	accel_buffer *memories[IN_OPERAND + ACCEL_MAX_PROGRAM_OPERANDS];
};

static accel_slice slice_of(const struct recorder *r, const struct op *op, size_t i)
{
	const struct cell *cell = op_cell(r->routine, op, i);

	return (accel_slice){ r->memories[cell->memory], cell->offset, cell->size };
}

static accel_status record_host_node(accel_program *program, const struct op *op,
				     const accel_slice *slices)
{
	uint64_t size = host_call_size(op->target);

	if (size > INT64_MAX)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "it needs 2^63 bytes or more on the host");
	program->bench_size = size > program->bench_size ? size : program->bench_size;
	program->info.host_node_count++;
	return graph_add_pooled_call(program->graph, op->target, slices, op->arg_count,
				     op->access_count);
}

static accel_status record_node(const struct recorder *r, const struct op *op)
{
	accel_graph *graph = r->program->graph;
	accel_slice slices[ACCEL_MAX_OPERANDS];
	char label[LABEL_SIZE];
	accel_status status;

	for (size_t i = 0; i < op->access_count; i++)
		slices[i] = slice_of(r, op, i);
	if (op->kind == OP_KERNEL)
		status = accel_graph_add_call(graph, op->target,
					      ACCEL_DESC(accel_bindings, slices, op->access_count));
	else if (op->kind == OP_COPY)
		status = accel_graph_add_copy(graph, slice_of(r, op, 1), slice_of(r, op, 0));
	else
		status = record_host_node(r->program, op, slices);
	if (status) {
		hlo_blame(op->origin);
		return status;
	}
	r->program->info.node_count++;
	return graph_describe_node(graph, label_of(op, label), op->has_effect);
}

static bool has_constants(const struct routine *routine)
{
	for (size_t i = 0; i < routine->cells.count; i++) {
		if (routine->cells.at[i].memory == IN_CONSTANTS)
			return true;
	}
	return false;
}

static accel_status store_constants(struct loader *loader, const struct routine *routine)
{
	accel_program *program = loader->program;
	size_t size = loader->constants.count;
	accel_status status;

	if (!size && !has_constants(routine))
		return ACCEL_OK;
	status = accel_buffer_create(
		loader->device,
		ACCEL_DESC(accel_buffer_desc, .size = size, .flags = ACCEL_BUFFER_READ_ONLY),
		&program->constants);
	if (status)
		return fail(status, "the program's constants: %s", error_message());
	if (size)
		memcpy(accel_buffer_data(program->constants), loader->constants.at, size);
	program->info.constant_size = size;
	return ACCEL_OK;
}

/* Half of what the program's own arrays leave of the device, so that it has room for more. */
static uint64_t spare_memory(const struct loader *loader)
{
	const accel_program *program = loader->program;
	uint64_t left = loader->device->pools.limit;

	left -= earlier(left, loader->constants.count);
	for (size_t i = 0; i < program_operand_count(program); i++)
		left -= earlier(left, program->operands[i]->size);
	return left / 2;
}

static accel_status add_parameters(struct recorder *r)
{
	accel_program *program = r->program;
	accel_status status = ACCEL_OK;

	for (size_t i = 0; !status && i < program_operand_count(program); i++)
		status = accel_graph_add_parameter(program->graph, program->operands[i]->size,
						   &r->memories[IN_OPERAND + i]);
	for (size_t i = 0; !status && i < WORKSPACES; i++) {
		if (r->routine->workspace[i])
			status = accel_graph_add_parameter(program->graph, r->routine->workspace[i],
							   &r->memories[i]);
	}
	r->memories[IN_CONSTANTS] = program->constants;
	program->info.device_workspace = r->routine->workspace[IN_WORKSPACE];
	program->info.host_workspace = r->routine->workspace[IN_HOST_WORKSPACE];
	return status;
}

accel_status record_graph(struct loader *loader, struct routine *routine)
{
	accel_program *program = loader->program;
	struct recorder r = { program, routine };
	accel_status status = routine_schedule(routine)
				      ?: routine_plan(routine, spare_memory(loader))
				      ?: store_constants(loader, routine)
				      ?: accel_graph_create(loader->device, &program->graph)
				      ?: add_parameters(&r);

	for (size_t i = 0; !status && i < routine->order.count; i++) {
		const struct op *op = &routine->ops.at[routine->order.at[i]];

		if (!op_is_idle(routine, op))
			status = record_node(&r, op);
	}
	if (!status && program->info.host_node_count)
		status = graph_use_pool(program->graph, host_call_run);
	return status ?: accel_graph_finish(program->graph);
}
