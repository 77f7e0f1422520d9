/* SPDX-License-Identifier: MIT */
/* The device's side of a queue's rings. The choice to sleep or to signal is made here. */
#include "firmware/stream.h"

#define MIN_MARKS 64u

static struct accel_slot *slot_at(const struct fw_queue *queue, uint64_t seq)
{
	return &queue->ring.slots[seq & queue->ring.mask];
}

/* Copies the command out, since the host could change it between a check and a use. */
static uint64_t fetch(struct fw_queue *queue)
{
	const struct accel_slot *slot = slot_at(queue, queue->next);
	uint64_t header = accel_read_once(&slot->head.header);
	uint32_t count = ACCEL_HEADER_WORDS(header);
	uint32_t copied = 0;

	while (copied < ACCEL_HEAD_WORDS) {
		queue->words[copied] = accel_read_once(&slot->head.words[copied]);
		copied++;
	}
	while (copied < count && copied < ACCEL_MAX_WORDS) {
		slot = slot_at(queue, ++queue->next);
		for (uint32_t i = 0; i < ACCEL_MORE_WORDS; i++)
			queue->words[copied++] = accel_read_once(&slot->more[i]);
	}
	queue->seq = queue->next++;
	return header;
}

static void write_completion(struct fw_queue *queue, accel_status status)
{
	struct accel_completion *completion =
		&queue->ring.completions[queue->completions & queue->ring.mask];

	if (status)
		fw_log(queue->fw, "queue %u, command %llu: %s", queue->label,
		       (unsigned long long)queue->seq, queue->frame.message);
	port_lock(&queue->fw->fences);
	completion->seq = queue->seq;
	completion->status = status;
	fw_say(completion->message, "%s", status ? queue->frame.message : "");
	queue->marks[queue->completions++ % queue->mark_count] =
		(struct fw_mark){ queue->seq, status };
	port_unlock(&queue->fw->fences);
	/* Pairs with the acquire in the host's harvest. */
	accel_publish(&queue->ring.header->completions, queue->completions);
	queue->failed = status;
}

void fw_queue_retire(struct fw_queue *queue, uint64_t seq)
{
	struct accel_ring_header *header = queue->ring.header;
	uint64_t peers_at;

	/* Pairs with fw_fence_resume(). */
	accel_publish(&queue->done, seq);
	/* Pairs with the host and with other queues, which announce a seq and then check done. */
	accel_announce(&header->done, seq);
	peers_at = accel_check(&queue->wake_peers_at);
	if (peers_at && peers_at <= seq)
		fw_fence_wake_peers(queue);
	for (uint32_t line = 0; line < ACCEL_LINE_COUNT; line++) {
		uint64_t wake_at = accel_check(&header->wake_at[line]);

		if (wake_at && wake_at <= seq && wake_at != queue->signalled[line]) {
			queue->signalled[line] = wake_at;
			port_queue_signal(queue->port, line);
		}
	}
}

static enum fw_step conclude(struct fw_queue *queue, accel_status status)
{
	if (status < 0)
		return status == FW_PENDING ? FW_EMPTY : FW_PARKED;
	queue->resume = NULL;
	if (queue->stream && fw_stream_take_command(queue, status))
		return FW_RAN;
	fw_queue_show(queue, 0);
	/* Before its end shows, so that whoever has waited for it finds the record. */
	if (queue->began)
		fw_trace_command(queue, status);
	if (status || queue->failed)
		write_completion(queue, status);
	fw_queue_retire(queue, queue->seq);
	return FW_RAN;
}

static void toggle_busy(struct fw_queue *queue)
{
	uint64_t *word = &queue->ring.header->busy;

	queue->busy = !queue->busy;
	accel_write_once(word, accel_busy_toggle(accel_read_once(word), queue->idle_at));
}

void fw_queue_idle(struct fw_queue *queue, uint64_t now)
{
	if (queue->resume && !queue->awaited)
		return;
	queue->idle_at = now;
	if (queue->busy)
		toggle_busy(queue);
}

static bool is_still_held(struct fw_queue *queue)
{
	/* Pairs with the host's release, and publishes what its last function wrote. */
	queue->held = accel_acquire(&queue->ring.header->held);
	return queue->held;
}

enum fw_step fw_queue_step(struct fw_queue *queue)
{
	uint64_t header;

	if (queue->resume) {
		/* Pairs with fw_queue_poke(): the news that this clears is seen by resume. */
		if (accel_read_once(&queue->news))
			accel_announce(&queue->news, false);
		return conclude(queue, queue->resume(queue));
	}
	if (queue->held && is_still_held(queue))
		return FW_PARKED;
	/* Pairs with the host's announcement of the slot. */
	if (accel_acquire(&slot_at(queue, queue->next)->seq) != queue->next)
		return queue->in_flight ? fw_stream_wait(queue) : FW_EMPTY;

	header = fetch(queue);
	queue->streaming = ACCEL_HEADER_FLAGS(header) & ACCEL_COMMAND_STREAM;
	if (queue->failed && !(ACCEL_HEADER_FLAGS(header) & ACCEL_COMMAND_CLEAR)) {
		fw_queue_retire(queue, queue->seq);
		return FW_RAN;
	}
	if (fw_queue_cancelled(queue))
		return conclude(queue, fw_fail(queue->frame.message, ACCEL_CANCELLED,
					       "cancelled before it started"));
	if (!queue->busy)
		toggle_busy(queue);
	accel_write_once(&queue->ring.header->executed, ++queue->executed);
	fw_queue_show(queue,
		      ACCEL_HEADER_OP(header) == ACCEL_OP_CALL ? ACCEL_HEADER_OBJECT(header) : 0);
	queue->header = header;
	if (ACCEL_HEADER_FLAGS(header) & ACCEL_COMMAND_TRACE)
		queue->began = port_clock_ns();
	if (accel_read_once(&queue->fw->diagnostics->injecting))
		return conclude(queue, fw_inject_start(queue, header));
	return conclude(queue, fw_command_start(queue, header));
}

