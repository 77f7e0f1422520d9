/* SPDX-License-Identifier: MIT */
#include "program/lower.h"
#include "thunk/shape.h"

#include <stdio.h>
#include <string.h>

accel_status value_tuple(const struct instr_site *site, size_t count, struct value **value)
{
	*value = hlo_pool_alloc(site->loader->pool, 1,
				sizeof(**value) + count * sizeof(struct value *));
	if (!*value)
		return fail_no_memory();
	(*value)->count = count;
	return ACCEL_OK;
}

accel_status value_view(const struct instr_site *site, uint32_t cell, const struct form *form,
			struct value **value)
{
	accel_status status = value_tuple(site, 0, value);

	if (status)
		return status;
	(*value)->form = form;
	(*value)->cell = cell;
	return ACCEL_OK;
}

accel_status value_new(const struct instr_site *site, struct cell cell, const struct form *form,
		       struct value **value)
{
	uint32_t index;

	cell.size = form->size;
	return routine_add_cell(site->routine, cell, &index)
		       ?: value_view(site, index, form, value);
}

accel_status value_copy(const struct instr_site *site, const struct value *from, uint32_t memory,
			enum op_timing timing, struct value **value)
{
	struct op op = { OP_COPY, timing, .in_place = true, 1, 2, .origin = site->instr };

	return value_new(site, (struct cell){ .memory = memory }, from->form, value)
		       ?: routine_add_op(site->routine, op,
					 (uint32_t[]){ from->cell, (*value)->cell });
}

/* The kernel takes both sides as they are stored, padding and all. */
static accel_status stored_form(const struct instr_site *site, const struct form *form,
				const struct form **stored)
{
	uint32_t width = accel_dtype_size(form->shape.dtype) ?: 1;
	accel_shape shape = { form->shape.dtype, 1, { (int64_t)(form->size / width) } };

	return form_make(site, &shape, NULL, stored);
}

static accel_status relayout(const struct instr_site *site, const struct value *from,
			     const struct form *form, struct value **value)
{
	char config[DIMENSIONS_TEXT_SIZE + 2 * ACCEL_LAYOUT_TEXT_SIZE + 32];
	char dimensions[DIMENSIONS_TEXT_SIZE];
	char texts[2][ACCEL_LAYOUT_TEXT_SIZE];
	const struct form *forms[2];
	uint32_t rank = form->shape.rank;
	accel_status status = stored_form(site, from->form, &forms[0])
				      ?: stored_form(site, form, &forms[1])
				      ?: value_new(site, (struct cell){ 0 }, form, value);

	if (status)
		return status;
	snprintf(config, sizeof(config), "{%s, from = \"%s\", to = \"%s\"}",
		 dimensions_attr(dimensions, form->shape.dims, rank),
		 layout_braces(&from->form->layout, rank, texts[0]),
		 layout_braces(&form->layout, rank, texts[1]));
	return add_kernel_call(site, &(struct kernel_call){
					     .target = "relayout",
					     .config = config,
					     .config_size = strlen(config),
					     .op = { .arg_count = 1, .access_count = 2 },
					     .cells = (uint32_t[]){ from->cell, (*value)->cell },
					     .forms = forms,
				     });
}

accel_status value_conform(const struct instr_site *site, struct value *from,
			   const struct form *form, struct value **value)
{
	accel_status status = ACCEL_OK;

	*value = from;
	if (form_lies_like(from->form, form))
		return ACCEL_OK;
	if (!form->is_plain)
		return relayout(site, from, form, value);
	if (!from->plain)
		status = relayout(site, from, form, &from->plain);
	*value = from->plain;
	return status;
}

bool value_fits(const struct value *value, const struct hlo_shape *shape)
{
	const accel_shape *own = value->form ? &value->form->shape : NULL;

	if (own)
		return !shape->is_tuple && !shape->dynamic && own->dtype == shape->dtype &&
		       own->rank == shape->rank &&
		       (!own->rank || !memcmp(own->dims, shape->dims, own->rank * sizeof(int64_t)));
	if (!shape->is_tuple || shape->count != value->count)
		return false;
	for (size_t i = 0; i < value->count; i++) {
		if (!value_fits(value->elements[i], shape->elements[i]))
			return false;
	}
	return true;
}

accel_status leaves_add(const struct instr_site *site, struct leaves *leaves, struct value *value,
			const struct hlo_shape *shape)
{
	accel_status status = ACCEL_OK;

	if (shape->is_tuple) {
		for (size_t i = 0; !status && i < shape->count; i++)
			status = leaves_add(site, leaves, value ? value->elements[i] : NULL,
					    shape->elements[i]);
		return status;
	}
	if (leaves->count == ACCEL_MAX_OPERANDS)
		return hlo_fail(site->instr, ACCEL_RESOURCE_EXHAUSTED,
				"a call has at most %d arrays in its operands and its result",
				ACCEL_MAX_OPERANDS);
	leaves->values[leaves->count] = value;
	return form_of(site, shape, &leaves->forms[leaves->count++]);
}

accel_status leaves_take(const struct instr_site *site, struct value *const **next,
			 const struct hlo_shape *shape, struct value **value)
{
	accel_status status;

	if (!shape->is_tuple) {
		*value = *(*next)++;
		return ACCEL_OK;
	}
	status = value_tuple(site, shape->count, value);
	for (size_t i = 0; !status && i < shape->count; i++)
		status = leaves_take(site, next, shape->elements[i], &(*value)->elements[i]);
	return status;
}
