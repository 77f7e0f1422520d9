/* SPDX-License-Identifier: MIT */
/*
 * A program. program.c has its life, the lower*.c files turn its HLO into routines, record.c turns
 * those into a graph and its host calls, program_run.c submits it and host_call.c runs those.
 */
#ifndef PROGRAM_PROGRAM_H
#define PROGRAM_PROGRAM_H

#include "program/routine.h"
#include "thunk/graph.h"

#include <accel/program.h>

/* An array's shape and layout. A program has one of each, so equal ones have one address. */
struct form {
	accel_shape shape;
	accel_layout layout;
	uint64_t size;
	uint64_t count;		  /* of elements, without padding */
	bool is_plain;		  /* they lie in row-major order, whatever the layout says */
	const struct form *plain; /* the same shape in row-major order */
};

/* Nothing changes once it is loaded, but for `idle`. */
struct accel_program {
	struct object object;
	struct usage usage;
	struct hlo_pool *pool; /* holds the forms and the host calls */
	accel_program_info info;
	const struct form *operands[ACCEL_MAX_PROGRAM_OPERANDS];

	/* Its parameters are the operands, and then each workspace that is not empty. */
	accel_graph *graph;
	accel_buffer *constants;

	struct host_port *port;
	uint64_t bench_size; /* the most memory that one host call needs */
	pthread_mutex_t lock;
	struct bench *idle; /* under the lock */
};

static inline size_t program_operand_count(const accel_program *program)
{
	return program->info.parameter_count + program->info.result_count;
}

struct place {
	uint64_t offset;
	uint32_t memory; /* IN_WORKSPACE and so on */
};

struct host_op {
	const struct fw_thunk *thunk; /* NULL for a copy */
	uint64_t size;		      /* of that */
	const char *label;
	const struct place *places;
	size_t place_count;
};

/* A host computation. It sees its operands in row-major order, whatever their forms outside. */
struct host_call {
	accel_program *program;
	const struct host_op *ops;
	size_t op_count;
	uint64_t workspace;
	uint32_t arg_count;
	uint32_t operand_count;
	const struct form *forms[];
};

/* The memory that it needs: the workspace, and room to stage each operand. May be UINT64_MAX. */
uint64_t host_call_size(const struct host_call *call);

/* A graph_pooled_fn for a struct host_call. */
accel_status host_call_run(void *context, const accel_slice *slices, accel_fence launch,
			   char *message);

/* Frees the memory that the program's host calls have kept. */
void host_calls_release(accel_program *program);

#endif
