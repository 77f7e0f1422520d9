/* SPDX-License-Identifier: MIT */
/* What the device writes in its trace log. */
#include "firmware/graph.h"

static uint8_t kind_of(uint32_t op)
{
	static const uint8_t kinds[] = {
		[ACCEL_OP_CALL] = ACCEL_TRACE_KERNEL, [ACCEL_OP_COPY] = ACCEL_TRACE_COPY,
		[ACCEL_OP_FILL] = ACCEL_TRACE_FILL,   [ACCEL_OP_WAIT] = ACCEL_TRACE_PARKED,
		[ACCEL_OP_HOST] = ACCEL_TRACE_PARKED, [ACCEL_OP_LAUNCH] = ACCEL_TRACE_GRAPH,
	};

	return op < sizeof(kinds) ? kinds[op] : 0;
}

void fw_trace(const struct fw_queue *queue, const struct fw_deed *deed, accel_status status)
{
	bool moves = deed->op == ACCEL_OP_COPY || deed->op == ACCEL_OP_FILL;
	struct accel_log *log = queue->fw->log;
	uint64_t index;

	if (!kind_of(deed->op) || !accel_log_claim(log, 1, &index))
		return;
	accel_log_at(log, index)->record = (struct accel_record){
		.begin_ns = deed->times.begin_ns,
		.end_ns = deed->times.end_ns,
		.seq = deed->seq,
		.bytes = moves ? deed->bytes : 0,
		.queue = queue->label,
		.name = deed->thunk ? deed->thunk->label : 0,
		.graph_node = deed->graph_node,
		.numa_node = (int16_t)(moves ? port_node() : -1),
		.kind = kind_of(deed->op),
		.status = (uint8_t)(status ? accel_failure_code(status) : ACCEL_OK),
	};
	accel_log_commit(log, index);
}

static struct port_times until_now(uint64_t began)
{
	return (struct port_times){ began, began ? port_clock_ns() : 0 };
}

struct fw_deed fw_command_deed(const struct fw_queue *queue)
{
	uint32_t op = ACCEL_HEADER_OP(queue->header);
	struct fw_deed deed = { queue->seq,
				until_now(queue->began),
				queue->words[op == ACCEL_OP_COPY ? 4 : 2],
				NULL,
				op,
				-1 };

	if (op == ACCEL_OP_CALL)
		deed.thunk = fw_table_find(&queue->fw->tables[FW_THUNK],
					   ACCEL_HEADER_OBJECT(queue->header));
	return deed;
}

struct fw_deed fw_node_deed(const struct fw_node *node, const struct fw_frame *frame)
{
	return (struct fw_deed){
		.seq = frame->queue->seq,
		.times = until_now(frame->began),
		.bytes = node->operand_count ? node->operands[0].tensor.count : 0,
		.thunk = node->thunk,
		.op = node->op,
		.graph_node = (int32_t)node->number,
	};
}

void fw_trace_command(struct fw_queue *queue, accel_status status)
{
	struct fw_deed deed = fw_command_deed(queue);

	fw_trace(queue, &deed, status);
	queue->began = 0;
}

void fw_trace_node(const struct fw_node *node, struct fw_frame *frame, accel_status status)
{
	struct fw_deed deed = fw_node_deed(node, frame);

	fw_trace(frame->queue, &deed, status);
	frame->began = deed.times.end_ns;
}
