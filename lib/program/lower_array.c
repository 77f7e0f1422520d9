/* SPDX-License-Identifier: MIT */
/* Arithmetic, and the instructions that rearrange an array. */
#include "program/lower.h"
#include "thunk/shape.h"

#include <stdio.h>
#include <string.h>

accel_status check_arrays(const struct instr_site *site)
{
	for (size_t i = 0; i < site->instr->operand_count; i++) {
		const struct form *form = site->operands[i]->form;

		if (!form || form->shape.dtype == ACCEL_TOKEN)
			return refuse(site, "%s needs an array, but operand %zu is %s",
				      site->instr->opcode_name, i,
				      HLO_SHAPE_TEXT(site->instr->operands[i]->shape));
	}
	return ACCEL_OK;
}

static const char *arithmetic_target(enum hlo_opcode opcode)
{
	static const char *const targets[] = {
		[HLO_ADD] = "add",	 [HLO_SUBTRACT] = "subtract", [HLO_MULTIPLY] = "multiply",
		[HLO_DIVIDE] = "divide", [HLO_MAXIMUM] = "maximum",
	};

	return targets[opcode];
}

/* Any order of the elements will do if both have it. Padding would not stay zero. */
static const struct form *common_form(const struct form *a, const struct form *b)
{
	return form_lies_like(a, b) && a->size == a->plain->size ? a : a->plain;
}

accel_status lower_arithmetic(const struct instr_site *site, struct value **value)
{
	const struct form *form;
	struct value *a = site->operands[0];
	struct value *b = site->operands[1];
	accel_status status = check_arrays(site);

	if (status)
		return status;
	if (a->form->plain != b->form->plain)
		return refuse(site, "its operands must have one shape, not %s and %s",
			      SHAPE_TEXT(&a->form->shape), SHAPE_TEXT(&b->form->shape));
	form = common_form(a->form, b->form);
	status = value_conform(site, a, form, &a)
			 ?: value_conform(site, b, form, &b)
			 ?: value_new(site, (struct cell){ 0 }, form, value);
	if (status)
		return status;
	return add_kernel_call(
		site, &(struct kernel_call){
			      .target = arithmetic_target(site->instr->opcode),
			      .op = { .in_place = true, .arg_count = 2, .access_count = 3 },
			      .cells = (uint32_t[]){ a->cell, b->cell, (*value)->cell },
			      .forms = (const struct form *[]){ form, form, form },
		      });
}

/* The one instruction that shows how its operand is stored. */
accel_status lower_bitcast(const struct instr_site *site, struct value **value)
{
	const struct form *from;
	const struct form *to;
	struct value *stored;
	accel_status status = check_arrays(site)
				      ?: form_of(site, site->instr->operands[0]->shape, &from)
				      ?: form_of(site, site->instr->shape, &to);

	if (status)
		return status;
	if (from->size != to->size)
		return refuse(site,
			      "a bitcast keeps the size, but %s has %llu bytes and %s has %llu",
			      HLO_SHAPE_TEXT(site->instr->operands[0]->shape),
			      (unsigned long long)from->size, HLO_SHAPE_TEXT(site->instr->shape),
			      (unsigned long long)to->size);
	return value_conform(site, site->operands[0], from, &stored)
		       ?: value_view(site, stored->cell, to, value);
}

/* Gives the operand in row-major order, and the result's form, which is so too. */
static accel_status prepare_plain(const struct instr_site *site, struct value **from,
				  const struct form **to)
{
	struct value *operand = site->operands[0];
	accel_status status = check_arrays(site) ?: form_of(site, site->instr->shape, to);

	if (status)
		return status;
	*to = (*to)->plain;
	if ((*to)->shape.dtype != operand->form->shape.dtype)
		return refuse(site, "%s keeps the element type, but it turns %s into %s",
			      site->instr->opcode_name, SHAPE_TEXT(&operand->form->shape),
			      SHAPE_TEXT(&(*to)->shape));
	return value_conform(site, operand, operand->form->plain, from);
}

