/* SPDX-License-Identifier: MIT */
/* Launching a graph, and running its nodes one after another. */
#include "firmware/graph.h"
#include "firmware/stream.h"

/* Threads pay when the nodes' work outweighs waking them and handing each node out. */
#define WAKE_COST_NS 40000u
#define NODE_COST_NS 500u

void fw_graph_weigh(struct fw_graph *graph, uint64_t work_ns)
{
	bool cheap = work_ns < WAKE_COST_NS + (uint64_t)graph->node_count * NODE_COST_NS;

	if (accel_read_once(&graph->cheap) != cheap)
		accel_write_once(&graph->cheap, cheap);
}

/* NULL if it has none. */
static const char *label_of(const struct fw_graph *graph, uint32_t number)
{
	size_t at = 0;

	for (; at < graph->label_size && number; at++)
		number -= !graph->labels[at];
	return at < graph->label_size && graph->labels[at] ? &graph->labels[at] : NULL;
}

accel_status fw_node_blame(char *message, const struct fw_graph *graph, const struct fw_node *node,
			   accel_status status, const char *cause)
{
	const char *label = label_of(graph, node->number);
	char copy[ACCEL_MESSAGE_SIZE];

	fw_say(copy, "%s", cause);
	if (label)
		return fw_fail(message, status, "%s: %s", label, copy);
	return fw_fail(message, status, "graph node %u: %s", node->number, copy);
}

static accel_status transfer(const struct fw_node *node, struct fw_frame *frame)
{
	const accel_tensor *operands = frame->operands;

	if (node->op == ACCEL_OP_COPY && frame->queue->stream)
		return fw_stream_copy(frame, operands[1].data, operands[0].data, operands[0].count);
	if (node->op == ACCEL_OP_FILL && frame->queue->stream)
		return fw_stream_fill(frame, operands[0].data, operands[0].count, node->word);
	if (node->op == ACCEL_OP_COPY)
		fw_copy(frame->fw, operands[1].data, operands[0].data, operands[0].count);
	else if (node->op == ACCEL_OP_FILL)
		fw_fill(frame->fw, operands[0].data, operands[0].count, node->word);
	return ACCEL_OK;
}

static accel_status execute(const struct fw_launch *launch, const struct fw_node *node,
			    struct fw_frame *frame)
{
	for (uint32_t i = 0; i < node->operand_count; i++) {
		frame->operands[i] = node->operands[i].tensor;
		frame->operands[i].data = fw_operand_address(launch, &node->operands[i]);
	}
	if (node->op != ACCEL_OP_CALL)
		return transfer(node, frame);
	fw_frame_enter(frame, node->thunk, frame->operands);
	return fw_frame_execute(frame, node->thunk);
}

static accel_status traced(const struct fw_node *node, struct fw_frame *frame, accel_status status)
{
	if (frame->queue->stream && !status)
		fw_stream_take_node(frame, fw_node_deed(node, frame));
	else if (frame->began && status >= 0)
		fw_trace_node(node, frame, status);
	return status;
}

accel_status fw_node_run(const struct fw_launch *launch, const struct fw_node *node,
			 struct fw_frame *frame)
{
	return traced(node, frame, execute(launch, node, frame));
}

accel_status fw_node_resume(const struct fw_node *node, struct fw_frame *frame)
{
	return traced(node, frame, fw_frame_resume(frame));
}

static accel_status start_node(struct fw_queue *queue, const struct fw_node *node)
{
	if (fw_queue_cancelled(queue))
		return fw_fail(queue->frame.message, ACCEL_CANCELLED,
			       "cancelled before it started");
	if (queue->piecemeal) {
		accel_status status = fw_window_place(queue, node);

		queue->launch->lacks_room = status < 0;
		if (status)
			return status;
	}
	fw_node_show(queue, node);
	if (node->op != ACCEL_OP_HOST)
		return fw_node_run(queue->launch, node, &queue->frame);
	fw_stream_drain(queue);
	fw_host_ask(queue, 0, (uint32_t)node->word);
	return FW_PENDING_LONG;
}

/* Whether a call needs nothing around it: no engine, window, trace or guard pages. */
static bool is_plain(const struct fw_queue *queue)
{
	return !queue->stream && !queue->piecemeal && !queue->began && !queue->fw->guard;
}

