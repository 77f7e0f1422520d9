/* SPDX-License-Identifier: MIT */
/*
 * A graph: work that is recorded once and launched as one command.
 *
 * The result is as if its nodes ran in the order of recording. A node waits for an earlier one
 * if their slices overlap and one of the two writes, and others may run side by side. After
 * a node fails no more start. One graph may run on several queues at once.
 */
#ifndef ACCEL_GRAPH_H
#define ACCEL_GRAPH_H

#include <accel/queue.h>

#define ACCEL_MAX_GRAPH_NODES 1000000

typedef struct accel_graph_info {
	size_t struct_size;
	size_t parameter_count;
	size_t node_count;
	size_t depth; /* nodes in the longest chain of waits; 0 until it is finished */
} accel_graph_info;

ACCEL_API accel_status accel_graph_create(accel_device *device, accel_graph **graph);

/* Never blocks. Its launches still run. */
ACCEL_API void accel_graph_destroy(accel_graph *graph);

/*
 * A stand-in, for this graph's slices only, for a buffer that each launch supplies. The graph
 * owns it. There may be ACCEL_MAX_OPERANDS. Any other buffer in a slice is the same in all
 * launches.
 */
ACCEL_API accel_status accel_graph_add_parameter(accel_graph *graph, uint64_t size,
						 accel_buffer **parameter);

/*
 * Each adds one node, like the accel_submit_*() of its name, or fails and changes nothing. The
 * graph keeps the thunks and buffers that it names for as long as it lasts.
 */
ACCEL_API accel_status accel_graph_add_call(accel_graph *graph, accel_thunk *thunk,
					    const accel_bindings *bindings);
ACCEL_API accel_status accel_graph_add_copy(accel_graph *graph, accel_slice to, accel_slice from);
ACCEL_API accel_status accel_graph_add_fill(accel_graph *graph, accel_slice to, const void *pattern,
					    size_t pattern_size);
ACCEL_API accel_status accel_graph_add_host_call(accel_graph *graph, const accel_host_call *call);

/* Ends the recording and sends it to the device. After a failure it can only be destroyed. */
ACCEL_API accel_status accel_graph_finish(accel_graph *graph);

/*
 * Submits it with a slice for each parameter. If these overlap each other or the graph's own
 * buffers where something is written, the nodes run strictly in order, so that is safe too.
 */
ACCEL_API accel_status accel_submit_graph(accel_queue *queue, accel_graph *graph,
					  const accel_slice *parameters, size_t count,
					  accel_fence *fence);

ACCEL_API accel_status accel_graph_get_info(accel_graph *graph, accel_graph_info *info);

#endif
