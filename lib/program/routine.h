/* SPDX-License-Identifier: MIT */
/*
 * A routine: a list of operations on cells of memory, with no calls, tuples or layouts left in it.
 * A program's entry becomes one, and so does each of its host computations.
 */
#ifndef PROGRAM_ROUTINE_H
#define PROGRAM_ROUTINE_H

#include "core/array.h"

#include <accel/base.h>

#define NO_OP UINT32_MAX

/* Where a cell is. The two workspaces come first. A host computation uses only the first. */
enum {
	IN_WORKSPACE,
	IN_HOST_WORKSPACE,
	IN_CONSTANTS,
	IN_OPERAND, /* plus the number of a parameter or a result */
};

#define WORKSPACES IN_CONSTANTS

struct cell {
	uint64_t size;
	uint64_t offset; /* in a workspace, routine_plan() sets it */
	uint32_t memory;
	uint32_t writer; /* the latest so far */
	bool parked;	 /* a parameter that is said to be in the host's memory */
};

struct access {
	uint32_t cell;
	uint32_t writer; /* of what an argument holds */
};

enum op_kind {
	OP_KERNEL,
	OP_COPY,
	OP_HOST, /* a host computation */
};

enum op_timing {
	IN_TURN,
	EARLY, /* straight after its argument is made, so that this can be freed */
	LATE,  /* just before its result is first used, which takes no memory until then */
};

struct op {
	uint8_t kind;
	uint8_t timing;
	bool has_effect; /* it runs although nothing uses it, and after earlier ones that have */
	bool in_place;	 /* its one result may lie exactly on an argument */
	uint16_t arg_count;
	uint16_t access_count; /* the arguments, then the results */
	size_t first_access;
	const struct hlo_instr *origin;
	void *target; /* a thunk of the side that runs it, or a struct host_call */
};

struct routine {
	bool on_host;
	ARRAY_OF(struct cell) cells;
	ARRAY_OF(struct op) ops;
	ARRAY_OF(struct access) accesses;

	ARRAY_OF(uint32_t) order;	/* from routine_schedule() */
	uint64_t workspace[WORKSPACES]; /* from routine_plan() */
};

static inline const struct access *op_accesses(const struct routine *routine, const struct op *op)
{
	return &routine->accesses.at[op->first_access];
}

static inline struct cell *op_cell(const struct routine *routine, const struct op *op, size_t i)
{
	return &routine->cells.at[op_accesses(routine, op)[i].cell];
}

/* After planning: a copy whose result took the place of its argument, and so need not run. */
static inline bool op_is_idle(const struct routine *routine, const struct op *op)
{
	return op->kind == OP_COPY &&
	       op_cell(routine, op, 0)->memory == op_cell(routine, op, 1)->memory &&
	       op_cell(routine, op, 0)->offset == op_cell(routine, op, 1)->offset;
}

/* routine.c */

accel_status routine_add_cell(struct routine *routine, struct cell cell, uint32_t *index);

/* cells has op.access_count indices. */
accel_status routine_add_op(struct routine *routine, struct op op, const uint32_t *cells);

/* Orders the operations that a result or an effect needs, and leaves out the others. */
accel_status routine_schedule(struct routine *routine);

void routine_free(struct routine *routine);

/* plan.c */

/*
 * Places the cells of the workspaces, sharing memory between those that are not live together.
 * While the first workspace is within `spare` bytes, sharing makes no host computation wait for
 * other work, nor other work for it.
 */
accel_status routine_plan(struct routine *routine, uint64_t spare);

#endif
