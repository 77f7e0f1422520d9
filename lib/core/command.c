/* SPDX-License-Identifier: MIT */
#include "core/command.h"

#include "core/step.h"
#include "thunk/graph.h"

bool command_read(const accel_queue *queue, uint64_t first, uint64_t *words,
		  struct command *command)
{
	const struct accel_slot *slot = &queue->ring.slots[first & queue->ring.mask];
	/* Pairs with the announcement of the slot, since its submitter may still be writing it. */
	bool announced = accel_acquire(&slot->seq) == first;
	uint64_t header = accel_read_once(&slot->head.header);
	uint32_t count = ACCEL_HEADER_WORDS(header);
	uint64_t seq = first + accel_slots_for(count) - 1;

	*command = (struct command){ .seq = first };
	if (!announced || count > ACCEL_MAX_WORDS || seq > queue_submitted(queue))
		return false;
	for (uint32_t i = 0; i < count && i < ACCEL_HEAD_WORDS; i++)
		words[i] = accel_read_once(&slot->head.words[i]);
	for (uint32_t i = 0; ACCEL_HEAD_WORDS + i < count; i++) {
		slot = &queue->ring.slots[(first + 1 + i / ACCEL_MORE_WORDS) & queue->ring.mask];
		words[ACCEL_HEAD_WORDS + i] = accel_read_once(&slot->more[i % ACCEL_MORE_WORDS]);
	}
	*command = (struct command){ ACCEL_HEADER_OP(header), ACCEL_HEADER_OBJECT(header), words,
				     count, .seq = seq };
	if (command->op == ACCEL_OP_CALL || command->op == ACCEL_OP_LAUNCH)
		command->target =
			object_find(queue->object.device,
				    command->op == ACCEL_OP_CALL ? OBJECT_THUNK : OBJECT_GRAPH,
				    command->object);
	return true;
}

accel_thunk *command_running_thunk(const accel_queue *queue)
{
	return thunk_find(queue->object.device,
			  (uint32_t)accel_read_once(&queue->ring.header->running));
}

const char *command_noun(uint8_t op)
{
	static const char *const nouns[UINT8_MAX + 1] = {
		[ACCEL_OP_CALL] = "a call",    [ACCEL_OP_NOTHING] = "a marker",
		[ACCEL_OP_COPY] = "a copy",    [ACCEL_OP_FILL] = "a fill",
		[ACCEL_OP_WAIT] = "a wait",    [ACCEL_OP_HOST] = "a step of the host's",
		[ACCEL_OP_LAUNCH] = "a graph",
	};

	return nouns[op] ?: "a command";
}

static bool visit_call(const struct command *command, access_fn *fn, void *context)
{
	const accel_thunk *thunk = container_of(command->target, accel_thunk, object);
	const uint64_t *words = command->words;

	if (command->word_count != 2 * thunk->operand_count + thunk->dim_count)
		return false;
	for (size_t i = 0; i < thunk->operand_count; i++) {
		struct access access = { words[2 * i], words[2 * i + 1], 0, i >= thunk->arg_count };

		if (!thunk_operand_size(thunk, i,
					(const int64_t *)words + 2 * (size_t)thunk->operand_count,
					&access.size))
			return false;
		fn(context, &access);
	}
	return true;
}

static struct access access_of(accel_slice slice, bool writes)
{
	return (struct access){ slice.buffer->arena_id, slice.buffer->offset + slice.offset,
				slice.size, writes };
}

static bool visit_launch(const struct command *command, access_fn *fn, void *context)
{
	const accel_graph *graph = container_of(command->target, accel_graph, object);

	if (command->word_count != 2 * graph->parameter_count + 1)
		return false;
	for (size_t i = 0; i < graph->uses.count; i++) {
		const struct use *use = &graph->uses.at[i];
		struct access access = access_of(use->slice, use->writes);

		if (use->memory < graph->parameter_count) {
			access.arena = command->words[2 * (size_t)use->memory];
			access.offset += command->words[2 * (size_t)use->memory + 1];
		}
		fn(context, &access);
	}
	return true;
}

static void visit_step(const struct step *step, access_fn *fn, void *context)
{
	for (uint32_t i = 0; step && i < step->slice_count; i++) {
		struct access access = access_of(step->slices[i], i >= step->arg_count);

		fn(context, &access);
	}
}

bool command_visit(const struct command *command, access_fn *fn, void *context)
{
	const uint64_t *words = command->words;

	switch (command->op) {
	case ACCEL_OP_CALL:
		return command->target && visit_call(command, fn, context);
	case ACCEL_OP_LAUNCH:
		return command->target && visit_launch(command, fn, context);
	case ACCEL_OP_COPY:
		if (command->word_count != 5)
			return false;
		fn(context, &(struct access){ words[0], words[1], words[4], false });
		fn(context, &(struct access){ words[2], words[3], words[4], true });
		return true;
	case ACCEL_OP_FILL:
		if (command->word_count != 4)
			return false;
		fn(context, &(struct access){ words[0], words[1], words[2], true });
		return true;
	case ACCEL_OP_HOST:
		visit_step(command->step, fn, context);
		return true;
	default:
		return command->op == ACCEL_OP_NOTHING || command->op == ACCEL_OP_WAIT;
	}
}
