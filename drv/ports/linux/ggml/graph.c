/* SPDX-License-Identifier: MIT */
/* From a description to ggml's tensors, each checked to lie within its operand. */
#include "module.h"

#include <stdlib.h>
#include <string.h>

#define MAX_TENSORS (1u << 24)

static const accel_tensor *operand_at(const accel_call *call, uint32_t index)
{
	return index < call->arg_count ? &call->args[index]
				       : &call->results[index - call->arg_count];
}

/* These would call an address in the host. */
static bool is_custom(uint32_t op)
{
	return op == GGML_OP_MAP_CUSTOM1 || op == GGML_OP_MAP_CUSTOM2 ||
	       op == GGML_OP_MAP_CUSTOM3 || op == GGML_OP_CUSTOM;
}

static bool fits(const struct accel_ggml_tensor *wire, uint64_t size)
{
	uint64_t block = (uint64_t)ggml.ggml_blck_size(wire->type);
	uint64_t end;

	for (int i = 0; i < GGML_MAX_DIMS; i++) {
		if (wire->counts[i] <= 0)
			return !wire->counts[i];
	}
	if (!block || __builtin_add_overflow(wire->offset, ggml.ggml_type_size(wire->type), &end))
		return false;
	for (int i = 0; i < GGML_MAX_DIMS; i++) {
		uint64_t last = ((uint64_t)wire->counts[i] - 1) / (i ? 1 : block);

		if (__builtin_mul_overflow(last, wire->strides[i], &last) ||
		    __builtin_add_overflow(end, last, &end))
			return false;
	}
	return end <= size;
}

/* What is wrong with the tensor that has `earlier` before it, or NULL. */
static const char *flaw(const accel_call *call, const struct accel_ggml_tensor *wire,
			uint32_t earlier)
{
	if (wire->type >= GGML_TYPE_COUNT || wire->op >= GGML_OP_COUNT || is_custom(wire->op))
		return "has a type or an operation that the device lacks";
	if (wire->operand >= call->arg_count + call->result_count ||
	    !fits(wire, wire->operand ? operand_at(call, wire->operand)->count : 0))
		return "lies outside the call's operands";
	if (wire->op != GGML_OP_NONE && wire->operand && wire->operand < call->arg_count)
		return "would be written to an argument";
	for (int i = 0; i < GGML_MAX_SRC; i++) {
		if (wire->sources[i] > earlier + 1)
			return "depends on a later one";
	}
	return wire->viewed > earlier ? "views a later one" : NULL;
}

static void decode(struct graph *graph, uint32_t index, const struct accel_ggml_tensor *wire)
{
	struct ggml_tensor *tensor = &graph->tensors[index];

	*tensor = (struct ggml_tensor){
		.type = wire->type,
		.op = wire->op,
		.flags = (int32_t)wire->flags,
		.view_src = wire->viewed ? &graph->tensors[wire->viewed - 1] : NULL,
		.view_offs = wire->view_offset,
		.data = wire->operand ? (char *)graph->bases[wire->operand] + wire->offset : NULL,
		.name = "t", /* or ggml would print one */
	};
	for (int i = 0; i < GGML_MAX_DIMS; i++) {
		tensor->ne[i] = wire->counts[i];
		tensor->nb[i] = wire->strides[i];
	}
	for (int i = 0; i < GGML_MAX_SRC; i++)
		tensor->src[i] = wire->sources[i] ? &graph->tensors[wire->sources[i] - 1] : NULL;
	memcpy(tensor->op_params, wire->parameters, sizeof(tensor->op_params));
}

/* Gives the end of the stage that starts at the node `first`, and a bound on its tensors. */
static uint32_t measure_stage(const struct graph *graph, uint32_t first, uint32_t count,
			      size_t *size)
{
	ggml_backend_t backend = engine_choose(&graph->tensors[first]);
	uint32_t end = first;

	for (*size = 0; end < count; end++) {
		const struct ggml_tensor *node = &graph->tensors[end];

		if (node->op == GGML_OP_NONE)
			continue;
		if (engine_choose(node) != backend)
			break;
		++*size;
		for (int i = 0; i < GGML_MAX_SRC; i++)
			*size += node->src[i] != NULL;
	}
	return end;
}

