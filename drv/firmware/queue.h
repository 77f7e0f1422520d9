/* SPDX-License-Identifier: MIT */
/* A queue. queue.c has its rings; command.c, fence.c and launch.c run what it finds there. */
#ifndef FIRMWARE_QUEUE_H
#define FIRMWARE_QUEUE_H

#include "firmware/frame.h"

/* A completion, as other queues need to know it. */
struct fw_mark {
	uint64_t seq;
	bool failed;
};

struct fw_queue {
	struct accel_ring ring;
	struct fw *fw;
	struct port_queue *port;
	struct fw_stream *stream; /* NULL unless the port has an engine */
	uint32_t in_flight;	  /* pieces of work in it */

	uint64_t next; /* the slot that the next command starts in */
	uint64_t seq;  /* of the current command */
	bool failed;   /* the latest completion was a failure, so commands are aborted */
	bool streaming;
	bool held; /* the host has yet to let it start */
	bool began_failing;
	uint32_t id;
	uint32_t label;
	uint64_t first_seq;

	/* Of the current command. */
	uint64_t began; /* 0 unless it is traced */
	uint64_t header;

	/* Of the current command, on a device with a window. */
	uint64_t moved; /* by a copy or a fill, so far */
	bool piecemeal; /* a graph does not fit, so each node is mapped in its turn */
	bool awaits_room;

	/* While the current command is pending: how to ask again whether it has ended. */
	accel_status (*resume)(struct fw_queue *queue);
	accel_status (*inner_resume)(struct fw_queue *queue); /* that inject.c stands in for */

	/* Private copies of what the host could overwrite. */
	uint64_t done;
	uint64_t executed;
	uint64_t sleeps;
	uint32_t starts;
	bool busy;
	uint64_t idle_at; /* the latest time that it was seen to have nothing to do */
	uint64_t host_tickets[ACCEL_HOST_CHANNELS];
	uint64_t signalled[ACCEL_LINE_COUNT];

	/* For other threads that have news for a pending command. */
	struct port_lock lock;
	bool news;
	bool parked;

	/* Under fw->fences. */
	uint64_t completions;
	struct fw_mark *marks; /* the latest mark_count completions */
	uint32_t mark_count;
	uint64_t wake_peers_at; /* the least seq that a queue in `peers` waits for; 0 for none */
	struct fw_queue *peers;
	struct fw_queue *next_peer;

	struct fw_queue *awaited; /* by the current command */
	struct fw_launch *launch;

	uint64_t words[ACCEL_MAX_WORDS + ACCEL_MORE_WORDS];
	struct fw_frame frame; /* whose message is also the queue's */
};

/* Runs the command that is in queue->words. If that is left pending, it has set queue->resume. */
accel_status fw_command_start(struct fw_queue *queue, uint64_t header);

/* Its second half, for a command that it has checked; and that on a device with a window. */
accel_status fw_command_run(struct fw_queue *queue, uint64_t header);
accel_status fw_window_start(struct fw_queue *queue);

/* As fw_command_start(), while the host has faults injected. */
__attribute__((cold)) accel_status fw_inject_start(struct fw_queue *queue, uint64_t header);

/* With queue->lock held: has its pending command resumed. */
void fw_queue_poke(struct fw_queue *queue);

static inline bool fw_queue_cancelled(const struct fw_queue *queue)
{
	return accel_ring_cancelled(&queue->ring, queue->seq);
}

/* Tells the host's watchdog what runs now: a call of this thunk, or for 0 something else. */
static inline void fw_queue_show_running(struct fw_queue *queue, uint32_t thunk_id)
{
	accel_write_once(&queue->ring.header->running,
			 ((uint64_t)++queue->starts << 32 & ~ACCEL_RUNNING_OR_LATER) | thunk_id);
}

/* Tells it that a call of this thunk goes behind what is in flight. */
void fw_stream_show_later(struct fw_queue *queue, uint32_t thunk_id);

/* The same for what the core starts, which on an engine may have to wait for its turn. */
static inline void fw_queue_show(struct fw_queue *queue, uint32_t thunk_id)
{
	if (queue->in_flight)
		fw_stream_show_later(queue, thunk_id);
	else
		fw_queue_show_running(queue, thunk_id);
}

/* Tells the host and other queues that every command up to seq has ended. */
void fw_queue_retire(struct fw_queue *queue, uint64_t seq);

/* Asks the host for a step of the current command. Then its status, or FW_PENDING_LONG. */
void fw_host_ask(struct fw_queue *queue, uint32_t channel, uint32_t step);
accel_status fw_host_answer(struct fw_queue *queue, uint32_t channel, char *message);

/* A command or a graph's node, as the trace log tells of it. */
struct fw_deed {
	uint64_t seq;
	struct port_times times;
	uint64_t bytes;
	const struct fw_thunk *thunk;
	uint32_t op;
	int32_t graph_node; /* or -1 */
};

/* The current command. */
struct fw_deed fw_command_deed(const struct fw_queue *queue);
void fw_trace(const struct fw_queue *queue, const struct fw_deed *deed, accel_status status);

/* Records the current command, which has ended. */
void fw_trace_command(struct fw_queue *queue, accel_status status);

/* ACCEL_OP_WAIT, for queue->awaited. */
accel_status fw_fence_resume(struct fw_queue *queue);

/* Has queue->awaited poke this queue. False if there is no need, as it has got there. */
bool fw_fence_enlist(struct fw_queue *queue);
void fw_fence_wake_peers(struct fw_queue *queue);

/* ACCEL_OP_LAUNCH. */
accel_status fw_launch_start(struct fw_queue *queue, uint32_t graph_id, uint32_t word_count);
void fw_launch_destroy(struct fw_launch *launch);

#endif