/* start_node() for each of a run of plain calls, at two thirds of the cost. */
static accel_status run_plain_calls(struct fw_queue *queue, struct fw_launch *launch)
{
	struct fw_node *const *next = launch->graph->nodes + launch->cursor;
	struct fw_node *const *end = launch->graph->nodes + launch->graph->node_count;
	struct fw_frame *frame = &queue->frame;
	char *const *bases = launch->bases;
	accel_status status = ACCEL_OK;

	while (!status && !frame->deferred && next < end && (*next)->op == ACCEL_OP_CALL &&
	       !fw_queue_cancelled(queue)) {
		const struct fw_node *node = *next++;
		const struct fw_thunk *thunk = node->thunk;
		const struct fw_operand *operand = node->operands;
		accel_tensor *tensor = frame->operands;

		for (uint32_t left = node->operand_count; left; left--, operand++, tensor++) {
			char *data = bases[operand->memory] + operand->offset;

			*tensor = operand->tensor;
			tensor->data = data;
		}
		fw_queue_show_running(queue, thunk->id);
		fw_frame_enter(frame, thunk, frame->operands);
		fw_frame_set_running(frame);
		status = thunk->kernel.execute(&frame->call);
	}
	launch->cursor = (uint32_t)(next - launch->graph->nodes);
	return fw_frame_leave(frame, status);
}

/* status is that of the node before the cursor. */
static accel_status continue_in_order(struct fw_queue *queue, accel_status status)
{
	struct fw_launch *launch = queue->launch;
	struct fw_graph *graph = launch->graph;

	/* Once for all of these nodes: each then begins where the one before it ended. */
	fw_trace_begin(&queue->frame);
	while (!status && launch->cursor < graph->node_count) {
		if (is_plain(queue))
			status = run_plain_calls(queue, launch);
		if (!status && launch->cursor < graph->node_count)
			status = start_node(queue, graph->nodes[launch->cursor++]);
	}
	if (status > 0)
		return fw_node_blame(queue->frame.message, graph, graph->nodes[launch->cursor - 1],
				     status, queue->frame.message);
	if (!status && !graph->chain)
		fw_graph_weigh(graph, port_clock_ns() - launch->began);
	return status;
}

static accel_status resume_in_order(struct fw_queue *queue)
{
	const struct fw_launch *launch = queue->launch;
	const struct fw_node *node = launch->graph->nodes[launch->cursor - 1];

	if (launch->lacks_room)
		return continue_in_order(queue, start_node(queue, node));
	if (node->op == ACCEL_OP_HOST)
		return continue_in_order(queue, fw_host_answer(queue, 0, queue->frame.message));
	return continue_in_order(queue, fw_node_resume(node, &queue->frame));
}

static accel_status resolve_memories(struct fw_launch *launch)
{
	const struct fw_graph *graph = launch->graph;
	struct fw_queue *queue = launch->queue;

	launch->bases = fw_block_grow(&launch->bases_block, graph->memory_count * sizeof(char *));
	if (!launch->bases)
		return fw_no_memory(queue->frame.message);
	for (size_t i = 0; i < graph->memory_count; i++) {
		struct fw_memory memory = fw_launch_memory(queue, graph, i);

		launch->bases[i] = fw_resolve(queue->fw, memory.arena, memory.offset, memory.size,
					      memory.written);
		if (!launch->bases[i] || memory.offset & (memory.alignment - 1))
			return fw_fail(queue->frame.message, ACCEL_INVALID_ARGUMENT,
				       "the graph's memory %zu is misaligned, read-only or outside "
				       "its arena",
				       i);
	}
	return ACCEL_OK;
}

/* An engine runs one node at a time, so only host steps have anything to overlap with. */
static bool branches_pay(const struct fw_queue *queue, struct fw_graph *graph)
{
	return !queue->piecemeal && !accel_read_once(&graph->cheap) &&
	       (!queue->stream || accel_read_once(&graph->overlaps));
}

accel_status fw_launch_start(struct fw_queue *queue, uint32_t graph_id, uint32_t word_count)
{
	struct fw_graph *graph = fw_table_find(&queue->fw->tables[FW_GRAPH], graph_id);
	struct fw_launch *launch;
	accel_status status;

	if (!graph || word_count != 2 * graph->parameter_count + 1 ||
	    queue->words[word_count - 1] & ~(uint64_t)ACCEL_LAUNCH_IN_ORDER)
		return fw_fail(queue->frame.message, ACCEL_INVALID_ARGUMENT,
			       "no graph %#x takes this command", graph_id);
	if (!queue->launch)
		queue->launch = port_alloc(sizeof(*queue->launch));
	launch = queue->launch;
	if (!launch)
		return fw_no_memory(queue->frame.message);
	launch->queue = queue;
	launch->graph = graph;
	launch->lacks_room = false;
	status = queue->piecemeal ? ACCEL_OK : resolve_memories(launch);
	if (status)
		return status;

	if (!graph->chain && !queue->words[word_count - 1] && branches_pay(queue, graph)) {
		fw_stream_drain(queue);
		return fw_dataflow_start(launch);
	}
	launch->cursor = 0;
	launch->began = graph->chain ? 0 : port_clock_ns();
	queue->resume = resume_in_order;
	return continue_in_order(queue, ACCEL_OK);
}

void fw_launch_destroy(struct fw_launch *launch)
{
	if (!launch)
		return;
	fw_dataflow_destroy(launch->dataflow);
	port_free(launch->bases_block.memory);
	port_free(launch);
}
