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

struct work {
	uint64_t began;
	uint32_t op;
	accel_status status;
	const struct fw_thunk *thunk;
	uint64_t bytes;
	int32_t graph_node;
};

/* Returns the time of its end. */
static inline uint64_t record(const struct fw_queue *queue, struct work work)
{
	bool moves = work.op == ACCEL_OP_COPY || work.op == ACCEL_OP_FILL;
	struct accel_log *log = queue->fw->log;
	uint64_t now = port_clock_ns();
	uint64_t index;

	if (!kind_of(work.op) || !accel_log_claim(log, 1, &index))
		return now;
	accel_log_at(log, index)->record = (struct accel_record){
		.begin_ns = work.began,
		.end_ns = now,
		.seq = queue->seq,
		.bytes = moves ? work.bytes : 0,
		.queue = queue->label,
		.name = work.thunk ? work.thunk->label : 0,
		.graph_node = work.graph_node,
		.numa_node = (int16_t)(moves ? port_node() : -1),
		.kind = kind_of(work.op),
		.status = (uint8_t)(work.status ? accel_failure_code(work.status) : ACCEL_OK),
	};
	accel_log_commit(log, index);
	return now;
}

void fw_trace_command(struct fw_queue *queue, accel_status status)
{
	uint32_t op = ACCEL_HEADER_OP(queue->header);
	struct work work = { queue->began, op, status,
			     .bytes = queue->words[op == ACCEL_OP_COPY ? 4 : 2], .graph_node = -1 };

	if (op == ACCEL_OP_CALL)
		work.thunk = fw_table_find(&queue->fw->tables[FW_THUNK],
					   ACCEL_HEADER_OBJECT(queue->header));
	record(queue, work);
	queue->began = 0;
}

void fw_trace_node(const struct fw_node *node, struct fw_frame *frame, accel_status status)
{
	uint64_t bytes = node->operand_count ? node->operands[0].tensor.count : 0;

	frame->began =
		record(frame->queue, (struct work){ frame->began, node->op, status, node->thunk,
						    bytes, (int32_t)node->number });
}
