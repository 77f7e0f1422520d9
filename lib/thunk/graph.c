/* SPDX-License-Identifier: MIT */
/* Recording a graph. */
#include "thunk/graph.h"

#include "core/desc.h"
#include "transport/cpus.h"

#include <string.h>

static accel_graph *graph_of(struct object *object)
{
	return container_of(object, accel_graph, object);
}

static void graph_detach(struct object *object)
{
	accel_graph *graph = graph_of(object);

	for (size_t i = 0; i < graph->uses.count; i++) {
		if (!graph->uses.at[i].slice.buffer->graph)
			buffer_drop(graph->uses.at[i].slice.buffer);
	}
	for (size_t i = 0; i < graph->nodes.count; i++) {
		if (graph->nodes.at[i].thunk)
			thunk_drop(graph->nodes.at[i].thunk);
	}
}

static void graph_free(struct object *object)
{
	accel_graph *graph = graph_of(object);

	for (size_t i = 0; i < graph->parameter_count; i++)
		free(graph->memories.at[i].buffer);
	free(graph->memories.at);
	free(graph->nodes.at);
	free(graph->uses.at);
	free(graph->tails.at);
	free(graph->labels.at);
	free(graph);
}

static const struct object *graph_refused_part(const struct object *object)
{
	const accel_graph *graph = container_of(object, accel_graph, object);

	for (size_t i = 0; i < graph->nodes.count; i++) {
		const accel_thunk *thunk = graph->nodes.at[i].thunk;

		if (thunk && thunk->object.refused)
			return &thunk->object;
	}
	return NULL;
}

static const struct object_type graph_type = {
	OBJECT_GRAPH, "graphs", ACCEL_INDEX_LIMIT,  ACCEL_REQUEST_GRAPH_DESTROY, graph_detach,
	graph_free,   NULL,	graph_refused_part,
};

accel_status accel_graph_create(accel_device *device, accel_graph **graph)
{
	accel_graph *made;
	accel_status status;

	if (!graph)
		return fail_null("graph");
	*graph = NULL;
	status = device_check(device);
	if (status)
		return status;
	made = calloc(1, sizeof(*made));
	status = made ? object_init(&made->object, device, &graph_type) : fail_no_memory();
	if (status)
		free(made);
	else
		*graph = made;
	return status;
}

static void graph_release(struct usage *usage)
{
	object_release_locked(&container_of(usage, accel_graph, usage)->object);
}

void accel_graph_destroy(accel_graph *graph)
{
	if (graph)
		usage_destroy(&graph->usage, graph->object.device, graph_release);
}

accel_status graph_check(const accel_graph *graph)
{
	return graph ? device_check(graph->object.device)
		     : fail(ACCEL_INVALID_ARGUMENT, "the graph is NULL");
}

accel_status graph_check_recording(const accel_graph *graph)
{
	if (graph->state != GRAPH_RECORDING)
		return fail(ACCEL_FAILED_PRECONDITION, "the graph's recording has ended");
	return ACCEL_OK;
}

static accel_status append_parameter(accel_graph *graph, uint64_t size, accel_buffer **parameter)
{
	if (graph->parameter_count == ACCEL_MAX_OPERANDS)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "a graph has at most %d parameters",
			    ACCEL_MAX_OPERANDS);
	if (size > INT64_MAX)
		return fail(ACCEL_INVALID_ARGUMENT, "a parameter's size must be below 2^63");
	*parameter = array_reserve(&graph->memories, 1) ? malloc(sizeof(**parameter)) : NULL;
	if (!*parameter)
		return fail_no_memory();
	**parameter = (accel_buffer){ .seal = buffer_seal(*parameter),
				      .arena_id = graph->parameter_count++,
				      .size = size,
				      .graph = graph };
	*array_next(&graph->memories) = (struct memory){ *parameter };
	return ACCEL_OK;
}

accel_status accel_graph_add_parameter(accel_graph *graph, uint64_t size, accel_buffer **parameter)
{
	accel_status status;

	if (!parameter)
		return fail_null("parameter");
	*parameter = NULL;
	status = graph_check(graph);
	if (status)
		return status;
	device_lock(graph->object.device);
	status = graph_check_recording(graph) ?: append_parameter(graph, size, parameter);
	device_unlock(graph->object.device);
	return status;
}