/*
 * ggml adds to a graph all that a node depends on. So the nodes of the stages before are disguised
 * as leaves, and `saved` keeps what they were.
 */
static void build_stage(struct graph *graph, struct ggml_tensor *saved, uint32_t first,
			uint32_t end, size_t size)
{
	struct stage *stage = &graph->stages[graph->stage_count++];

	stage->backend = engine_choose(&graph->tensors[first]);
	stage->graph = ggml.ggml_new_graph_custom(graph->context, size, false);
	for (uint32_t i = first; i < end; i++) {
		if (graph->tensors[i].op != GGML_OP_NONE)
			ggml.ggml_build_forward_expand(stage->graph, &graph->tensors[i]);
	}
	for (uint32_t i = first; i < end; i++) {
		saved[i] = graph->tensors[i];
		graph->tensors[i].op = GGML_OP_NONE;
		memset(graph->tensors[i].src, 0, sizeof(graph->tensors[i].src));
	}
}

static bool build_stages(struct graph *graph, uint32_t count)
{
	struct ggml_init_params parameters = { .no_alloc = true };
	struct ggml_tensor *saved;
	uint32_t start = 0;
	size_t stages = 0;
	size_t size;

	while (start < count && graph->tensors[start].op == GGML_OP_NONE)
		start++;
	for (uint32_t at = start; at < count; stages++) {
		at = measure_stage(graph, at, count, &size);
		parameters.mem_size += ggml.ggml_graph_overhead_custom(size, false);
	}
	if (!stages)
		return true;
	graph->stages = calloc(stages, sizeof(*graph->stages));
	graph->context = ggml.ggml_init(parameters);
	saved = reallocarray(NULL, count, sizeof(*saved));
	if (!graph->stages || !graph->context || !saved) {
		free(saved);
		return false;
	}
	for (uint32_t at = start, end; at < count; at = end) {
		end = measure_stage(graph, at, count, &size);
		build_stage(graph, saved, at, end, size);
	}
	memcpy(&graph->tensors[start], &saved[start], (count - start) * sizeof(*saved));
	free(saved);
	return true;
}

/* Returns whether they are where they were. */
static bool take_bases(struct graph *graph, const accel_call *call)
{
	bool same = true;

	for (uint32_t i = 0; i < call->arg_count + call->result_count; i++) {
		same &= graph->bases[i] == operand_at(call, i)->data;
		graph->bases[i] = operand_at(call, i)->data;
	}
	return same;
}

accel_status graph_update(struct graph *graph, const accel_call *call,
			  const struct accel_ggml_header *header)
{
	const char *next = (const char *)call->args[0].data + sizeof(*header);
	uint32_t count = header->tensor_count;
	struct accel_ggml_tensor wire;

	if (take_bases(graph, call) && graph->serial && graph->serial == header->serial)
		return ACCEL_OK;
	graph_clear(graph);
	if (count > MAX_TENSORS || count > (call->args[0].count - sizeof(*header)) / sizeof(wire))
		return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
				       "the description cannot hold %u tensors", count);
	graph->tensors = reallocarray(NULL, count ?: 1, sizeof(*graph->tensors));
	for (uint32_t i = 0; graph->tensors && i < count; i++, next += sizeof(wire)) {
		const char *why;

		memcpy(&wire, next, sizeof(wire));
		why = flaw(call, &wire, i);
		if (why)
			return accel_call_fail(call, ACCEL_INVALID_ARGUMENT, "tensor %u %s", i,
					       why);
		decode(graph, i, &wire);
	}
	if (!graph->tensors || !build_stages(graph, count))
		return accel_call_fail(call, ACCEL_RESOURCE_EXHAUSTED,
				       "there is no memory for a graph of %u tensors", count);
	graph->serial = header->serial;
	return ACCEL_OK;
}

void graph_clear(struct graph *graph)
{
	ggml.ggml_free(graph->context);
	free(graph->stages);
	free(graph->tensors);
	graph->context = NULL;
	graph->stages = NULL;
	graph->tensors = NULL;
	graph->stage_count = 0;
	graph->serial = 0;
}
