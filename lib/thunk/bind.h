/* SPDX-License-Identifier: MIT */
/*
 * Checking what work is to be done on, and describing it. A submission and a graph's node are the
 * same description, which then goes to a queue or is recorded.
 */
#ifndef THUNK_BIND_H
#define THUNK_BIND_H

#include "memory/buffer.h"
#include "thunk/thunk.h"

#include <accel/queue.h>

/* Whose buffers may be named. */
struct scope {
	const accel_device *device;
	const accel_graph *graph; /* NULL for a submission */
};

struct work {
	uint8_t op;
	accel_thunk *thunk;
	accel_host_fn *fn;
	void *context;
	const accel_slice *slices; /* those read, then those written */
	uint32_t arg_count;
	uint32_t slice_count;
	uint32_t tail_count;
	uint64_t tail[ACCEL_MAX_DIMS]; /* the command's words after those of the slices */
	accel_slice own[2];
};

accel_status bind_call(struct scope scope, accel_thunk *thunk, const accel_bindings *bindings,
		       struct work *work);
accel_status bind_copy(struct scope scope, accel_slice to, accel_slice from, struct work *work);
accel_status bind_fill(struct scope scope, accel_slice to, const void *pattern, size_t pattern_size,
		       struct work *work);
accel_status bind_host_call(struct scope scope, const accel_host_call *call, struct work *work);

/* A slice that lies within its buffer, starts at a multiple of width and holds `needed` bytes. */
accel_status bind_slice(struct scope scope, const accel_slice *slice, uint32_t width,
			uint64_t needed);

/* What a copy needs of its slices. */
accel_status bind_same_size(accel_slice to, accel_slice from);

/* What work that writes a buffer, or a host function that gets its address, needs of it. */
accel_status bind_writable(const accel_buffer *buffer);
accel_status bind_mapped(const accel_buffer *buffer);

/* A slice's two words in a command, for a queue with this bit. */
static inline void bind_words(accel_buffer *buffer, uint64_t offset, uint64_t queue_bit,
			      uint64_t *words)
{
	usage_mark(&buffer->usage, queue_bit);
	words[0] = buffer->arena_id;
	words[1] = buffer->offset + offset;
}

#endif