void fw_queue_poke(struct fw_queue *queue)
{
	accel_publish(&queue->news, true);
	if (queue->parked)
		port_queue_wake(queue->port);
	queue->parked = false;
}

/* New commands need no doorbell meanwhile. The host rings anyway when it answers or cancels. */
static bool park(struct fw_queue *queue)
{
	bool parked;

	if (queue->awaited && !fw_fence_enlist(queue))
		return false;
	port_lock(&queue->lock);
	parked = !accel_read_once(&queue->news);
	queue->parked = parked;
	port_unlock(&queue->lock);
	return parked;
}

/* Odd, so never 0. */
static uint32_t nap_number(const struct fw_queue *queue)
{
	return (uint32_t)queue->sleeps << 1 | 1;
}

bool fw_queue_sleep(struct fw_queue *queue)
{
	struct accel_ring_header *header = queue->ring.header;

	fw_queue_idle(queue, port_clock_ns());
	if (queue->resume || queue->held)
		return park(queue);
	accel_write_once(&header->sleeps, ++queue->sleeps);
	/* Pairs with the host, which announces a slot and then checks nap. */
	accel_announce(&header->nap, nap_number(queue));
	if (accel_check(&slot_at(queue, queue->next)->seq) != queue->next)
		return true;
	accel_write_once(&header->nap, 0);
	return false;
}

void fw_queue_awake(struct fw_queue *queue, uint32_t cpu)
{
	accel_write_once(&queue->ring.header->device_cpu, cpu);
	accel_write_once(&queue->ring.header->nap, 0);
	fw_queue_idle(queue, port_clock_ns());
}

bool fw_queue_streaming(const struct fw_queue *queue)
{
	return queue->streaming;
}

uint32_t fw_queue_host_cpu(const struct fw_queue *queue)
{
	return accel_read_once(&queue->ring.header->host_cpu);
}

void fw_host_ask(struct fw_queue *queue, uint32_t channel, uint32_t step)
{
	struct accel_host_request *request = &queue->ring.header->host_requests[channel];

	accel_write_once(&request->seq, queue->seq);
	accel_write_once(&request->step, step);
	/* Pairs with the host's acquire, and publishes what the step reads. */
	accel_publish(&request->ticket, ++queue->host_tickets[channel]);
	port_queue_signal(queue->port, ACCEL_LINE_SERVICE);
}

accel_status fw_host_answer(struct fw_queue *queue, uint32_t channel, char *message)
{
	const struct accel_completion *reply = &queue->ring.header->host_replies[channel];
	accel_status status;

	/* Pairs with the host's publishing of its reply, and of what the step wrote. */
	if (accel_acquire(&reply->seq) != queue->host_tickets[channel])
		return FW_PENDING_LONG;
	status = accel_read_once(&reply->status);
	if (status)
		fw_say(message, "%.*s", ACCEL_MESSAGE_SIZE - 1, reply->message);
	return status < 0 ? ACCEL_UNKNOWN : status;
}

accel_status fw_queue_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object)
{
	uint32_t depth = request->queue.depth;
	uint32_t marks = depth < MIN_MARKS ? MIN_MARKS : depth;
	uint32_t index = ACCEL_ID_INDEX(request->id);
	struct fw_queue *queue;
	void *memory;
	accel_status status = fw_request_data(fw, request, &memory, reply->message);

	if (status)
		return status;
	if (!depth || depth > ACCEL_MAX_DEPTH || depth & (depth - 1) || index >= ACCEL_MAX_QUEUES ||
	    !request->queue.first_seq || request->queue.flags & ~(uint32_t)ACCEL_QUEUE_FAILING ||
	    request->data.size < accel_ring_size(depth))
		return fw_fail(reply->message, ACCEL_INVALID_ARGUMENT,
			       "the queue request is malformed");
	queue = port_alloc(sizeof(*queue) + marks * sizeof(struct fw_mark));
	if (!queue)
		return fw_no_memory(reply->message);
	queue->ring = accel_ring_at(memory, depth);
	queue->fw = fw;
	queue->label = request->queue.label;
	queue->id = request->id;
	queue->held = true;
	queue->began_failing = request->queue.flags & ACCEL_QUEUE_FAILING;
	queue->failed = queue->began_failing;
	queue->first_seq = request->queue.first_seq;
	queue->next = queue->first_seq;
	queue->done = queue->next - 1;
	queue->marks = (struct fw_mark *)(queue + 1);
	queue->mark_count = marks;
	fw_frame_init(&queue->frame, fw, queue);
	accel_write_once(&queue->ring.header->done, queue->done);
	accel_write_once(&queue->ring.header->device_cpu, ACCEL_NO_CPU);
	accel_write_once(&queue->ring.header->nap, nap_number(queue));

	status = fw_stream_open(queue, reply->message)
			 ?: port_queue_open(fw->port, queue, index, &queue->port, reply->message);
	if (status) {
		fw_stream_close(queue);
		port_free(queue);
		return status;
	}
	*object = queue;
	return ACCEL_OK;
}

void fw_queue_destroy(void *object)
{
	struct fw_queue *queue = object;

	/* Whoever ended its last command may still be poking it. */
	port_lock(&queue->lock);
	port_unlock(&queue->lock);
	port_queue_close(queue->port);
	fw_stream_close(queue);
	fw_launch_destroy(queue->launch);
	fw_frame_release(&queue->frame);
	port_free(queue);
}
