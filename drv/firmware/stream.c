/* SPDX-License-Identifier: MIT */
#include "firmware/stream.h"

/* A command, or a node of one. */
struct piece {
	struct port_work *work; /* NULL if it gave the engine nothing to do */
	struct fw_deed deed;	/* its times are those of sending it, or 0 if it is not traced */
};

struct fw_stream {
	const struct port_engine *engine;
	struct port_stream *port;
	uint32_t oldest;
	uint64_t piece_ended_ns; /* of the latest that were traced */
	uint64_t command_ended_ns;
	struct piece pieces[FW_MAX_SENT];
};

accel_status fw_stream_open(struct fw_queue *queue, char *message)
{
	const struct port_engine *engine = queue->fw->engine;
	struct fw_stream *stream;
	accel_status status;

	if (!engine)
		return ACCEL_OK;
	stream = port_alloc(sizeof(*stream));
	if (!stream)
		return fw_no_memory(message);
	stream->engine = engine;
	status = engine->open(queue->fw->port, &stream->port, message);
	if (status)
		port_free(stream);
	else
		queue->stream = stream;
	return status;
}

void fw_stream_close(struct fw_queue *queue)
{
	if (!queue->stream)
		return;
	queue->stream->engine->close(queue->stream->port);
	port_free(queue->stream);
}

struct port_stream *fw_call_stream(const accel_call *call)
{
	return ((const struct fw_frame *)call)->queue->stream->port;
}

accel_status fw_stream_copy(struct fw_frame *frame, void *to, const void *from, size_t size)
{
	const struct fw_stream *stream = frame->queue->stream;

	return stream->engine->copy(stream->port, to, from, size, frame->message);
}

accel_status fw_stream_fill(struct fw_frame *frame, void *to, size_t size, uint64_t pattern)
{
	const struct fw_stream *stream = frame->queue->stream;

	return stream->engine->fill(stream->port, to, size, pattern, frame->message);
}

static uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Nothing begins before what it follows has ended, and a launch lasts as long as its nodes. */
static void trace(struct fw_queue *queue, struct fw_deed *deed)
{
	struct fw_stream *stream = queue->stream;
	struct port_times *times = &deed->times;
	bool is_launch = deed->op == ACCEL_OP_LAUNCH;

	times->begin_ns = later(times->begin_ns,
				is_launch ? stream->command_ended_ns : stream->piece_ended_ns);
	times->end_ns = later(times->end_ns, later(times->begin_ns, stream->piece_ended_ns));
	stream->piece_ended_ns = times->end_ns;
	if (deed->graph_node < 0)
		stream->command_ended_ns = times->end_ns;
	fw_trace(queue, deed, ACCEL_OK);
}

static uint32_t thunk_in_flight(const struct fw_stream *stream, uint32_t index)
{
	const struct fw_thunk *thunk =
		stream->pieces[(stream->oldest + index) % FW_MAX_SENT].deed.thunk;

	return thunk ? thunk->id : 0;
}

/* A copy or a fill is nothing that a fault could be blamed on instead. */
void fw_stream_show_later(struct fw_queue *queue, uint32_t thunk_id)
{
	uint64_t *running = &queue->ring.header->running;

	if (thunk_id && thunk_id != thunk_in_flight(queue->stream, 0))
		accel_write_once(running, accel_read_once(running) | ACCEL_RUNNING_OR_LATER);
}

static void show_oldest(struct fw_queue *queue)
{
	fw_queue_show_running(queue, queue->in_flight ? thunk_in_flight(queue->stream, 0) : 0);
	for (uint32_t i = 1; i < queue->in_flight; i++)
		fw_stream_show_later(queue, thunk_in_flight(queue->stream, i));
}

enum fw_step fw_stream_wait(struct fw_queue *queue)
{
	struct fw_stream *stream = queue->stream;
	struct piece *piece = &stream->pieces[stream->oldest];
	struct fw_deed *deed = &piece->deed;
	bool traced = deed->times.begin_ns;

	if (piece->work) {
		port_set_running(deed->thunk ? deed->thunk->kernel.name : NULL, queue->id,
				 deed->thunk ? deed->thunk->id : 0);
		stream->engine->collect(stream->port, piece->work, traced ? &deed->times : NULL);
		port_set_running(NULL, 0, 0);
	}
	if (traced)
		trace(queue, deed);
	stream->oldest = (stream->oldest + 1) % FW_MAX_SENT;
	queue->in_flight--;
	show_oldest(queue);
	if (deed->graph_node < 0)
		fw_queue_retire(queue, deed->seq);
	return FW_RAN;
}

void fw_stream_drain(struct fw_queue *queue)
{
	struct fw_stream *stream = queue->stream;
	struct port_work *rest;

	if (!stream)
		return;
	/* What failed half-way may have added some. */
	rest = stream->engine->send(stream->port);
	while (queue->in_flight)
		fw_stream_wait(queue);
	if (rest)
		stream->engine->collect(stream->port, rest, NULL);
}

/* It also retires what has ended, or a busy ring would keep that from the host. */
static void send(struct fw_queue *queue, struct fw_deed deed)
{
	struct fw_stream *stream = queue->stream;

	stream->pieces[(stream->oldest + queue->in_flight) % FW_MAX_SENT] =
		(struct piece){ stream->engine->send(stream->port), deed };
	queue->in_flight++;
	while (queue->in_flight) {
		struct port_work *work = stream->pieces[stream->oldest].work;

		if (queue->in_flight < FW_MAX_SENT && work && !stream->engine->has_ended(work))
			break;
		fw_stream_wait(queue);
	}
}

void fw_stream_take_node(struct fw_frame *frame, struct fw_deed deed)
{
	frame->began = deed.times.end_ns;
	send(frame->queue, deed);
}

bool fw_stream_take_command(struct fw_queue *queue, accel_status status)
{
	/* Either writes a completion, and those are in order. */
	if (status || queue->failed) {
		fw_stream_drain(queue);
		return false;
	}
	send(queue, fw_command_deed(queue));
	queue->began = 0;
	return true;
}
