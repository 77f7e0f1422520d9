/* SPDX-License-Identifier: MIT */
/*
 * An HLO module in memory. Everything lives until accel_hlo_destroy(), and strings end with a NUL.
 *
 * The parser checks syntax, names, parameter numbers, async starts and call cycles. Whether an
 * instruction's operands, shapes and attributes suit its opcode is for the reader to check.
 */
#ifndef PROGRAM_HLO_H
#define PROGRAM_HLO_H

#include "transport/error.h"

#include <accel/hlo.h>

/* How deep tuples, and the brackets of a value, may nest. Recursion over a shape is safe. */
#define HLO_MAX_NESTING 64

/* The most attributes of one instruction, or of the module. */
#define HLO_MAX_ATTRS 64

#define HLO_MAIN_THREAD "main"
#define HLO_HOST_THREAD "host"

struct hlo_shape {
	bool is_tuple;

	/* A tuple. */
	unsigned nesting; /* 1 for a tuple of arrays */
	size_t count;
	const struct hlo_shape *const *elements;

	/* An array or a token. */
	const char *text;    /* with any layout, without space: "f32[3,5]{1,0:T(2,2)}" */
	const char *type;    /* "f32", "f8e4m3fn" */
	accel_dtype dtype;   /* 0 if libaccel has no such type */
	uint32_t rank;	     /* at most ACCEL_MAX_RANK */
	uint32_t dynamic;    /* bit i: dims[i] is only a bound (<=8), or is -1 for none (?) */
	const int64_t *dims; /* their product may overflow */
};

/* The opcodes that libaccel gives a meaning to. */
enum hlo_opcode {
	HLO_OTHER,
	HLO_ADD,
	HLO_ASYNC_DONE,
	HLO_ASYNC_START,
	HLO_ASYNC_UPDATE,
	HLO_BITCAST,
	HLO_BROADCAST,
	HLO_CALL,
	HLO_CONDITIONAL,
	HLO_CONSTANT,
	HLO_COPY,
	HLO_CUSTOM_CALL,
	HLO_DIVIDE,
	HLO_DOT,
	HLO_GET_TUPLE_ELEMENT,
	HLO_MAXIMUM,
	HLO_MULTIPLY,
	HLO_PARAMETER,
	HLO_RESHAPE,
	HLO_SUBTRACT,
	HLO_TRANSPOSE,
	HLO_TUPLE,
	HLO_WHILE,
};

struct hlo_attr {
	const char *name;
	const char *value;   /* as written, quotes and braces included */
	size_t callee_count; /* how many computations it names; passes update only the callees */
};

struct hlo_attrs {
	const struct hlo_attr *at;
	size_t count;
};

/*
 * Both spellings of an async call have one form. HLO_ASYNC_START has one callee, the wrapper,
 * whose root is the wrapped instruction; for "call-start" and its like, the parser makes the
 * wrapper. The start's shape is a tuple of the operands, the result and any context.
 * The first operand of HLO_ASYNC_UPDATE and HLO_ASYNC_DONE is a start or an update; one that gets
 * its operand some other way, as from a loop's state, is HLO_OTHER.
 */
struct hlo_instr {
	const char *name; /* without % */
	uint32_t line;	  /* an instruction that a pass made has the place of its origin */
	uint32_t column;
	size_t index; /* in its computation's instrs */
	enum hlo_opcode opcode;
	const char *opcode_name; /* as written */
	const struct hlo_shape *shape;

	struct hlo_instr **operands;
	size_t operand_count;
	struct hlo_instr **predecessors; /* control-predecessors, which is not among attrs */
	size_t predecessor_count;
	struct hlo_computation **callees; /* in the order in which attrs name them */
	size_t callee_count;
	struct hlo_attrs attrs;

	size_t parameter;    /* HLO_PARAMETER: its number */
	const char *literal; /* HLO_CONSTANT: what is between the parentheses */
};

