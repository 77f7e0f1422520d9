/* SPDX-License-Identifier: MIT */
/* Turning a recording into an ACCEL_REQUEST_GRAPH_CREATE. */
#include "thunk/graph.h"

#include <string.h>

static int compare_buffers(const void *a, const void *b)
{
	uintptr_t x = (uintptr_t)(*(struct use *const *)a)->slice.buffer;
	uintptr_t y = (uintptr_t)(*(struct use *const *)b)->slice.buffer;

	return (x > y) - (x < y);
}

static void note_use(accel_graph *graph, struct use *use, size_t index)
{
	struct memory *memory = &graph->memories.at[index];

	use->memory = (uint32_t)index;
	memory->written |= use->writes;
	memory->on_host |= use->on_host;
	memory->width = use->width > memory->width ? use->width : memory->width;
}

/* Gives each buffer that the nodes name its place in graph->memories. */
static accel_status index_memories(accel_graph *graph)
{
	struct use **uses = reallocarray(NULL, graph->uses.count + 1, sizeof(struct use *));
	size_t i;

	if (!uses)
		return fail_no_memory();
	for (i = 0; i < graph->uses.count; i++)
		uses[i] = &graph->uses.at[i];
	qsort(uses, graph->uses.count, sizeof(struct use *), compare_buffers);

	for (i = 0; i < graph->uses.count && array_reserve(&graph->memories, 1); i++) {
		accel_buffer *buffer = uses[i]->slice.buffer;

		if (!buffer->graph && (!i || uses[i - 1]->slice.buffer != buffer))
			*array_next(&graph->memories) = (struct memory){ buffer };
		note_use(graph, uses[i],
			 buffer->graph ? buffer->arena_id : graph->memories.count - 1);
	}
	free(uses);
	return i == graph->uses.count ? ACCEL_OK : fail_no_memory();
}

/* Counts words, and writes them too if there is somewhere to. */
struct writer {
	uint64_t *words;
	size_t count;
};

static void put(struct writer *writer, uint64_t word)
{
	if (writer->words)
		writer->words[writer->count] = word;
	writer->count++;
}

static void put_node(struct writer *writer, const accel_graph *graph, uint32_t index)
{
	const struct node *node = &graph->nodes.at[index];

	if (node->op == ACCEL_OP_HOST) {
		put(writer, accel_header(ACCEL_OP_HOST, 0, 0, index));
		return;
	}
	put(writer, accel_header(node->op, 0, (uint16_t)(2 * node->use_count + node->tail_count),
				 node->thunk ? node->thunk->object.id : 0));
	for (uint32_t i = 0; i < node->use_count; i++) {
		put(writer, graph->uses.at[node->first_use + i].memory);
		put(writer, graph->uses.at[node->first_use + i].slice.offset);
	}
	for (uint32_t i = 0; i < node->tail_count; i++)
		put(writer, graph->tails.at[node->first_tail + i]);
}

/* Returns how many words they take. */
static uint32_t put_labels(struct writer *writer, const accel_graph *graph)
{
	size_t before = writer->count;

	for (size_t i = 0; i < graph->labels.count; i += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, graph->labels.at + i, earlier(graph->labels.count - i, sizeof(word)));
		put(writer, word);
	}
	return (uint32_t)(writer->count - before);
}

/* Writes all but the request's data and id. A chain needs neither its edges nor its joins. */
static void put_graph(struct writer *writer, const accel_graph *graph, const struct dag *dag,
		      struct accel_request *request)
{
	bool chain = dag->depth == graph->nodes.count;

	request->op = ACCEL_REQUEST_GRAPH_CREATE;
	request->graph.flags = chain ? ACCEL_GRAPH_CHAIN : 0;
	request->graph.parameter_count = (uint32_t)graph->parameter_count;
	request->graph.memory_count = (uint32_t)graph->memories.count;
	request->graph.node_count = (uint32_t)(chain ? graph->nodes.count : dag->vertices.count);
	request->graph.edge_count = chain ? 0 : (uint32_t)dag->edges.count;

	for (size_t i = 0; i < graph->memories.count; i++) {
		const accel_buffer *buffer = graph->memories.at[i].buffer;

		put(writer, buffer->graph ? 0 : buffer->arena_id);
		put(writer, buffer->offset);
		put(writer, buffer->size);
	}
	for (size_t i = 0; i < dag->vertices.count; i++) {
		if (dag->vertices.at[i].node != JOIN)
			put_node(writer, graph, dag->vertices.at[i].node);
		else if (!chain)
			put(writer, accel_header(ACCEL_OP_NOTHING, 0, 0, 0));
	}
	for (size_t i = 0; i < request->graph.edge_count; i++)
		put(writer, dag->edges.at[i].from | (uint64_t)dag->edges.at[i].to << 32);
	request->graph.label_words = put_labels(writer, graph);
	request->graph.more_channels = graph->more_channels;
}

static int compare_edges(const void *a, const void *b)
{
	const struct edge *x = a;
	const struct edge *y = b;

	if (x->from != y->from)
		return x->from > y->from ? 1 : -1;
	return (x->to > y->to) - (x->to < y->to);
}

static accel_status upload(accel_graph *graph, struct dag *dag)
{
	struct message message = { 0 };
	struct writer writer = { 0 };
	accel_status status;
	void *data;

	if (dag->edges.count)
		qsort(dag->edges.at, dag->edges.count, sizeof(struct edge), compare_edges);
	put_graph(&writer, graph, dag, &message.request);
	if (writer.count > ACCEL_MAX_GRAPH_SIZE / sizeof(uint64_t))
		return fail(ACCEL_RESOURCE_EXHAUSTED, "it needs more than %u MiB",
			    ACCEL_MAX_GRAPH_SIZE >> 20);
	status = object_describe(&graph->object, writer.count * sizeof(uint64_t), &data);
	if (status)
		return status;
	put_graph(&(struct writer){ data }, graph, dag, &message.request);
	return object_create(&graph->object, &message, NULL);
}

accel_status accel_graph_finish(accel_graph *graph)
{
	accel_status status = graph_check(graph);
	struct dag dag = { 0 };

	if (status)
		return status;
	device_lock(graph->object.device);
	status = graph_check_recording(graph);
	if (!status)
		graph->state = GRAPH_UNFINISHED;
	device_unlock(graph->object.device);
	if (status)
		return status;

	status = index_memories(graph) ?: dag_build(graph, &dag);
	if (!status)
		status = upload(graph, &dag);
	free(dag.vertices.at);
	free(dag.edges.at);
	free(graph->labels.at);
	graph->labels.at = NULL;
	if (status)
		return fail(status, "cannot finish the graph: %s", error_message());
	graph->depth = dag.depth;
	/* Publishes the graph to accel_submit_graph(). */
	graph->state = GRAPH_READY;
	return ACCEL_OK;
}
