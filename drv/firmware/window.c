/* SPDX-License-Identifier: MIT */
/*
 * Commands on a device that has fewer addresses than memory. Each has the port map all of its
 * ranges at once before it starts. What is too large for that goes in pieces where it has any.
 */
#include "firmware/graph.h"

/* The most that a copy or a fill maps of one range, so that others still find room. */
#define PIECES_PER_WINDOW 4

static void want(struct fw_queue *queue, uint64_t arena_id, uint64_t offset, uint64_t size)
{
	struct port_arena *arena = fw_find_arena(queue->fw, arena_id);

	if (arena)
		queue->fw->window->want(queue->port, arena, offset, size);
}

/* FW_PENDING_LONG while other commands hold the room, and OUT_OF_RANGE if there is not as much. */
static accel_status map_wanted(struct fw_queue *queue)
{
	const struct port_window *window = queue->fw->window;
	char *message = queue->frame.message;
	uint64_t size;
	enum port_room room = window->map(queue->port, &size);
	bool has_waited = queue->awaits_room;

	queue->awaits_room = room == PORT_ROOM_TAKEN && !fw_queue_cancelled(queue);
	if (room == PORT_ROOM_MAPPED)
		return ACCEL_OK;
	if (room == PORT_ROOM_TAKEN && !queue->awaits_room)
		return fw_fail(message, ACCEL_CANCELLED, "cancelled while it waited for addresses");
	if (room == PORT_ROOM_TAKEN) {
		/* The watchdog times the whole wait, and does not blame the thunk for it. */
		if (!has_waited)
			fw_queue_show(queue, 0);
		return FW_PENDING_LONG;
	}
	if (size <= window->size)
		return fw_no_memory(message);
	return fw_fail(
		message, ACCEL_OUT_OF_RANGE,
		"its operands take %llu bytes of addresses, but the device's window has %llu",
		(unsigned long long)size, (unsigned long long)window->size);
}

static accel_status start_call(struct fw_queue *queue)
{
	uint32_t id = ACCEL_HEADER_OBJECT(queue->header);
	const struct fw_thunk *thunk = fw_table_find(&queue->fw->tables[FW_THUNK], id);
	struct fw_frame *frame = &queue->frame;
	accel_status status;

	if (!thunk)
		return fw_command_run(queue, queue->header);
	status = fw_frame_shape(frame, thunk, queue->words, ACCEL_HEADER_WORDS(queue->header));
	if (status)
		return status;
	for (size_t i = 0; i < thunk->operand_count; i++)
		want(queue, queue->words[2 * i], queue->words[2 * i + 1],
		     fw_tensor_size(&frame->operands[i]));
	status = map_wanted(queue);
	if (status)
		return status > 0 ? fw_frame_blame(frame, status) : status;
	fw_queue_show(queue, id);
	return fw_command_run(queue, queue->header);
}

/* The words are an arena and an offset for each of the ranges, and then the size. */
static accel_status move_piece(struct fw_queue *queue, size_t ranges, uint64_t start, uint64_t size)
{
	uint64_t *words = queue->words;
	uint64_t whole[5];
	accel_status status;

	__builtin_memcpy(whole, words, sizeof(whole));
	words[2 * ranges] = size;
	for (size_t i = 0; i < ranges; i++) {
		words[2 * i + 1] += start;
		want(queue, words[2 * i], words[2 * i + 1], size);
	}
	status = map_wanted(queue) ?: fw_command_run(queue, queue->header);
	__builtin_memcpy(words, whole, sizeof(whole));
	return status;
}

static accel_status start_transfer(struct fw_queue *queue, size_t ranges)
{
	uint64_t most = queue->fw->window->size / PIECES_PER_WINDOW;
	uint64_t size = queue->words[2 * ranges];
	/* A copy to a higher offset must not overwrite what it has yet to read. */
	bool downward = ranges == 2 && queue->words[3] > queue->words[1];

	for (;;) {
		uint64_t left = size - queue->moved;
		uint64_t piece = left < most ? left : most;
		accel_status status =
			move_piece(queue, ranges, downward ? left - piece : queue->moved, piece);

		if (status || piece == left)
			return status;
		queue->moved += piece;
		fw_queue_show(queue, 0);
	}
}

static accel_status start_launch(struct fw_queue *queue)
{
	const struct fw_graph *graph =
		fw_table_find(&queue->fw->tables[FW_GRAPH], ACCEL_HEADER_OBJECT(queue->header));
	accel_status status;

	for (uint32_t i = 0; graph && i < graph->memory_count; i++) {
		struct fw_memory memory = fw_launch_memory(queue, graph, i);

		want(queue, memory.arena, memory.offset, memory.size);
	}
	status = map_wanted(queue);
	queue->piecemeal = status == ACCEL_OUT_OF_RANGE;
	return status && !queue->piecemeal ? status : fw_command_run(queue, queue->header);
}

accel_status fw_window_place(struct fw_queue *queue, const struct fw_node *node)
{
	const struct fw_graph *graph = queue->launch->graph;
	accel_status status;

	for (uint32_t i = 0; i < node->operand_count; i++) {
		const struct fw_operand *operand = &node->operands[i];
		struct fw_memory memory = fw_launch_memory(queue, graph, operand->memory);

		want(queue, memory.arena, memory.offset + operand->offset,
		     fw_tensor_size(&operand->tensor));
	}
	status = map_wanted(queue);
	for (uint32_t i = 0; !status && i < node->operand_count; i++) {
		if (!fw_window_address(queue, &node->operands[i]))
			return fw_fail(queue->frame.message, ACCEL_INVALID_ARGUMENT,
				       "operand %u is misaligned, read-only or outside its arena",
				       i);
	}
	return status;
}

char *fw_window_address(const struct fw_queue *queue, const struct fw_operand *operand)
{
	struct fw_memory memory = fw_launch_memory(queue, queue->launch->graph, operand->memory);

	if (memory.offset & (memory.alignment - 1))
		return NULL;
	return fw_resolve(queue->fw, memory.arena, memory.offset + operand->offset,
			  fw_tensor_size(&operand->tensor), memory.written);
}

static accel_status resume(struct fw_queue *queue)
{
	switch (ACCEL_HEADER_OP(queue->header)) {
	case ACCEL_OP_CALL:
		return start_call(queue);
	case ACCEL_OP_COPY:
		return start_transfer(queue, 2);
	case ACCEL_OP_FILL:
		return start_transfer(queue, 1);
	case ACCEL_OP_LAUNCH:
		return start_launch(queue);
	default:
		return fw_command_run(queue, queue->header);
	}
}

accel_status fw_window_start(struct fw_queue *queue)
{
	queue->moved = 0;
	queue->resume = resume;
	return resume(queue);
}
