/* SPDX-License-Identifier: MIT */
/* The device's side of a queue's rings. Every access to them, and every barrier, is here. */
#include "firmware/frame.h"

struct fw_queue {
	struct accel_ring ring;
	struct fw *fw;
	struct port_queue *port;

	uint64_t next; /* the slot that the next command starts in */
	uint64_t seq;  /* of the current command */
	bool parked;   /* it has started and not ended */
	bool failed;   /* the latest completion was a failure, so commands are aborted */

	bool streaming;

	/* Private copies of what the host could overwrite. */
	uint64_t completions;
	uint64_t executed;
	uint64_t sleeps;
	uint64_t signalled[ACCEL_LINE_COUNT];

	uint64_t words[ACCEL_MAX_WORDS + ACCEL_MORE_WORDS];
	struct fw_frame frame;
};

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

static accel_status execute(struct fw_queue *queue, uint64_t header)
{
	struct fw_frame *frame = &queue->frame;
	uint32_t object = ACCEL_HEADER_OBJECT(header);
	const struct fw_thunk *thunk;

	if (ACCEL_HEADER_OP(header) != ACCEL_OP_CALL ||
	    ACCEL_HEADER_FLAGS(header) & ~(ACCEL_COMMAND_CLEAR | ACCEL_COMMAND_STREAM))
		return fw_fail(frame->message, ACCEL_UNIMPLEMENTED, "unknown command %#llx",
			       (unsigned long long)header);
	thunk = fw_table_find(&queue->fw->tables[FW_THUNK], object);
	if (!thunk)
		return fw_fail(frame->message, ACCEL_NOT_FOUND, "no thunk has id %#x", object);
	return fw_frame_run(frame, thunk, queue->words, ACCEL_HEADER_WORDS(header));
}

static void write_completion(struct fw_queue *queue, accel_status status)
{
	struct accel_completion *completion =
		&queue->ring.completions[queue->completions++ & queue->ring.mask];

	completion->seq = queue->seq;
	completion->status = status;
	fw_say(completion->message, "%s", status ? queue->frame.message : "");
	/* Pairs with the acquire in the host's harvest. */
	accel_publish(&queue->ring.header->completions, queue->completions);
	queue->failed = status;
}

static void retire(struct fw_queue *queue)
{
	struct accel_ring_header *header = queue->ring.header;

	/* Pairs with the host, which announces wake_at and then checks done. */
	accel_announce(&header->done, queue->seq);
	for (uint32_t line = 0; line < ACCEL_LINE_COUNT; line++) {
		uint64_t wake_at = accel_check(&header->wake_at[line]);

		if (wake_at && wake_at <= queue->seq && wake_at != queue->signalled[line]) {
			queue->signalled[line] = wake_at;
			port_queue_signal(queue->port, line);
		}
	}
}

static enum fw_step conclude(struct fw_queue *queue, accel_status status)
{
	queue->parked = status == FW_PENDING;
	if (queue->parked)
		return FW_PARKED;
	if (status || queue->failed)
		write_completion(queue, status);
	accel_write_once(&queue->ring.header->executed, ++queue->executed);
	retire(queue);
	return FW_RAN;
}

enum fw_step fw_queue_step(struct fw_queue *queue)
{
	uint64_t header;

	if (queue->parked)
		return conclude(queue, fw_frame_resume(&queue->frame));
	/* Pairs with the host's announcement of the slot. */
	if (accel_acquire(&slot_at(queue, queue->next)->seq) != queue->next)
		return FW_EMPTY;

	header = fetch(queue);
	queue->streaming = ACCEL_HEADER_FLAGS(header) & ACCEL_COMMAND_STREAM;
	if (queue->failed && !(ACCEL_HEADER_FLAGS(header) & ACCEL_COMMAND_CLEAR)) {
		retire(queue);
		return FW_RAN;
	}
	return conclude(queue, execute(queue, header));
}

/* Odd, so never 0. */
static uint32_t nap_number(const struct fw_queue *queue)
{
	return (uint32_t)queue->sleeps << 1 | 1;
}

bool fw_queue_sleep(struct fw_queue *queue)
{
	struct accel_ring_header *header = queue->ring.header;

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
}

bool fw_queue_streaming(const struct fw_queue *queue)
{
	return queue->streaming;
}

uint32_t fw_queue_host_cpu(const struct fw_queue *queue)
{
	return accel_read_once(&queue->ring.header->host_cpu);
}

struct port_queue *fw_queue_port(const struct fw_queue *queue)
{
	return queue->port;
}

bool fw_queue_cancelled(const struct fw_queue *queue)
{
	return accel_read_once(&queue->ring.cancels[queue->seq & queue->ring.mask]) == queue->seq;
}

accel_status fw_queue_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object)
{
	uint32_t depth = request->queue.depth;
	uint32_t index = ACCEL_ID_INDEX(request->id);
	struct fw_queue *queue;
	void *memory;
	accel_status status = fw_request_data(fw, request, &memory, reply->message);

	if (status)
		return status;
	if (!depth || depth > ACCEL_MAX_DEPTH || depth & (depth - 1) || index >= ACCEL_MAX_QUEUES ||
	    !request->queue.first_seq || request->data.size < accel_ring_size(depth))
		return fw_fail(reply->message, ACCEL_INVALID_ARGUMENT,
			       "the queue request is malformed");
	queue = port_alloc(sizeof(*queue));
	if (!queue)
		return fw_no_memory(reply->message);
	queue->ring = accel_ring_at(memory, depth);
	queue->fw = fw;
	queue->next = request->queue.first_seq;
	fw_frame_init(&queue->frame, fw, queue);
	accel_write_once(&queue->ring.header->done, queue->next - 1);
	accel_write_once(&queue->ring.header->device_cpu, ACCEL_NO_CPU);
	accel_write_once(&queue->ring.header->nap, nap_number(queue));

	status = port_queue_open(fw->port, queue, index, &queue->port, reply->message);
	if (status)
		port_free(queue);
	else
		*object = queue;
	return status;
}

void fw_queue_destroy(void *object)
{
	struct fw_queue *queue = object;

	port_queue_close(queue->port);
	fw_frame_release(&queue->frame);
	port_free(queue);
}
