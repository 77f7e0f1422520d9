/* SPDX-License-Identifier: MIT */
/* Reads the data of an ACCEL_REQUEST_GRAPH_CREATE. */
#include "firmware/graph.h"

struct reader {
	struct fw_graph *graph;
	const uint64_t *next; /* in shared memory, so each word is read once */
	size_t left;
	uint32_t number;
	uint64_t words[ACCEL_MAX_WORDS];
	struct fw_frame frame;
};

static accel_status malformed(struct reader *reader)
{
	return fw_fail(reader->frame.message, ACCEL_INVALID_ARGUMENT, "the graph is malformed");
}

static bool take(struct reader *reader, uint64_t *words, size_t count)
{
	if (count > reader->left)
		return false;
	reader->left -= count;
	while (count--)
		*words++ = accel_read_once(reader->next++);
	return true;
}

/* Leaves the node's operands, with no data, in the reader's frame. */
static accel_status shape_node(struct reader *reader, uint64_t header, struct fw_node *node)
{
	struct fw_frame *frame = &reader->frame;
	uint32_t count = ACCEL_HEADER_WORDS(header);
	uint64_t size = 0;

	if (node->op == ACCEL_OP_CALL) {
		node->thunk =
			fw_table_find(&frame->fw->tables[FW_THUNK], ACCEL_HEADER_OBJECT(header));
		if (!node->thunk)
			return malformed(reader);
		node->operand_count = node->thunk->operand_count;
		return fw_frame_shape(frame, node->thunk, reader->words, count);
	}
	if (node->op == ACCEL_OP_COPY && count == 5) {
		node->operand_count = 2;
		size = reader->words[4];
	} else if (node->op == ACCEL_OP_FILL && count == 4) {
		node->operand_count = 1;
		size = reader->words[2];
		node->word = reader->words[3];
	} else if (node->op == ACCEL_OP_HOST && !count) {
		node->word = ACCEL_HEADER_OBJECT(header);
		reader->graph->overlaps = true;
	} else if (node->op != ACCEL_OP_NOTHING || count) {
		return malformed(reader);
	}
	frame->operands[0] = (accel_tensor){ .count = (size_t)size, .dtype = ACCEL_U8 };
	frame->operands[1] = frame->operands[0];
	return fw_check_size(0, size, frame->message);
}

/* dims is where the node keeps dimensions that its thunk left open. */
static bool place_operands(struct reader *reader, struct fw_node *node, int64_t *dims)
{
	const struct fw_graph *graph = reader->graph;
	size_t arg_count = node->thunk ? node->thunk->arg_count : node->op == ACCEL_OP_COPY;

	for (size_t i = 0; i < node->operand_count; i++) {
		accel_tensor tensor = reader->frame.operands[i];
		uint64_t index = reader->words[2 * i];
		uint64_t offset = reader->words[2 * i + 1];

		if (index >= graph->memory_count || offset > graph->memories[index].size ||
		    fw_tensor_size(&tensor) > graph->memories[index].size - offset ||
		    !fw_tensor_aligned(&tensor, offset))
			return false;
		if (dims) {
			tensor.dims =
				__builtin_memcpy(dims, tensor.dims, tensor.rank * sizeof(*dims));
			dims += tensor.rank;
		}
		if (accel_dtype_size(tensor.dtype) > graph->memories[index].alignment)
			graph->memories[index].alignment = accel_dtype_size(tensor.dtype);
		graph->memories[index].written |= i >= arg_count;
		node->operands[i] = (struct fw_operand){ tensor, offset, (uint32_t)index };
	}
	return true;
}

static accel_status read_node(struct reader *reader, struct fw_node **read)
{
	struct fw_node head = { .number = reader->number };
	struct fw_node *node;
	accel_status status;
	uint32_t own_dims;
	uint64_t header;

	if (!take(reader, &header, 1) || ACCEL_HEADER_WORDS(header) > ACCEL_MAX_WORDS ||
	    !take(reader, reader->words, ACCEL_HEADER_WORDS(header)))
		return malformed(reader);
	head.op = ACCEL_HEADER_OP(header);
	status = shape_node(reader, header, &head);
	if (status)
		return fw_node_blame(reader->frame.message, reader->graph, &head, status,
				     reader->frame.message);
	reader->number += head.op != ACCEL_OP_NOTHING;

	own_dims = head.thunk && head.thunk->dim_count ? head.thunk->total_rank : 0;
	node = port_alloc(sizeof(*node) + head.operand_count * sizeof(struct fw_operand) +
			  own_dims * sizeof(int64_t));
	if (!node)
		return fw_no_memory(reader->frame.message);
	*node = head;
	*read = node;
	if (!place_operands(reader, node,
			    own_dims ? (int64_t *)&node->operands[node->operand_count] : NULL))
		return malformed(reader);
	return ACCEL_OK;
}

