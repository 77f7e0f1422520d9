/* SPDX-License-Identifier: MIT */
/* What each op does. A new one is a function and a row in the table. */
#include "firmware/stream.h"

#define ANY_COUNT UINT32_MAX
#define KNOWN_FLAGS (ACCEL_COMMAND_CLEAR | ACCEL_COMMAND_STREAM | ACCEL_COMMAND_TRACE)

static accel_status resume_call(struct fw_queue *queue)
{
	return fw_frame_resume(&queue->frame);
}

static accel_status start_call(struct fw_queue *queue, uint32_t object, uint32_t word_count)
{
	const struct fw_thunk *thunk = fw_table_find(&queue->fw->tables[FW_THUNK], object);

	if (!thunk)
		return fw_fail(queue->frame.message, ACCEL_NOT_FOUND, "no thunk has id %#x",
			       object);
	queue->resume = resume_call;
	return fw_frame_run(&queue->frame, thunk, queue->words, word_count);
}

static accel_status start_nothing(struct fw_queue *queue, uint32_t object, uint32_t word_count)
{
	return ACCEL_OK;
}

static accel_status outside(struct fw_queue *queue)
{
	return fw_fail(queue->frame.message, ACCEL_INVALID_ARGUMENT,
		       "a range is read-only or lies outside its arena");
}

static accel_status start_copy(struct fw_queue *queue, uint32_t object, uint32_t word_count)
{
	const uint64_t *words = queue->words;
	const void *from = fw_resolve(queue->fw, words[0], words[1], words[4], false);
	void *to = fw_resolve(queue->fw, words[2], words[3], words[4], true);

	if (!from || !to)
		return outside(queue);
	if (queue->stream)
		return fw_stream_copy(&queue->frame, to, from, (size_t)words[4]);
	if (object & ACCEL_COPY_STREAMING)
		fw_copy_streaming(queue->fw, to, from, (size_t)words[4]);
	else
		fw_copy(queue->fw, to, from, (size_t)words[4]);
	return ACCEL_OK;
}

static accel_status start_fill(struct fw_queue *queue, uint32_t object, uint32_t word_count)
{
	const uint64_t *words = queue->words;
	void *to = fw_resolve(queue->fw, words[0], words[1], words[2], true);

	if (!to)
		return outside(queue);
	if (queue->stream)
		return fw_stream_fill(&queue->frame, to, (size_t)words[2], words[3]);
	fw_fill(queue->fw, to, (size_t)words[2], words[3]);
	return ACCEL_OK;
}

static accel_status start_wait(struct fw_queue *queue, uint32_t object, uint32_t word_count)
{
	accel_status status;

	queue->awaited = fw_table_find(&queue->fw->tables[FW_QUEUE], object);
	if (!queue->awaited)
		return fw_fail(queue->frame.message, ACCEL_NOT_FOUND, "no queue has id %#x",
			       object);
	queue->resume = fw_fence_resume;
	status = fw_fence_resume(queue);
	if (status < 0)
		fw_stream_drain(queue);
	return status;
}

static accel_status resume_host(struct fw_queue *queue)
{
	return fw_host_answer(queue, 0, queue->frame.message);
}

static accel_status start_host(struct fw_queue *queue, uint32_t object, uint32_t word_count)
{
	fw_stream_drain(queue);
	fw_host_ask(queue, 0, object);
	queue->resume = resume_host;
	return FW_PENDING_LONG;
}

static const struct {
	accel_status (*start)(struct fw_queue *queue, uint32_t object, uint32_t word_count);
	uint32_t word_count;
} ops[] = {
	[ACCEL_OP_CALL] = { start_call, ANY_COUNT },
	[ACCEL_OP_NOTHING] = { start_nothing, 0 },
	[ACCEL_OP_COPY] = { start_copy, 5 },
	[ACCEL_OP_FILL] = { start_fill, 4 },
	[ACCEL_OP_WAIT] = { start_wait, 1 },
	[ACCEL_OP_HOST] = { start_host, 0 },
	[ACCEL_OP_LAUNCH] = { fw_launch_start, ANY_COUNT },
};

accel_status fw_command_run(struct fw_queue *queue, uint64_t header)
{
	return ops[ACCEL_HEADER_OP(header)].start(queue, ACCEL_HEADER_OBJECT(header),
						  ACCEL_HEADER_WORDS(header));
}

accel_status fw_command_start(struct fw_queue *queue, uint64_t header)
{
	uint32_t op = ACCEL_HEADER_OP(header);
	uint32_t count = ACCEL_HEADER_WORDS(header);

	if (op >= sizeof(ops) / sizeof(ops[0]) || !ops[op].start ||
	    ACCEL_HEADER_FLAGS(header) & ~KNOWN_FLAGS ||
	    (ops[op].word_count != ANY_COUNT && ops[op].word_count != count))
		return fw_fail(queue->frame.message, ACCEL_UNIMPLEMENTED, "unknown command %#llx",
			       (unsigned long long)header);
	return queue->fw->window ? fw_window_start(queue) : fw_command_run(queue, header);
}
