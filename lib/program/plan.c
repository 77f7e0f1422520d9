/* SPDX-License-Identifier: MIT */
/*
 * Reusing memory by liveness. A cell takes a range at its first use and gives it back after its
 * last. The graph makes a range's next user wait for the earlier ones, which would put a host
 * computation and an independent branch in single file; the ties keep those on different ranges.
 */
#include "program/routine.h"
#include "program/space.h"
#include "transport/error.h"

#include <string.h>

/*
 * Cells this much smaller than the largest lie after the others, where they cut up no large range.
 */
#define SMALL_RATIO 32

struct life {
	uint32_t last; /* the operation that uses the cell last */
	struct range *range;
};

struct planner {
	struct routine *routine;
	struct ties *ties;  /* of each operation */
	struct life *lives; /* of each cell */
	struct range *records;
	uint64_t small;			    /* the size up to which a cell is */
	struct space spaces[WORKSPACES][2]; /* for the others, and for those */
};

static struct space *space_of(struct planner *p, const struct cell *cell)
{
	return &p->spaces[cell->memory][cell->size <= p->small];
}

static void tie_forwards(struct planner *p)
{
	const struct routine *routine = p->routine;
	uint64_t effects = 0;
	uint32_t hosts = 0;

	for (size_t i = 0; i < routine->order.count; i++) {
		const struct op *op = &routine->ops.at[routine->order.at[i]];
		const struct access *accesses = op_accesses(routine, op);
		struct ties *ties = &p->ties[routine->order.at[i]];

		ties->before = op->kind == OP_HOST ? UINT64_C(1) << hosts++ % 64 : 0;
		ties->after = ties->before | (op->has_effect ? effects : 0);
		for (size_t j = 0; j < op->arg_count; j++) {
			if (accesses[j].writer != NO_OP)
				ties->after |= p->ties[accesses[j].writer].after;
		}
		effects = op->has_effect ? ties->after : effects;
	}
}

static void tie_backwards(struct planner *p)
{
	const struct routine *routine = p->routine;
	uint64_t effects = 0;

	for (size_t i = routine->order.count; i--;) {
		const struct op *op = &routine->ops.at[routine->order.at[i]];
		const struct access *accesses = op_accesses(routine, op);
		struct ties *ties = &p->ties[routine->order.at[i]];

		if (op->has_effect)
			effects = ties->before |= effects;
		for (size_t j = 0; j < op->arg_count; j++) {
			if (accesses[j].writer != NO_OP)
				p->ties[accesses[j].writer].before |= ties->before;
		}
	}
}

static void survey_cells(struct planner *p)
{
	const struct routine *routine = p->routine;

	for (size_t i = 0; i < routine->order.count; i++) {
		const struct op *op = &routine->ops.at[routine->order.at[i]];

		for (size_t j = 0; j < op->access_count; j++) {
			const struct cell *cell = op_cell(routine, op, j);

			p->lives[op_accesses(routine, op)[j].cell].last = routine->order.at[i];
			if (cell->memory < WORKSPACES && cell->size / SMALL_RATIO > p->small)
				p->small = cell->size / SMALL_RATIO;
		}
	}
}

/* Takes the range of an argument that ends here, if the result may lie on it. */
static struct range *inherit(struct planner *p, uint32_t index, const struct cell *result)
{
	const struct op *op = &p->routine->ops.at[index];

	for (size_t i = 0; op->in_place && i < op->arg_count; i++) {
		struct life *life = &p->lives[op_accesses(p->routine, op)[i].cell];
		struct range *range = life->range;

		if (range && life->last == index &&
		    op_cell(p->routine, op, i)->memory == result->memory &&
		    ties_allow(range->ties, p->ties[index])) {
			life->range = NULL;
			return range;
		}
	}
	return NULL;
}

static void place_op(struct planner *p, uint32_t index)
{
	const struct op *op = &p->routine->ops.at[index];
	const struct access *accesses = op_accesses(p->routine, op);

	for (size_t i = 0; i < op->access_count; i++) {
		struct cell *cell = op_cell(p->routine, op, i);
		struct life *life = &p->lives[accesses[i].cell];

		if (cell->memory >= WORKSPACES)
			continue;
		if (!life->range)
			life->range = inherit(p, index, cell)
					      ?: space_take(space_of(p, cell), cell->size,
							    p->ties[index]);
		life->range->ties = ties_join(life->range->ties, p->ties[index]);
		cell->offset = life->range->offset;
	}
	for (size_t i = 0; i < op->access_count; i++) {
		struct life *life = &p->lives[accesses[i].cell];

		if (life->range && life->last == index) {
			space_give(space_of(p, op_cell(p->routine, op, i)), life->range);
			life->range = NULL;
		}
	}
}

static void place_all(struct planner *p)
{
	struct routine *routine = p->routine;

	for (size_t i = 0; i < 2 * (size_t)WORKSPACES; i++)
		space_init(&p->spaces[i / 2][i % 2], p->records + i * routine->cells.count);
	for (size_t i = 0; i < routine->order.count; i++)
		place_op(p, routine->order.at[i]);
	for (size_t i = 0; i < routine->cells.count; i++) {
		struct cell *cell = &routine->cells.at[i];

		if (cell->memory < WORKSPACES && cell->size <= p->small)
			cell->offset += p->spaces[cell->memory][0].size;
	}
	for (size_t i = 0; i < WORKSPACES; i++) {
		if (__builtin_add_overflow(p->spaces[i][0].size, p->spaces[i][1].size,
					   &routine->workspace[i]))
			routine->workspace[i] = UINT64_MAX;
	}
}

accel_status routine_plan(struct routine *routine, uint64_t spare)
{
	struct planner p = {
		.routine = routine,
		.ties = calloc(routine->ops.count + 1, sizeof(struct ties)),
		.lives = calloc(routine->cells.count + 1, sizeof(struct life)),
		.records = reallocarray(NULL, routine->cells.count * 2 * WORKSPACES + 1,
					sizeof(struct range)),
	};
	bool ready = p.ties && p.lives && p.records;

	if (ready) {
		survey_cells(&p);
		tie_forwards(&p);
		tie_backwards(&p);
		place_all(&p);
	}
	if (ready && routine->workspace[IN_WORKSPACE] > spare) {
		memset(p.ties, 0, routine->ops.count * sizeof(struct ties));
		place_all(&p);
	}
	free(p.ties);
	free(p.lives);
	free(p.records);
	if (!ready)
		return fail_no_memory();
	if ((routine->workspace[IN_WORKSPACE] | routine->workspace[IN_HOST_WORKSPACE]) > INT64_MAX)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "the program's intermediate values need 2^63 bytes or more");
	return ACCEL_OK;
}