static accel_status append_node(accel_graph *graph, const struct work *work)
{
	if (graph->nodes.count == ACCEL_MAX_GRAPH_NODES)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "a graph has at most %d nodes",
			    ACCEL_MAX_GRAPH_NODES);
	if (!array_reserve(&graph->nodes, 1) || !array_reserve(&graph->uses, work->slice_count) ||
	    !array_reserve(&graph->tails, work->tail_count))
		return fail_no_memory();

	*array_next(&graph->nodes) = (struct node){
		.op = work->op,
		.use_count = work->slice_count,
		.tail_count = work->tail_count,
		.first_use = graph->uses.count,
		.first_tail = graph->tails.count,
		.thunk = work->thunk,
		.fn = work->fn,
		.context = work->context,
	};
	for (uint32_t i = 0; i < work->slice_count; i++) {
		*array_next(&graph->uses) = (struct use){
			.slice = work->slices[i],
			.writes = i >= work->arg_count,
			.on_host = work->fn,
			.width = work->thunk ? accel_dtype_size(work->thunk->shapes[i].dtype) : 1,
		};
		work->slices[i].buffer->usage.holds++;
	}
	for (uint32_t i = 0; i < work->tail_count; i++)
		*array_next(&graph->tails) = work->tail[i];
	if (work->thunk)
		work->thunk->usage.holds++;
	graph->has_host_calls |= work->op == ACCEL_OP_HOST;
	return ACCEL_OK;
}

static accel_status record(accel_graph *graph, const struct work *work)
{
	accel_status status;

	device_lock(graph->object.device);
	status = graph_check_recording(graph) ?: append_node(graph, work);
	device_unlock(graph->object.device);
	return status;
}

static struct scope scope_of(const accel_graph *graph)
{
	return (struct scope){ graph->object.device, graph };
}

accel_status accel_graph_add_call(accel_graph *graph, accel_thunk *thunk,
				  const accel_bindings *bindings)
{
	struct work work;
	accel_status status =
		graph_check(graph) ?: bind_call(scope_of(graph), thunk, bindings, &work);

	return status ?: record(graph, &work);
}

accel_status accel_graph_add_copy(accel_graph *graph, accel_slice to, accel_slice from)
{
	struct work work;
	accel_status status = graph_check(graph) ?: bind_copy(scope_of(graph), to, from, &work);

	return status ?: record(graph, &work);
}

accel_status accel_graph_add_fill(accel_graph *graph, accel_slice to, const void *pattern,
				  size_t pattern_size)
{
	struct work work;
	accel_status status =
		graph_check(graph) ?: bind_fill(scope_of(graph), to, pattern, pattern_size, &work);

	return status ?: record(graph, &work);
}

accel_status accel_graph_add_host_call(accel_graph *graph, const accel_host_call *call)
{
	struct work work;
	accel_status status = graph_check(graph) ?: bind_host_call(scope_of(graph), call, &work);

	return status ?: record(graph, &work);
}

accel_status graph_use_pool(accel_graph *graph, graph_pooled_fn *fn)
{
	accel_device *device = graph->object.device;
	uint32_t limit = (uint32_t)earlier(cpus_usable(), ACCEL_HOST_CHANNELS);
	accel_status status;

	device_lock(device);
	status = workers_start(device, limit);
	graph->pooled = fn;
	graph->more_channels = device->workers.limit - 1;
	device_unlock(device);
	return status;
}

accel_status graph_add_pooled_call(accel_graph *graph, void *context, const accel_slice *slices,
				   uint32_t arg_count, uint32_t count)
{
	return record(graph, &(struct work){ .op = ACCEL_OP_HOST,
					     .context = context,
					     .slices = slices,
					     .arg_count = arg_count,
					     .slice_count = count });
}

accel_status graph_describe_node(accel_graph *graph, const char *label, bool in_sequence)
{
	size_t size = strlen(label) + 1;

	if (!array_reserve(&graph->labels, size))
		return fail_no_memory();
	memcpy(graph->labels.at + graph->labels.count, label, size);
	graph->labels.count += size;
	graph->nodes.at[graph->nodes.count - 1].in_sequence = in_sequence;
	return ACCEL_OK;
}

accel_status accel_graph_get_info(accel_graph *graph, accel_graph_info *info)
{
	accel_status status;

	if (!graph || device_inherited(graph->object.device))
		return graph_check(graph);
	device_lock(graph->object.device);
	status = DESC_WRITE(accel_graph_info, info, .parameter_count = graph->parameter_count,
			    .node_count = graph->nodes.count,
			    .depth = graph->state == GRAPH_READY ? graph->depth : 0);
	device_unlock(graph->object.device);
	return status;
}
