/* SPDX-License-Identifier: MIT */
/*
 * Lowering: turning HLO into routines. Calls are inlined, and each instruction gives a value.
 *
 * A value is a cell and the form in which that really holds it, so a transpose, a copy or a
 * reshape mostly costs nothing. Only a kernel, a bitcast or a result makes it take a certain form.
 */
#ifndef PROGRAM_LOWER_H
#define PROGRAM_LOWER_H

#include "program/hlo_edit.h"
#include "program/program.h"

/* XLA's S(n) for the host's memory. */
#define HOST_MEMORY_SPACE 5

/* What a load needs and the program does not keep. The trees are those of tsearch(). */
struct loader {
	accel_program *program;
	accel_device *device;
	const accel_program_desc *desc;
	struct hlo_pool *pool;
	void *forms;
	void *targets;
	void *literals;
	ARRAY_OF(char) constants;
	ARRAY_OF(accel_thunk *) thunks;
};

struct value {
	const struct form *form; /* NULL for a tuple */
	uint32_t cell;
	struct value *plain; /* a row-major copy, once one has been made */
	size_t count;
	struct value *elements[];
};

/* An instruction, at one of the places where it is inlined. */
struct instr_site {
	struct loader *loader;
	struct routine *routine;
	const struct hlo_instr *instr;
	struct value *const *operands;
};

/* The arrays of a call, in order, each with the form that the text declares for it. */
struct leaves {
	size_t count;
	struct value *values[ACCEL_MAX_OPERANDS];
	const struct form *forms[ACCEL_MAX_OPERANDS];
};

typedef accel_status lower_fn(const struct instr_site *site, struct value **value);

#define refuse(site, ...) hlo_fail((site)->instr, ACCEL_INVALID_ARGUMENT, __VA_ARGS__)
#define unsupported(site, ...) hlo_fail((site)->instr, ACCEL_UNIMPLEMENTED, __VA_ARGS__)

/* Blames the instruction for any failure. */
static inline accel_status blamed(const struct instr_site *site, accel_status status)
{
	if (status)
		hlo_blame(site->instr);
	return status;
}

/* form.c. Failures are blamed on the instruction. layout may be NULL. */

accel_status form_make(const struct instr_site *site, const accel_shape *shape,
		       const accel_layout *layout, const struct form **form);
accel_status form_parse(const struct instr_site *site, const char *text, const struct form **form);
accel_status form_of(const struct instr_site *site, const struct hlo_shape *shape,
		     const struct form **form);

/* Whether two forms of one shape put each element in the same place. */
bool form_lies_like(const struct form *a, const struct form *b);

/* value.c */

accel_status value_view(const struct instr_site *site, uint32_t cell, const struct form *form,
			struct value **value);
accel_status value_new(const struct instr_site *site, struct cell cell, const struct form *form,
		       struct value **value);
accel_status value_tuple(const struct instr_site *site, size_t count, struct value **value);

/* A copy of its bytes in a new cell of this memory. */
accel_status value_copy(const struct instr_site *site, const struct value *from, uint32_t memory,
			enum op_timing timing, struct value **value);

/* The same array, lying as this form of its shape says. */
accel_status value_conform(const struct instr_site *site, struct value *from,
			   const struct form *form, struct value **value);

/* Whether it has this shape, layouts aside. */
bool value_fits(const struct value *value, const struct hlo_shape *shape);

/* Appends the arrays of a shape. value may be NULL, and theirs are then left for the caller. */
accel_status leaves_add(const struct instr_site *site, struct leaves *leaves, struct value *value,
			const struct hlo_shape *shape);

/* A value of this shape, from the arrays at *next, which it advances. */
accel_status leaves_take(const struct instr_site *site, struct value *const **next,
			 const struct hlo_shape *shape, struct value **value);

static inline struct cell *value_cell(const struct instr_site *site, const struct value *value)
{
	return &site->routine->cells.at[value->cell];
}

/* target.c */

struct kernel_call {
	const char *target;
	bool is_custom; /* so it may be a module's or a host kernel, and not only a built-in one */
	const char *config;
	size_t config_size;
	uint32_t api_version; /* 0: 1 for a module's function, as in XLA, and 4 for a kernel */
	uint32_t flags;
	struct op op; /* its kind, origin and target are filled in */
	const uint32_t *cells;
	const struct form *const *forms; /* only their shapes count */
};

accel_status add_kernel_call(const struct instr_site *site, const struct kernel_call *call);

/* Holds the text of an attribute with a value for each dimension. */
#define DIMENSIONS_TEXT_SIZE (32 + 22 * ACCEL_MAX_RANK)

/* Writes "dimensions = array<i64: 1, 0>", and returns text. */
const char *dimensions_attr(char text[DIMENSIONS_TEXT_SIZE], const int64_t *values, size_t count);

/* lower.c */

/* Fills in the routine, and the program's operands. */
accel_status lower_entry(struct loader *loader, struct routine *routine);

lower_fn lower_instruction;

/* Inlines the instruction's one callee. */
lower_fn lower_call;

/* Makes sure that these arrays are left in the operands from `first` on, in their forms. */
accel_status lower_results(const struct instr_site *site, const struct leaves *results,
			   size_t first);

/* lower_array.c, lower_constant.c, lower_custom.c and lower_dot.c */

lower_fn lower_arithmetic, lower_bitcast, lower_broadcast, lower_reshape, lower_transpose;
lower_fn lower_constant, lower_custom_call, lower_dot;

struct dimensions {
	size_t count;
	int64_t at[ACCEL_MAX_RANK];
	uint64_t set; /* a bit for each */
};

/* Reads an attribute that lists different dimensions below `rank`. */
accel_status read_dimensions(const struct instr_site *site, const char *name, uint32_t rank,
			     struct dimensions *list);

/* Fails if an operand is a tuple or a token. */
accel_status check_arrays(const struct instr_site *site);

/* Dimension i of the value is dimension order[i] of `from`. */
accel_status value_transpose(const struct instr_site *site, struct value *from,
			     const int64_t *order, struct value **value);

/* lower_host.c */

/* Whether the instruction, met outside a host computation, starts one. */
bool starts_host_computation(const struct hlo_instr *instr);

/* Whether it is a custom call that computes nothing, and at most moves its operand. */
bool is_annotation(const struct hlo_instr *instr);

lower_fn lower_annotation, lower_copy, lower_on_host;

/* record.c. Both schedule and plan the routine first. */

accel_status record_graph(struct loader *loader, struct routine *routine);
accel_status record_host_call(struct loader *loader, struct routine *routine,
			      struct host_call *call);

#endif