/* Edges only lead forward, so there is no cycle. They come sorted by where they start. */
static accel_status read_edges(struct reader *reader, uint32_t count)
{
	struct fw_graph *graph = reader->graph;
	uint32_t previous = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t edge;

		if (!take(reader, &edge, 1))
			return malformed(reader);

		uint32_t from = (uint32_t)edge;
		uint32_t to = (uint32_t)(edge >> 32);

		if (from < previous || from >= to || to >= graph->node_count)
			return malformed(reader);
		if (!graph->nodes[from]->successor_count++)
			graph->nodes[from]->successors = &graph->successors[i];
		graph->nodes[to]->predecessor_count++;
		graph->successors[i] = to;
		previous = from;
	}
	return ACCEL_OK;
}

static accel_status read_labels(struct reader *reader, uint32_t words)
{
	struct fw_graph *graph = reader->graph;

	if (words > reader->left)
		return malformed(reader);
	graph->labels = port_alloc(words * sizeof(uint64_t) + 1);
	if (!graph->labels)
		return fw_no_memory(reader->frame.message);
	take(reader, (uint64_t *)graph->labels, words);
	graph->label_size = words * sizeof(uint64_t);
	return ACCEL_OK;
}

static accel_status read_graph(struct reader *reader, const struct accel_request *request)
{
	struct fw_graph *graph = reader->graph;
	uint32_t edge_count = request->graph.edge_count;
	accel_status status = ACCEL_OK;

	/* Each takes a word or more, which bounds what is allocated. */
	if (request->data.size > ACCEL_MAX_GRAPH_SIZE ||
	    request->graph.flags & ~(uint32_t)ACCEL_GRAPH_CHAIN ||
	    request->graph.more_channels >= ACCEL_HOST_CHANNELS ||
	    request->graph.parameter_count > ACCEL_MAX_OPERANDS ||
	    request->graph.parameter_count > request->graph.memory_count ||
	    3 * (uint64_t)request->graph.memory_count + request->graph.node_count + edge_count >
		    reader->left)
		return malformed(reader);
	graph->memories = port_alloc(request->graph.memory_count * sizeof(*graph->memories));
	graph->nodes = port_alloc(request->graph.node_count * sizeof(struct fw_node *));
	graph->successors = port_alloc(edge_count * sizeof(*graph->successors));
	if (!graph->memories || !graph->nodes || !graph->successors)
		return fw_no_memory(reader->frame.message);
	graph->chain = request->graph.flags & ACCEL_GRAPH_CHAIN;
	graph->channels = 1 + request->graph.more_channels;
	graph->parameter_count = request->graph.parameter_count;
	graph->memory_count = request->graph.memory_count;
	graph->node_count = request->graph.node_count;

	for (uint32_t i = 0; i < graph->memory_count; i++) {
		const uint64_t *words = reader->words;

		take(reader, reader->words, 3);
		graph->memories[i] = (struct fw_memory){ words[0], words[1], words[2], 1 };
	}
	for (uint32_t i = 0; !status && i < graph->node_count; i++)
		status = read_node(reader, &graph->nodes[i]);
	status = status ?: read_edges(reader, edge_count);
	return status ?: read_labels(reader, request->graph.label_words);
}

accel_status fw_graph_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object)
{
	struct reader *reader;
	struct fw_graph *graph;
	void *data;
	accel_status status = fw_request_data(fw, request, &data, reply->message);

	if (status)
		return status;
	reader = port_alloc(sizeof(*reader));
	graph = reader ? port_alloc(sizeof(*graph)) : NULL;
	if (!graph) {
		port_free(reader);
		return fw_no_memory(reply->message);
	}
	reader->graph = graph;
	reader->next = data;
	reader->left = (size_t)request->data.size / sizeof(uint64_t);
	fw_frame_init(&reader->frame, fw, NULL);
	status = read_graph(reader, request);
	if (status) {
		fw_say(reply->message, "%s", reader->frame.message);
		fw_graph_destroy(graph);
	} else {
		*object = graph;
	}
	fw_frame_release(&reader->frame);
	port_free(reader);
	return status;
}

void fw_graph_destroy(void *object)
{
	struct fw_graph *graph = object;

	for (uint32_t i = 0; i < graph->node_count; i++)
		port_free(graph->nodes[i]);
	port_free(graph->labels);
	port_free(graph->successors);
	port_free(graph->nodes);
	port_free(graph->memories);
	port_free(graph);
}