accel_status lower_reshape(const struct instr_site *site, struct value **value)
{
	const struct form *to;
	struct value *from;
	accel_status status = prepare_plain(site, &from, &to);

	if (status)
		return status;
	if (from->form->count != to->count)
		return refuse(site, "%s and %s have different numbers of elements",
			      SHAPE_TEXT(&from->form->shape), SHAPE_TEXT(&to->shape));
	return value_view(site, from->cell, to, value);
}

accel_status read_dimensions(const struct instr_site *site, const char *name, uint32_t rank,
			     struct dimensions *list)
{
	accel_status status =
		hlo_attr_ints(site->instr, name, list->at, ACCEL_MAX_RANK, &list->count);

	list->set = 0;
	for (size_t i = 0; !status && i < list->count; i++) {
		if (list->at[i] < 0 || list->at[i] >= rank || list->set >> list->at[i] & 1)
			return refuse(site, "%s must list different dimensions below %u", name,
				      rank);
		list->set |= UINT64_C(1) << list->at[i];
	}
	return status;
}

/* Reads a dimension below `rank` for each of the operand's. */
static accel_status read_mapping(const struct instr_site *site, uint32_t rank,
				 struct dimensions *list)
{
	const accel_shape *shape = &site->operands[0]->form->shape;
	accel_status status = read_dimensions(site, "dimensions", rank, list);

	if (!status && list->count != shape->rank)
		return refuse(site, "dimensions has %zu entries, but its operand is %s",
			      list->count, SHAPE_TEXT(shape));
	return status;
}

static accel_status add_broadcast(const struct instr_site *site, const struct value *from,
				  const struct dimensions *places, const struct value *to)
{
	char text[DIMENSIONS_TEXT_SIZE];
	char config[DIMENSIONS_TEXT_SIZE + 2];

	snprintf(config, sizeof(config), "{%s}", dimensions_attr(text, places->at, places->count));
	return add_kernel_call(site,
			       &(struct kernel_call){
				       .target = "broadcast",
				       .config = config,
				       .config_size = strlen(config),
				       .op = { .timing = LATE, .arg_count = 1, .access_count = 2 },
				       .cells = (uint32_t[]){ from->cell, to->cell },
				       .forms = (const struct form *[]){ from->form, to->form },
			       });
}

accel_status lower_broadcast(const struct instr_site *site, struct value **value)
{
	struct dimensions places;
	const struct form *to;
	struct value *from;
	bool in_order = true;
	accel_status status =
		prepare_plain(site, &from, &to) ?: read_mapping(site, to->shape.rank, &places);

	if (status)
		return status;
	for (size_t i = 0; i < places.count; i++) {
		if (from->form->shape.dims[i] != to->shape.dims[places.at[i]])
			return refuse(site, "dimension %zu of %s differs from dimension %d of %s",
				      i, SHAPE_TEXT(&from->form->shape), (int)places.at[i],
				      SHAPE_TEXT(&to->shape));
		in_order &= !i || places.at[i - 1] < places.at[i];
	}
	if (in_order && from->form->count == to->count)
		return value_view(site, from->cell, to, value);
	return value_new(site, (struct cell){ 0 }, to, value)
		       ?: add_broadcast(site, from, &places, *value);
}

/* No element moves: the layout is renumbered with the dimensions. */
accel_status value_transpose(const struct instr_site *site, struct value *from,
			     const int64_t *order, struct value **value)
{
	accel_shape shape = from->form->shape;
	accel_layout layout = from->form->layout;
	uint8_t new_number[ACCEL_MAX_RANK] = { 0 };
	const struct form *form;
	accel_status status;

	for (uint32_t i = 0; i < shape.rank; i++) {
		shape.dims[i] = from->form->shape.dims[order[i]];
		new_number[order[i]] = (uint8_t)i;
	}
	for (uint32_t i = 0; i < shape.rank; i++)
		layout.minor_to_major[i] = new_number[layout.minor_to_major[i]];
	status = form_make(site, &shape, &layout, &form);
	*value = from;
	return status || form == from->form ? status : value_view(site, from->cell, form, value);
}

accel_status lower_transpose(const struct instr_site *site, struct value **value)
{
	struct dimensions order;

	return check_arrays(site)
		       ?: read_mapping(site, site->operands[0]->form->shape.rank, &order)
		       ?: value_transpose(site, site->operands[0], order.at, value);
}
