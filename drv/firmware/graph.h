/* SPDX-License-Identifier: MIT */
/* A graph, checked and shaped once, so that a launch only has to add addresses. */
#ifndef FIRMWARE_GRAPH_H
#define FIRMWARE_GRAPH_H

#include "firmware/queue.h"

struct fw_memory {
	uint64_t arena;
	uint64_t offset;
	uint64_t size;
	uint32_t alignment; /* the largest element in it */
	bool written;
};

struct fw_operand {
	accel_tensor tensor;
	uint64_t offset; /* the tensor lies within its memory from here */
	uint32_t memory;
};

struct fw_node {
	uint32_t op;
	uint32_t operand_count;
	const struct fw_thunk *thunk;
	uint64_t word;	 /* a fill's pattern, or a host step's number */
	uint32_t number; /* as its recorder counts: without the NOTHINGs that join edges */
	uint32_t predecessor_count;
	uint32_t successor_count;
	uint32_t *successors;
	struct fw_operand operands[];
};

struct fw_graph {
	uint32_t parameter_count;
	uint32_t memory_count;
	uint32_t node_count;
	uint32_t channels; /* for host steps */
	bool chain;
	bool overlaps; /* it has host steps, or a launch has seen a deferred call */
	/* Its latest launch had too little work for threads to pay; any queue sets it. */
	bool cheap;
	struct fw_memory *memories;
	struct fw_node **nodes;
	uint32_t *successors;
	char *labels; /* a NUL follows them */
	size_t label_size;
};

/*
 * A queue's state for the graph that it is running. It is kept, and grows, from launch to launch.
 */
struct fw_launch {
	struct fw_queue *queue;
	struct fw_graph *graph;
	struct fw_block bases_block;
	char **bases;	 /* each memory's address */
	uint32_t cursor; /* in order: the next node */
	bool lacks_room; /* the node before the cursor waits for the window */
	uint64_t began;
	struct fw_dataflow *dataflow;
};

/* One of a graph's memories, with the current command's binding if it is a parameter. */
static inline struct fw_memory fw_launch_memory(const struct fw_queue *queue,
						const struct fw_graph *graph, size_t index)
{
	struct fw_memory memory = graph->memories[index];

	if (index < graph->parameter_count) {
		memory.arena = queue->words[2 * index];
		memory.offset = queue->words[2 * index + 1];
	}
	return memory;
}

/* In a piecemeal launch: maps a node's operands, and gives the address of one, or NULL. */
accel_status fw_window_place(struct fw_queue *queue, const struct fw_node *node);
char *fw_window_address(const struct fw_queue *queue, const struct fw_operand *operand);

static inline char *fw_operand_address(const struct fw_launch *launch,
				       const struct fw_operand *operand)
{
	if (__builtin_expect(launch->queue->piecemeal, false))
		return fw_window_address(launch->queue, operand);
	return launch->bases[operand->memory] + operand->offset;
}

/* Runs a node other than a host step. It can return FW_PENDING, as fw_frame_execute() does. */
accel_status fw_node_run(const struct fw_launch *launch, const struct fw_node *node,
			 struct fw_frame *frame);

/* Asks again after that, as fw_frame_resume() does. */
accel_status fw_node_resume(const struct fw_node *node, struct fw_frame *frame);

static inline void fw_node_show(struct fw_queue *queue, const struct fw_node *node)
{
	fw_queue_show(queue, node->thunk ? node->thunk->id : 0);
}

/* Before a frame runs a node. */
static inline void fw_trace_begin(struct fw_frame *frame)
{
	frame->began = frame->queue->began ? port_clock_ns() : 0;
}

struct fw_deed fw_node_deed(const struct fw_node *node, const struct fw_frame *frame);

/* Records a traced node that has ended, and leaves that time in frame->began. */
void fw_trace_node(const struct fw_node *node, struct fw_frame *frame, accel_status status);

/* Puts the node's label or number before the cause of its failure, which may be `message`. */
accel_status fw_node_blame(char *message, const struct fw_graph *graph, const struct fw_node *node,
			   accel_status status, const char *cause);

/* Notes how long the nodes took in all, to choose how the next launch runs. */
void fw_graph_weigh(struct fw_graph *graph, uint64_t work_ns);

/* Runs each node as soon as those before it have ended, on several threads. */
accel_status fw_dataflow_start(struct fw_launch *launch);
void fw_dataflow_destroy(struct fw_dataflow *flow);

#endif
