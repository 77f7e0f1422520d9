/* SPDX-License-Identifier: MIT */
/* The parts of the HLO parser. docs/hlo.md says what it accepts. */
#ifndef PROGRAM_HLO_PARSE_H
#define PROGRAM_HLO_PARSE_H

#include "core/array.h"
#include "program/hlo_lex.h"

/* A callee's name. It may be defined later, so all are looked up at the end. */
struct reference {
	struct span name;
	struct hlo_computation **slot;
};

struct hlo_parser {
	struct lexer lex;
	accel_hlo *hlo;
	const char *entry_layout; /* where the value of entry_computation_layout starts */
	struct hlo_names computation_names;
	struct hlo_names instr_names; /* of the computation being read */
	struct hlo_names shapes;
	struct hlo_names words;
	ARRAY_OF(struct hlo_computation *) computations;
	ARRAY_OF(struct reference) references;
	ARRAY_OF(void *) stack; /* the items of lists that are still being read */
};

/* hlo_source.c */

/* The caller's bytes as UTF-8 with plain newlines and a NUL at the end. The caller frees it. */
accel_status hlo_decode(const void *bytes, size_t size, char **text);

/* Fails unless the text starts as HLO does. */
accel_status hlo_check_format(const char *text);

/* hlo_parse.c */

/* The module's one copy of a word that recurs, such as an opcode. NULL without memory. */
const char *hlo_word(struct hlo_parser *p, struct span word);

accel_status hlo_push(struct hlo_parser *p, const void *item);

/* Moves what was pushed since the stack had `base` items into the module. NULL without memory. */
void *hlo_pop(struct hlo_parser *p, size_t base, size_t *count);

/* hlo_parse_shape.c */

accel_status hlo_parse_shape(struct hlo_parser *p, const struct hlo_shape **shape);
bool hlo_shape_is_next(struct hlo_parser *p);

/* Reads "-> shape". */
accel_status hlo_parse_result(struct hlo_parser *p, const struct hlo_shape **result);

/* hlo_parse_header.c */

accel_status hlo_parse_header(struct hlo_parser *p);

/* Holds the entry computation to entry_computation_layout. */
accel_status hlo_check_entry(struct hlo_parser *p);

/* hlo_parse_instr.c */

accel_status hlo_parse_instr(struct hlo_parser *p, struct hlo_instr *instr);

/* Reads any number of ", name=value". instr is their owner, or NULL. */
accel_status hlo_parse_attrs(struct hlo_parser *p, struct hlo_instr *instr,
			     struct hlo_attrs *attrs);

#endif
