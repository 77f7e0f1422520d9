/* SPDX-License-Identifier: MIT */
/* A graph. graph.c records it, graph_finish.c sends it and graph_launch.c submits it. */
#ifndef THUNK_GRAPH_H
#define THUNK_GRAPH_H

#include "core/array.h"
#include "thunk/bind.h"

#include <accel/graph.h>

/* One slice of one node. */
struct use {
	accel_slice slice;
	uint32_t memory; /* its buffer's index in graph->memories, once the graph is finished */
	bool writes;
	bool on_host;
	uint8_t width; /* of its elements */
};

struct node {
	uint8_t op;
	bool in_sequence; /* it also waits for the latest earlier node that is */
	uint32_t use_count;
	uint32_t tail_count;
	size_t first_use;
	size_t first_tail;
	accel_thunk *thunk;
	accel_host_fn *fn;
	void *context;
};

struct memory {
	accel_buffer *buffer;
	bool written;
	bool on_host;  /* a host call gets its address */
	uint8_t width; /* of the largest element in it */
};

/* A host call that the library makes for itself. It gets slices of any scope, not addresses. */
typedef accel_status graph_pooled_fn(void *context, const accel_slice *slices, accel_fence launch,
				     char *message);

enum graph_state {
	GRAPH_RECORDING,
	GRAPH_UNFINISHED, /* accel_graph_finish() is running, or has failed */
	GRAPH_READY,
};

/* It changes only under the device's lock while it is recorded, and not at all once it is ready. */
struct accel_graph {
	struct object object;
	struct usage usage;
	_Atomic enum graph_state state;
	bool has_host_calls;
	size_t depth;
	size_t parameter_count;
	ARRAY_OF(struct memory) memories; /* the parameters, then other buffers by address */
	ARRAY_OF(struct node) nodes;
	ARRAY_OF(struct use) uses;
	ARRAY_OF(uint64_t) tails;
	ARRAY_OF(char) labels; /* until it is finished */
	graph_pooled_fn *pooled;
	uint32_t more_channels;
};

/* Fails unless its device takes work. */
accel_status graph_check(const accel_graph *graph);

/* Under the lock. */
accel_status graph_check_recording(const accel_graph *graph);

/* The next three are for a graph that no other thread has seen yet. */

/* Has the device's workers run its host calls, side by side. All must then be pooled calls. */
accel_status graph_use_pool(accel_graph *graph, graph_pooled_fn *fn);

/* The caller has checked the slices, which are those that it reads and then those it writes. */
accel_status graph_add_pooled_call(accel_graph *graph, void *context, const accel_slice *slices,
				   uint32_t arg_count, uint32_t count);

/* Says what a failure calls the latest node. It must be said of every node, or of none. */
accel_status graph_describe_node(accel_graph *graph, const char *label, bool in_sequence);

/* A vertex that is no node. It stands for all that it waits for, and so saves edges. */
#define JOIN UINT32_MAX

struct vertex {
	uint32_t node;
	uint32_t depth;		 /* nodes in the longest chain that ends here */
	uint32_t last_successor; /* so that no edge is added twice */
};

struct edge {
	uint32_t from;
	uint32_t to;
};

/* Which nodes wait for which. Edges lead from a vertex to a later one. */
struct dag {
	ARRAY_OF(struct vertex) vertices;
	ARRAY_OF(struct edge) edges;
	size_t depth;
};

/* Free the two arrays afterwards, even if it fails. */
accel_status dag_build(const accel_graph *graph, struct dag *dag);

#endif
