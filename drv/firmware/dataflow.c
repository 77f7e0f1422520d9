/* SPDX-License-Identifier: MIT */
/*
 * Runs a graph's independent nodes side by side. All of this state is under the queue's lock.
 *
 * Runners take ready nodes until there are none, and start more runners when several are ready.
 * The queue's own worker collects deferred calls and the host's answers. So that it is free to,
 * it is a runner itself only in a graph that is not known to have either.
 */
#include "firmware/graph.h"
#include "firmware/stream.h"

/* The most deferred calls in flight, each of which keeps a frame. */
#define MAX_DEFERRED 256u

/* A frame, with a thread for as long as it is a runner. */
struct lane {
	struct port_task task; /* first */
	struct fw_dataflow *flow;
	struct lane *next;
	struct lane *older;
	const struct fw_node *node; /* until it ends */
	struct fw_frame frame;
};

/* Each node enters at most once, so it never wraps. */
struct fifo {
	uint32_t *nodes;
	uint32_t head;
	uint32_t tail;
};

struct fw_dataflow {
	struct fw_launch *launch;
	struct fw_block block;
	uint32_t *waiting; /* for each node, the predecessors that have not ended */
	struct fifo ready;
	struct fifo host_ready;
	const struct fw_node *host_steps[ACCEL_HOST_CHANNELS]; /* that the host is doing */
	uint32_t host_step_count;

	struct lane *newest; /* leads to all of them */
	struct lane *shown;  /* whose node the ring's header names */
	struct lane *idle;
	struct lane *deferred;
	uint32_t deferred_count;
	uint32_t runners;
	uint32_t starting; /* of those, how many have yet to take a node */

	accel_status status; /* the first failure, after which no node starts */
	uint64_t work_ns;
	bool overlaps; /* with host steps or deferred calls, whose time is not in work_ns */
};

static void make_ready(struct fw_dataflow *flow, uint32_t index)
{
	bool on_host = flow->launch->graph->nodes[index]->op == ACCEL_OP_HOST;
	struct fifo *fifo = on_host ? &flow->host_ready : &flow->ready;

	fifo->nodes[fifo->tail++] = index;
}

static void end_node(struct fw_dataflow *flow, const struct fw_node *node, accel_status status,
		     const char *cause)
{
	if (status && !flow->status)
		flow->status = fw_node_blame(flow->launch->queue->frame.message,
					     flow->launch->graph, node, status, cause);
	for (uint32_t i = 0; i < node->successor_count; i++) {
		if (!--flow->waiting[node->successors[i]])
			make_ready(flow, node->successors[i]);
	}
}

static void show(struct fw_dataflow *flow, struct lane *lane)
{
	if (flow->shown || !lane->node)
		return;
	flow->shown = lane;
	fw_node_show(flow->launch->queue, lane->node);
}

/* Another that is under way takes its place in the header, so that one that hangs is seen to. */
static void end_lane_node(struct fw_dataflow *flow, struct lane *lane, accel_status status)
{
	end_node(flow, lane->node, status, lane->frame.message);
	lane->node = NULL;
	if (flow->shown != lane)
		return;
	flow->shown = NULL;
	for (struct lane *other = flow->newest; other && !flow->shown; other = other->older)
		show(flow, other);
	if (!flow->shown)
		fw_queue_show(flow->launch->queue, 0);
}

/* The next node that may start, or NULL. */
static const struct fw_node *take(struct fw_dataflow *flow, struct fifo *fifo)
{
	const struct fw_node *node;

	if (flow->status || fifo->head == fifo->tail)
		return NULL;
	node = flow->launch->graph->nodes[fifo->nodes[fifo->head++]];
	if (!fw_queue_cancelled(flow->launch->queue))
		return node;
	end_node(flow, node, ACCEL_CANCELLED, "cancelled before it started");
	return NULL;
}

static void ask_host(struct fw_dataflow *flow)
{
	for (uint32_t i = 0; i < flow->launch->graph->channels; i++) {
		if (flow->host_steps[i])
			continue;
		flow->host_steps[i] = take(flow, &flow->host_ready);
		if (!flow->host_steps[i])
			return;
		flow->host_step_count++;
		fw_host_ask(flow->launch->queue, i, (uint32_t)flow->host_steps[i]->word);
	}
}

static bool wants_runner(const struct fw_dataflow *flow)
{
	return !flow->status && flow->ready.tail - flow->ready.head > flow->starting &&
	       flow->runners < flow->launch->queue->fw->threads &&
	       flow->deferred_count < MAX_DEFERRED;
}

static void runner_main(struct port_task *task);

static struct lane *take_lane(struct fw_dataflow *flow)
{
	struct fw_queue *queue = flow->launch->queue;
	struct lane *lane = flow->idle;

	if (lane) {
		flow->idle = lane->next;
		return lane;
	}
	lane = port_alloc(sizeof(*lane));
	if (!lane)
		return NULL;
	lane->task.fn = runner_main;
	lane->flow = flow;
	lane->older = flow->newest;
	flow->newest = lane;
	fw_frame_init(&lane->frame, queue->fw, queue);
	return lane;
}

static void push_lane(struct lane **list, struct lane *lane)
{
	lane->next = *list;
	*list = lane;
}

/* Starts one more runner if that would help. It will start the next. */
static void staff(struct fw_dataflow *flow)
{
	struct lane *lane = wants_runner(flow) ? take_lane(flow) : NULL;

	if (!lane)
		return;
	/* The first is started by the queue's worker, which then sleeps while the host computes. */
	lane->task.cpu = flow->host_step_count && !flow->runners
				 ? fw_queue_host_cpu(flow->launch->queue)
				 : port_cpu();
	if (!port_spawn(lane->frame.fw->port, &lane->task)) {
		push_lane(&flow->idle, lane);
		return;
	}
	flow->runners++;
	flow->starting++;
}

