/* SPDX-License-Identifier: MIT */
/* What the parser and the passes build modules with. NULL or false means that memory ran out. */
#ifndef PROGRAM_HLO_EDIT_H
#define PROGRAM_HLO_EDIT_H

#include "program/hlo.h"
#include "thunk/excerpt.h"

#include <string.h>

/* A name, fit for a message. */
#define HLO_NAME(object) EXCERPT((object)->name, strlen((object)->name))

/* hlo_pool.c. A module's memory, which is freed all at once. */

/* The new pool keeps parent alive, so what is in it may point there. parent may be NULL. */
struct hlo_pool *hlo_pool_create(struct hlo_pool *parent);
void hlo_pool_release(struct hlo_pool *pool);

/* Zeroed. */
void *hlo_pool_alloc(struct hlo_pool *pool, size_t count, size_t size);
void *hlo_alloc(accel_hlo *hlo, size_t count, size_t size);
void *hlo_dup(accel_hlo *hlo, const void *items, size_t count, size_t size);
char *hlo_text(accel_hlo *hlo, const char *text, size_t size);
__attribute__((format(printf, 2, 3))) char *hlo_format(accel_hlo *hlo, const char *format, ...);

#define HLO_NEW(hlo, type, count) ((type *)hlo_alloc(hlo, count, sizeof(type)))
#define HLO_DUP(hlo, items, count) hlo_dup(hlo, items, count, sizeof(__typeof__(*(items))))

/* hlo_names.c. A hash table that does not own its names. All zeros is an empty one. */

struct hlo_names {
	struct hlo_name *slots;
	size_t capacity;
	size_t count;
	size_t serial;
};

void *hlo_names_find(const struct hlo_names *names, const char *name, size_t size);

/* The name must not be there yet. */
bool hlo_names_add(struct hlo_names *names, const char *name, void *value);

/* Adds, and returns, a name that starts like stem and was not there. */
const char *hlo_names_invent(struct hlo_names *names, accel_hlo *hlo, const char *stem);
void hlo_names_clear(struct hlo_names *names);

/* hlo.c */

/* Shares the name and the callees. */
struct hlo_computation *hlo_clone(accel_hlo *hlo, const struct hlo_computation *computation);

/* Numbers the computations, puts callees first and finds each depth. Fails on a cycle. */
accel_status hlo_sort(accel_hlo *hlo);

/* hlo_attr.c */

const char *hlo_attrs_find(struct hlo_attrs attrs, const char *name);

/* Replaces the attribute of that name, or appends it, in an array of its own. */
bool hlo_attrs_set(accel_hlo *hlo, struct hlo_attrs *attrs, struct hlo_attr attr);

/* Leaves the attributes whose names are, or are not, in a list that ends with NULL. */
bool hlo_attrs_keep(accel_hlo *hlo, struct hlo_attrs *attrs, const char *const *names);
bool hlo_attrs_drop(accel_hlo *hlo, struct hlo_attrs *attrs, const char *const *names);

/* The contents of a value that is quoted, or else the value. out needs strlen(value) + 1 bytes. */
size_t hlo_unquote(const char *value, char *out);

/* hlo_async.c */

/* Moves a computation to the thread that a quoted string names. */
bool hlo_set_thread(accel_hlo *hlo, struct hlo_computation *computation, const char *quoted);

/* A computation that applies a copy of instr to parameters whose shapes are a tuple's elements. */
struct hlo_computation *hlo_wrap(accel_hlo *hlo, const struct hlo_instr *instr,
				 const struct hlo_shape *operands);

/* Gives the async opcodes their enum, and a start such as "call-start" its wrapper. */
accel_status hlo_resolve_async(accel_hlo *hlo, struct hlo_instr *instr);

/* hlo_parse_instr.c */

enum hlo_opcode hlo_find_opcode(const char *name);

#endif
