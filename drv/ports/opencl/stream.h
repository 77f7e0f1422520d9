/* SPDX-License-Identifier: MIT */
/* A stream is an in-order command queue, with the buffer objects that its work uses. */
#ifndef PORTS_OPENCL_STREAM_H
#define PORTS_OPENCL_STREAM_H

#include "ports/opencl/card.h"

/* The OpenCL commands that one command or node has become. */
struct port_work {
	cl_event *events;
	cl_uint event_count;
	cl_uint event_room;
	uint64_t added_ns; /* just after the first was enqueued */
};

struct port_stream {
	cl_command_queue queue;
	cl_event event; /* where an enqueue leaves its own, for stream_add() */

	/* Work is numbered in order. That being put together has the number `sent`. */
	uint64_t sent;
	uint64_t collected;
	bool has_unsent;
	struct port_work works[FW_MAX_SENT];

	struct view *views;
	size_t view_count;
	size_t view_room;

	/* The host's clock less the card's, and when that was worked out; or 0. */
	int64_t clock_offset;
	uint64_t clock_set_ns;
};

extern const struct port_engine card_engine;

/* Takes the result of an enqueue that was given &stream->event. */
accel_status stream_add(struct port_stream *stream, cl_int error, const char *what, char *message);

/* Waits for all that has been enqueued. It still has to be collected. */
void stream_finish(struct port_stream *stream);

static inline bool stream_is_idle(const struct port_stream *stream)
{
	return stream->collected == stream->sent && !stream->has_unsent;
}

accel_status stream_copy_range(struct port_stream *stream, void *to, const void *from, size_t size,
			       char *message);
accel_status stream_fill_range(struct port_stream *stream, void *to, size_t size, uint64_t pattern,
			       char *message);

/* Bytes within a buffer object. */
struct place {
	cl_mem memory;
	size_t offset;
};

/* The two must not overlap. */
accel_status stream_copy_place(struct port_stream *stream, struct place to, struct place from,
			       size_t size, char *message);

/* Release it once its commands are enqueued: OpenCL keeps it until they have ended. */
accel_status temporary_create(size_t size, cl_mem *memory, char *message);

enum access {
	READS = 1 << 0,
	WRITES = 1 << 1, /* without READS, every byte of it */
};

/* An operand of a command. views_bind() fills in what follows `access`. */
struct range {
	void *data;
	size_t size;
	unsigned access;
	struct place place; /* with no memory if it is empty */
	struct region region;
	uint32_t leader;   /* the first of the ranges that share its view */
	char *begin, *end; /* of that view, in the leader */
};

/* Finds a command's operands places on the card. Those that overlap get the same memory. */
accel_status views_bind(struct port_stream *stream, struct range *ranges, uint32_t count,
			char *message);

/* After the command has been enqueued: has what it writes reach the host. */
accel_status views_publish(struct port_stream *stream, const struct range *ranges, uint32_t count,
			   char *message);

/* Whether a transfer may use this host memory directly. If so, later work allows for that. */
bool views_lend(struct port_stream *stream, const void *data, size_t size, unsigned access);

/* Waits for the card, after which the CPU may change the host's memory. */
void views_forget(struct port_stream *stream);

/* Releases those that only collected work has used. */
void views_expire(struct port_stream *stream);

#endif