struct hlo_computation {
	const char *name;
	uint32_t line;
	uint32_t column;
	size_t index; /* in the module's computations */
	size_t depth; /* of the longest chain of calls from here; 1 for a leaf, and not limited */
	const char *thread;
	struct hlo_attrs attrs; /* those after the closing brace, execution_thread among them */
	bool implied;		/* a wrapper that the text does not spell out */

	/* Operands and predecessors come before their users. This is also the schedule, if any. */
	struct hlo_instr **instrs;
	size_t count;
	struct hlo_instr **parameters; /* by number */
	size_t parameter_count;
	struct hlo_instr *root; /* need not be the last */
};

struct accel_hlo {
	const char *name;
	struct hlo_attrs attrs;
	const char *tables; /* FileNames, StackFrames and so on, as written; or NULL */

	struct hlo_computation **computations; /* callees come before their callers */
	size_t count;
	struct hlo_computation *entry;

	/*
	 * entry_computation_layout, or NULL without one. The first is a tuple of the parameters.
	 * Layouts aside, they are the entry's own shapes.
	 */
	const struct hlo_shape *entry_parameters;
	const struct hlo_shape *entry_result;

	struct hlo_pool *pool;
};

/* hlo.c */

/* A module that passes can rewrite, and that may outlive the original. */
accel_status hlo_copy(const accel_hlo *hlo, accel_hlo **copy);

/* Puts "LINE:COLUMN: NAME: " in front of this thread's error message. */
__attribute__((cold)) void hlo_blame(const struct hlo_instr *instr);

#define hlo_fail(instr, status, ...) \
	(error_set(__VA_ARGS__), hlo_blame(instr), (accel_status)(status))

/* hlo_shape.c */

/* Whether they are the same, layouts aside. */
bool hlo_shape_compatible(const struct hlo_shape *a, const struct hlo_shape *b);

/* For messages: the text, cut short if it is long. Valid to the end of the enclosing block. */
#define HLO_SHAPE_TEXT_SIZE 160
#define HLO_SHAPE_TEXT(shape) hlo_shape_format(shape, (char[HLO_SHAPE_TEXT_SIZE]){ 0 })
const char *hlo_shape_format(const struct hlo_shape *shape, char out[static HLO_SHAPE_TEXT_SIZE]);

/* hlo_attr.c. Failures are blamed on the instruction. */

/* The value as written, or NULL. */
const char *hlo_attr(const struct hlo_instr *instr, const char *name);

/* Whether the attribute is there and, once any quotes and escapes are undone, is this text. */
bool hlo_attr_is(const struct hlo_instr *instr, const char *name, const char *text);

/*
 * A quoted value without its quotes and escapes, or any other value as written; NULL if there is
 * none. The caller frees it. It may hold NULs, and one follows it. size may be NULL.
 */
accel_status hlo_attr_string(const struct hlo_instr *instr, const char *name, char **text,
			     size_t *size);

/* Reads "{1,0}" or "3". An attribute that is not there has no values. More than max is an error. */
accel_status hlo_attr_ints(const struct hlo_instr *instr, const char *name, int64_t *values,
			   size_t max, size_t *count);

/* Whether frontend_attributes gives the key this value. */
bool hlo_frontend_attr_is(const struct hlo_instr *instr, const char *key, const char *text);

/* Whether it is a custom call of this target. */
bool hlo_is_custom_call(const struct hlo_instr *instr, const char *target);

/* Whether it is an async start on the host thread. */
bool hlo_is_host_start(const struct hlo_instr *instr);

/* hlo_literal.c */

/*
 * The elements of a constant in row-major order, whatever its layout; for a tuple, those of its
 * arrays one after another, depth first and unpadded. The caller frees *data. The size is checked
 * against the text before anything is allocated. Failures are blamed on the instruction.
 */
accel_status hlo_literal(const struct hlo_instr *instr, void **data, uint64_t *size);

#endif
