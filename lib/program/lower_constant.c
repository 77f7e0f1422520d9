/* SPDX-License-Identifier: MIT */
/* Constants. Each is stored once, in row-major order, however often it is inlined. */
#include "program/lower.h"

#include <search.h>
#include <string.h>

#define CONSTANT_ALIGNMENT 64

struct literal {
	const struct hlo_instr *instr;
	uint64_t offset; /* of its first array */
};

struct cursor {
	uint64_t offset;  /* in the constants */
	const char *data; /* what is left to store; NULL if it is stored already */
};

static int compare_literals(const void *a, const void *b)
{
	uintptr_t x = (uintptr_t)((const struct literal *)a)->instr;
	uintptr_t y = (uintptr_t)((const struct literal *)b)->instr;

	return (x > y) - (x < y);
}

static accel_status place_array(const struct instr_site *site, const struct form *form,
				struct cursor *at, struct value **value)
{
	struct loader *loader = site->loader;
	struct cell cell = { .memory = IN_CONSTANTS, .offset = at->offset };
	uint64_t room = (form->size + CONSTANT_ALIGNMENT - 1) & -(uint64_t)CONSTANT_ALIGNMENT;

	at->offset += room;
	if (at->data && room) {
		if (!array_reserve(&loader->constants, room))
			return fail_no_memory();
		memset(mempcpy(loader->constants.at + cell.offset, at->data, form->size), 0,
		       room - form->size);
		loader->constants.count += room;
		at->data += form->size;
	}
	return value_new(site, cell, form, value);
}

static accel_status place(const struct instr_site *site, const struct hlo_shape *shape,
			  struct cursor *at, struct value **value)
{
	const struct form *form;
	accel_status status;

	if (!shape->is_tuple)
		return form_of(site, shape, &form) ?: place_array(site, form->plain, at, value);
	status = value_tuple(site, shape->count, value);
	for (size_t i = 0; !status && i < shape->count; i++)
		status = place(site, shape->elements[i], at, &(*value)->elements[i]);
	return status;
}

accel_status lower_constant(const struct instr_site *site, struct value **value)
{
	struct loader *loader = site->loader;
	struct literal key = { site->instr, loader->constants.count };
	const struct literal *const *found = tfind(&key, &loader->literals, compare_literals);
	struct literal *kept;
	accel_status status;
	uint64_t size;
	void *data;

	if (found)
		return place(site, site->instr->shape, &(struct cursor){ (*found)->offset }, value);
	kept = hlo_pool_alloc(loader->pool, 1, sizeof(*kept));
	if (!kept || !tsearch(memcpy(kept, &key, sizeof(key)), &loader->literals, compare_literals))
		return fail_no_memory();
	status = hlo_literal(site->instr, &data, &size);
	if (status)
		return status;
	status = place(site, site->instr->shape, &(struct cursor){ key.offset, data }, value);
	free(data);
	return status;
}
