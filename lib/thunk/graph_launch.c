/* SPDX-License-Identifier: MIT */
/* Submitting a graph. */
#include "core/step.h"
#include "thunk/graph.h"

#include <stdio.h>

static int compare_with_memory(const void *buffer, const void *memory)
{
	uintptr_t other = (uintptr_t)((const struct memory *)memory)->buffer;

	return ((uintptr_t)buffer > other) - ((uintptr_t)buffer < other);
}

/* An equal start counts, so that two empty parameters, such as tokens, can be the same one. */
static bool overlap(const accel_graph *graph, const accel_slice *parameters, size_t i, size_t j)
{
	uint64_t i_size = graph->memories.at[i].buffer->size;
	uint64_t j_size = graph->memories.at[j].buffer->size;

	return parameters[i].buffer == parameters[j].buffer &&
	       (parameters[i].offset == parameters[j].offset ||
		(parameters[i].offset < parameters[j].offset + j_size &&
		 parameters[j].offset < parameters[i].offset + i_size));
}

/* Whether the edges, which take each memory to be apart from the others, are not enough. */
static bool parameters_clash(const accel_graph *graph, const accel_slice *parameters)
{
	const struct memory *memories = graph->memories.at;
	size_t count = graph->parameter_count;

	for (size_t i = 0; i < count; i++) {
		const struct memory *own =
			bsearch(parameters[i].buffer, memories + count,
				graph->memories.count - count, sizeof(*own), compare_with_memory);

		if (own && (own->written || memories[i].written))
			return true;
		for (size_t j = 0; j < i; j++) {
			if ((memories[i].written || memories[j].written) &&
			    overlap(graph, parameters, i, j))
				return true;
		}
	}
	return false;
}

/* What the host calls of one launch need. */
struct launch {
	struct step step;
	const accel_graph *graph;
	accel_slice parameters[];
};

static accel_status run_host_node(struct step *step, uint32_t number, char *message)
{
	struct launch *launch = container_of(step, struct launch, step);
	const accel_graph *graph = launch->graph;
	const struct node *node = number < graph->nodes.count ? &graph->nodes.at[number] : NULL;
	accel_slice slices[ACCEL_MAX_OPERANDS];
	void *data[ACCEL_MAX_OPERANDS];
	uint64_t began = trace_begin();
	accel_status status;

	if (!node || node->op != ACCEL_OP_HOST) {
		snprintf(message, ACCEL_MESSAGE_SIZE, "the device asked for no host call");
		return ACCEL_INTERNAL;
	}
	for (uint32_t i = 0; i < node->use_count; i++) {
		const struct use *use = &graph->uses.at[node->first_use + i];

		slices[i] = use->slice;
		if (use->memory < graph->parameter_count) {
			slices[i].buffer = launch->parameters[use->memory].buffer;
			slices[i].offset += launch->parameters[use->memory].offset;
		}
		data[i] = slice_data(&slices[i]);
	}
	if (node->fn)
		status = node->fn(node->context, data, message);
	else
		status = graph->pooled(node->context, slices,
				       (accel_fence){ step->queue, step->end.seq }, message);
	if (began)
		trace_end_in_step(began,
				  (struct span){ ACCEL_TRACE_HOST_CALL, status,
						 .graph_node = number + 1, .name = !node->fn });
	return status;
}

static accel_status push_with_host_calls(accel_queue *queue, const accel_graph *graph,
					 const accel_slice *parameters, uint32_t count,
					 const uint64_t *words, accel_fence *fence)
{
	struct launch *launch = malloc(sizeof(*launch) + count * sizeof(launch->parameters[0]));

	if (!launch)
		return fail_no_memory();
	*launch = (struct launch){
		{ .run = run_host_node, .device = queue->object.device, .pooled = graph->pooled },
		graph,
	};
	for (uint32_t i = 0; i < count; i++)
		launch->parameters[i] = parameters[i];
	return step_push(queue, &launch->step, ACCEL_OP_LAUNCH, &graph->object, words,
			 2 * count + 1, fence);
}

static accel_status check_launch(const accel_queue *queue, const accel_graph *graph, size_t count)
{
	if (!graph || graph->object.device != queue->object.device)
		return fail(ACCEL_INVALID_ARGUMENT, "the graph %s",
			    graph ? "belongs to another device" : "is NULL");
	if (graph->state != GRAPH_READY)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "the graph needs accel_graph_finish() first");
	if (count != graph->parameter_count)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "the graph has %zu parameters, but was given %zu",
			    graph->parameter_count, count);
	return object_check(&graph->object);
}

accel_status accel_submit_graph(accel_queue *queue, accel_graph *graph,
				const accel_slice *parameters, size_t count, accel_fence *fence)
{
	uint64_t words[ACCEL_MAX_WORDS];
	accel_status status;
	bool in_order;

	count = parameters ? count : 0;
	status = queue_check(queue, fence) ?: check_launch(queue, graph, count);
	if (status)
		return status;
	for (size_t i = 0; i < count; i++) {
		const struct memory *memory = &graph->memories.at[i];

		status = bind_slice((struct scope){ queue->object.device }, &parameters[i],
				    memory->width, memory->buffer->size);
		if (!status && memory->written)
			status = bind_writable(parameters[i].buffer);
		if (!status && memory->on_host)
			status = bind_mapped(parameters[i].buffer);
		if (status)
			return fail(status, "parameter %zu of the graph: %s", i, error_message());
		bind_words(parameters[i].buffer, parameters[i].offset, queue->bit, &words[2 * i]);
	}
	in_order =
		graph->depth < graph->nodes.count && count && parameters_clash(graph, parameters);
	words[2 * count] = in_order ? ACCEL_LAUNCH_IN_ORDER : 0;
	usage_mark(&graph->usage, queue->bit);
	if (graph->has_host_calls)
		return push_with_host_calls(queue, graph, parameters, (uint32_t)count, words,
					    fence);
	return queue_push_run(queue, ACCEL_OP_LAUNCH, &graph->object, words,
			      2 * (uint32_t)count + 1, fence);
}