/* An engine keeps its own nodes in order, but the host must not start before they have ended. */
static bool feeds_host(const struct fw_graph *graph, const struct fw_node *node)
{
	for (uint32_t i = 0; i < node->successor_count; i++) {
		if (graph->nodes[node->successors[i]]->op == ACCEL_OP_HOST)
			return true;
	}
	return false;
}

/* Drops the lock while each node runs. The runner has been counted. */
static void run_ready(struct lane *lane)
{
	struct fw_dataflow *flow = lane->flow;
	struct fw_queue *queue = flow->launch->queue;
	uint64_t began = port_clock_ns();
	accel_status status = ACCEL_OK;

	while (status >= 0 && (lane->node = take(flow, &flow->ready))) {
		show(flow, lane);
		staff(flow);
		if (flow->overlaps)
			accel_write_once(&queue->ring.header->device_cpu, port_cpu());
		port_unlock(&queue->lock);
		fw_trace_begin(&lane->frame);
		status = fw_node_run(flow->launch, lane->node, &lane->frame);
		if (queue->stream && feeds_host(flow->launch->graph, lane->node))
			fw_stream_drain(queue);
		port_lock(&queue->lock);
		if (status >= 0)
			end_lane_node(flow, lane, status);
		ask_host(flow);
	}
	push_lane(status < 0 ? &flow->deferred : &flow->idle, lane);
	flow->deferred_count += status < 0;
	if (status < 0) {
		flow->overlaps = true;
		accel_write_once(&flow->launch->graph->overlaps, true);
	}
	if (flow->overlaps)
		accel_write_once(&queue->ring.header->device_cpu, ACCEL_NO_CPU);
	flow->work_ns += port_clock_ns() - began;
	/* A deferred call may have finished before it was on the list. */
	if (!--flow->runners || status < 0)
		fw_queue_poke(queue);
}

static void runner_main(struct port_task *task)
{
	struct lane *lane = (struct lane *)task;
	struct port_lock *lock = &lane->flow->launch->queue->lock;

	port_lock(lock);
	lane->flow->starting--;
	run_ready(lane);
	port_unlock(lock);
}

static void collect(struct fw_dataflow *flow)
{
	char message[ACCEL_MESSAGE_SIZE];
	accel_status status;

	for (struct lane **link = &flow->deferred; *link;) {
		struct lane *lane = *link;

		status = fw_node_resume(lane->node, &lane->frame);
		if (status < 0) {
			link = &lane->next;
			continue;
		}
		*link = lane->next;
		flow->deferred_count--;
		end_lane_node(flow, lane, status);
		push_lane(&flow->idle, lane);
	}
	for (uint32_t i = 0; i < flow->launch->graph->channels; i++) {
		status = flow->host_steps[i] ? fw_host_answer(flow->launch->queue, i, message)
					     : FW_PENDING;
		if (status < 0)
			continue;
		end_node(flow, flow->host_steps[i], status, message);
		flow->host_steps[i] = NULL;
		flow->host_step_count--;
	}
	ask_host(flow);
}

/* Also what happens when no thread can be had. */
static void run_here(struct fw_dataflow *flow)
{
	struct lane *lane = take_lane(flow);

	if (!lane) {
		flow->status = fw_no_memory(flow->launch->queue->frame.message);
		return;
	}
	flow->runners++;
	run_ready(lane);
}

static accel_status resume(struct fw_queue *queue)
{
	struct fw_dataflow *flow = queue->launch->dataflow;
	bool busy;

	port_lock(&queue->lock);
	queue->parked = false;
	collect(flow);
	if (flow->overlaps)
		staff(flow);
	if (wants_runner(flow) && (!flow->overlaps || !flow->runners))
		run_here(flow);
	busy = flow->runners || flow->deferred || flow->host_step_count;
	port_unlock(&queue->lock);

	if (busy)
		return FW_PENDING_LONG;
	if (!flow->status)
		fw_graph_weigh(queue->launch->graph, flow->overlaps ? UINT64_MAX : flow->work_ns);
	return flow->status;
}

accel_status fw_dataflow_start(struct fw_launch *launch)
{
	const struct fw_graph *graph = launch->graph;
	size_t count = graph->node_count;
	struct fw_dataflow *flow = launch->dataflow ?: port_alloc(sizeof(*flow));

	launch->dataflow = flow;
	if (!flow || !fw_block_grow(&flow->block, 3 * count * sizeof(uint32_t)))
		return fw_no_memory(launch->queue->frame.message);
	flow->launch = launch;
	flow->waiting = flow->block.memory;
	flow->ready = (struct fifo){ flow->waiting + count };
	flow->host_ready = (struct fifo){ flow->waiting + 2 * count };
	flow->status = ACCEL_OK;
	flow->work_ns = 0;
	flow->overlaps = accel_read_once(&graph->overlaps);
	for (uint32_t i = 0; i < count; i++) {
		flow->waiting[i] = graph->nodes[i]->predecessor_count;
		if (!flow->waiting[i])
			make_ready(flow, i);
	}
	launch->queue->resume = resume;
	return resume(launch->queue);
}

void fw_dataflow_destroy(struct fw_dataflow *flow)
{
	if (!flow)
		return;
	while (flow->idle) {
		struct lane *lane = flow->idle;

		flow->idle = lane->next;
		fw_frame_release(&lane->frame);
		port_free(lane);
	}
	port_free(flow->block.memory);
	port_free(flow);
}
