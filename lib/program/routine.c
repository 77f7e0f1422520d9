/* SPDX-License-Identifier: MIT */
/* Building a routine, and choosing its order. */
#include "program/routine.h"

#include "transport/error.h"

accel_status routine_add_cell(struct routine *routine, struct cell cell, uint32_t *index)
{
	if (routine->cells.count == UINT32_MAX || !array_reserve(&routine->cells, 1))
		return fail_no_memory();
	*index = (uint32_t)routine->cells.count;
	cell.writer = NO_OP;
	*array_next(&routine->cells) = cell;
	return ACCEL_OK;
}

accel_status routine_add_op(struct routine *routine, struct op op, const uint32_t *cells)
{
	if (!array_reserve(&routine->ops, 1) || !array_reserve(&routine->accesses, op.access_count))
		return fail_no_memory();
	op.first_access = routine->accesses.count;
	for (size_t i = 0; i < op.access_count; i++) {
		struct cell *cell = &routine->cells.at[cells[i]];

		*array_next(&routine->accesses) = (struct access){ cells[i], cell->writer };
		if (i >= op.arg_count)
			cell->writer = (uint32_t)routine->ops.count;
	}
	*array_next(&routine->ops) = op;
	return ACCEL_OK;
}

static bool is_wanted(const struct routine *routine, const struct op *op)
{
	for (size_t i = op->arg_count; i < op->access_count; i++) {
		if (op_cell(routine, op, i)->memory >= IN_OPERAND)
			return true;
	}
	return op->has_effect;
}

/* Each operation's turn is its own index, or for a late one its first user's; NO_OP if none. */
static void find_turns(const struct routine *routine, uint32_t *turns)
{
	for (size_t i = 0; i < routine->ops.count; i++)
		turns[i] = NO_OP;
	for (uint32_t i = (uint32_t)routine->ops.count; i--;) {
		const struct op *op = &routine->ops.at[i];

		if (is_wanted(routine, op) || (turns[i] != NO_OP && op->timing != LATE))
			turns[i] = i;
		for (size_t j = 0; j < op->arg_count; j++) {
			uint32_t writer = op_accesses(routine, op)[j].writer;

			if (writer != NO_OP && turns[i] < turns[writer])
				turns[writer] = turns[i];
		}
	}
	for (size_t i = 0; i < routine->ops.count; i++) {
		const struct op *op = &routine->ops.at[i];

		if (turns[i] != NO_OP && op->timing == EARLY &&
		    op_accesses(routine, op)->writer != NO_OP)
			turns[i] = turns[op_accesses(routine, op)->writer];
	}
}

/* A stable counting sort, so those of one turn still come after what they use. */
static void sort_by_turn(struct routine *routine, const uint32_t *turns, uint32_t *starts)
{
	size_t count = routine->ops.count;

	for (size_t i = 0; i < count; i++) {
		if (turns[i] != NO_OP)
			starts[turns[i] + 1]++;
	}
	for (size_t i = 0; i < count; i++)
		starts[i + 1] += starts[i];
	routine->order.count = starts[count];
	for (uint32_t i = 0; i < count; i++) {
		if (turns[i] != NO_OP)
			routine->order.at[starts[turns[i]]++] = i;
	}
}

static bool gives_to_host(const struct routine *routine, const struct op *op)
{
	return op->kind == OP_HOST ||
	       (op->kind == OP_COPY && op_cell(routine, op, 1)->memory == IN_HOST_WORKSPACE);
}

/* What a host computation makes goes to the device only if the device has a use for it. */
static void leave_on_host(struct routine *routine, bool *for_device)
{
	for (size_t i = routine->order.count; i--;) {
		const struct op *op = &routine->ops.at[routine->order.at[i]];
		const struct access *accesses = op_accesses(routine, op);

		for (size_t j = 0; j < op->arg_count; j++)
			for_device[accesses[j].cell] |= !gives_to_host(routine, op);
		for (size_t j = op->arg_count; op->kind == OP_HOST && j < op->access_count; j++) {
			struct cell *cell = op_cell(routine, op, j);

			if (cell->memory == IN_WORKSPACE && !for_device[accesses[j].cell])
				cell->memory = IN_HOST_WORKSPACE;
		}
	}
}

accel_status routine_schedule(struct routine *routine)
{
	size_t count = routine->ops.count;
	uint32_t *turns = calloc(2 * count + 1, sizeof(*turns));
	bool *for_device = calloc(routine->cells.count + 1, sizeof(*for_device));
	bool ready = turns && for_device && array_reserve(&routine->order, count);

	if (ready) {
		find_turns(routine, turns);
		sort_by_turn(routine, turns, turns + count);
		leave_on_host(routine, for_device);
	}
	free(turns);
	free(for_device);
	return ready ? ACCEL_OK : fail_no_memory();
}

void routine_free(struct routine *routine)
{
	free(routine->cells.at);
	free(routine->ops.at);
	free(routine->accesses.at);
	free(routine->order.at);
}
