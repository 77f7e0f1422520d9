/* SPDX-License-Identifier: MIT */
/* Host computations, and moves between the device's memory and the host's. */
#include "program/lower.h"

bool is_annotation(const struct hlo_instr *instr)
{
	/* The last three say nothing on one device, where a layout counts only if it is seen. */
	return hlo_is_custom_call(instr, "MoveToHost") ||
	       hlo_is_custom_call(instr, "MoveToDevice") ||
	       hlo_is_custom_call(instr, "annotate_device_placement") ||
	       hlo_is_custom_call(instr, "LayoutConstraint") ||
	       hlo_is_custom_call(instr, "Sharding") ||
	       hlo_is_custom_call(instr, "xla.sdy.FuncResultSharding");
}

bool starts_host_computation(const struct hlo_instr *instr)
{
	switch (instr->opcode) {
	case HLO_ASYNC_START:
		return hlo_is_host_start(instr);
	case HLO_CUSTOM_CALL:
		if (is_annotation(instr))
			return false;
		if (hlo_is_custom_call(instr, "HostExecute"))
			return true;
		break;
	case HLO_ADD:
	case HLO_CALL:
	case HLO_DIVIDE:
	case HLO_DOT:
	case HLO_MAXIMUM:
	case HLO_MULTIPLY:
	case HLO_SUBTRACT:
		break;
	default:
		return false;
	}
	return hlo_frontend_attr_is(instr, "_xla_compute_type", "host");
}

/* A parameter or a constant stays where it is, since moving it away would free nothing. */
static accel_status move(const struct instr_site *site, struct value *from, bool to_host,
			 struct value **value)
{
	const struct cell *cell;
	accel_status status;

	*value = from;
	if (site->routine->on_host)
		return ACCEL_OK;
	if (!from->form) {
		status = value_tuple(site, from->count, value);
		for (size_t i = 0; !status && i < from->count; i++)
			status = move(site, from->elements[i], to_host, &(*value)->elements[i]);
		return status;
	}
	cell = value_cell(site, from);
	if (to_host && cell->memory == IN_WORKSPACE)
		return value_copy(site, from, IN_HOST_WORKSPACE, EARLY, value);
	if (!to_host && (cell->memory == IN_HOST_WORKSPACE || cell->parked))
		return value_copy(site, from, IN_WORKSPACE, LATE, value);
	return ACCEL_OK;
}

static bool is_placed(const struct hlo_instr *instr, const char *memory_kind)
{
	return hlo_frontend_attr_is(instr, "_xla_buffer_placement", memory_kind);
}

accel_status lower_annotation(const struct instr_site *site, struct value **value)
{
	const struct hlo_instr *instr = site->instr;
	bool to_host = is_placed(instr, "pinned_host") || is_placed(instr, "unpinned_host");

	if (instr->operand_count != 1)
		return refuse(site, "it takes 1 operand, not %zu", instr->operand_count);
	if (hlo_is_custom_call(instr, "MoveToHost") || hlo_is_custom_call(instr, "MoveToDevice"))
		return move(site, site->operands[0], hlo_is_custom_call(instr, "MoveToHost"),
			    value);
	*value = site->operands[0];
	if (!hlo_is_custom_call(instr, "annotate_device_placement"))
		return ACCEL_OK;
	if (!to_host && !is_placed(instr, "device"))
		return unsupported(site, "_xla_buffer_placement must be device, pinned_host or "
					 "unpinned_host");
	return move(site, site->operands[0], to_host, value);
}

static bool is_parked(const struct form *form)
{
	return form->layout.memory_space == HOST_MEMORY_SPACE;
}

/* Values never change, so a copy has work to do only between memory spaces. */
accel_status lower_copy(const struct instr_site *site, struct value **value)
{
	const struct form *from;
	const struct form *to;
	accel_status status;

	*value = site->operands[0];
	if (!(*value)->form)
		return ACCEL_OK;
	status = form_of(site, site->instr->operands[0]->shape, &from)
			 ?: form_of(site, site->instr->shape, &to);
	if (status || is_parked(from) == is_parked(to))
		return status;
	return move(site, site->operands[0], is_parked(to), value);
}

/* One instruction, seen from the routine that runs it on the host and from the one around it. */
struct crossing {
	struct routine routine;
	struct leaves outside;
	struct leaves inside;
	size_t arg_count;
	const struct hlo_shape *result;
};

/*
 * Gives the routine a parameter for each array of the operands, and lowers the instruction there.
 */
static accel_status lower_inside(const struct instr_site *site, struct crossing *c)
{
	struct instr_site inner = { site->loader, &c->routine, site->instr };
	struct value *const *next = c->inside.values;
	struct value *operands;
	struct value *result;
	accel_status status = value_tuple(site, site->instr->operand_count, &operands);

	for (size_t i = 0; !status && i < c->arg_count; i++)
		status =
			value_new(&inner, (struct cell){ .memory = IN_OPERAND + (uint32_t)i },
				  c->outside.forms[i]->plain, &c->inside.values[c->inside.count++]);
	for (size_t i = 0; !status && i < site->instr->operand_count; i++)
		status = leaves_take(&inner, &next, site->instr->operands[i]->shape,
				     &operands->elements[i]);
	if (status)
		return status;
	inner.operands = operands->elements;
	status = lower_instruction(&inner, &result)
			 ?: leaves_add(&inner, &c->inside, result, c->result);
	for (size_t i = c->arg_count; !status && i < c->inside.count; i++)
		c->inside.forms[i] = c->inside.forms[i]->plain;
	return status ?: lower_results(&inner, &c->inside, c->arg_count);
}

static bool has_effect(const struct routine *routine)
{
	for (size_t i = 0; i < routine->ops.count; i++) {
		if (routine->ops.at[i].has_effect)
			return true;
	}
	return false;
}

/* Arguments are taken in whatever form they have, and results are left in the declared one. */
static accel_status lower_outside(const struct instr_site *site, struct crossing *c)
{
	struct leaves *outside = &c->outside;
	struct host_call *call =
		hlo_pool_alloc(site->loader->program->pool, 1,
			       sizeof(*call) + outside->count * sizeof(struct form *));
	struct op op = { OP_HOST,
			 .has_effect = has_effect(&c->routine),
			 .arg_count = (uint16_t)c->arg_count,
			 .access_count = (uint16_t)outside->count,
			 .origin = site->instr,
			 .target = call };
	uint32_t cells[ACCEL_MAX_OPERANDS];

	if (!call)
		return fail_no_memory();
	call->arg_count = op.arg_count;
	call->operand_count = op.access_count;
	for (size_t i = 0; i < outside->count; i++) {
		const struct form *form = outside->forms[i];
		struct cell cell = { .memory = is_parked(form) ? IN_HOST_WORKSPACE : IN_WORKSPACE };
		accel_status status = i < c->arg_count
					      ? ACCEL_OK
					      : value_new(site, cell, form, &outside->values[i]);

		if (status)
			return status;
		call->forms[i] = outside->values[i]->form;
		cells[i] = outside->values[i]->cell;
	}
	return blamed(site, record_host_call(site->loader, &c->routine, call))
		       ?: routine_add_op(site->routine, op, cells);
}

accel_status lower_on_host(const struct instr_site *site, struct value **value)
{
	const struct hlo_instr *instr = site->instr;
	struct crossing *c = calloc(1, sizeof(*c));
	accel_status status = ACCEL_OK;
	struct value *const *next;

	if (!c)
		return fail_no_memory();
	c->routine.on_host = true;
	c->result =
		instr->opcode == HLO_ASYNC_START ? instr->callees[0]->root->shape : instr->shape;
	for (size_t i = 0; !status && i < instr->operand_count; i++)
		status =
			leaves_add(site, &c->outside, site->operands[i], instr->operands[i]->shape);
	c->arg_count = c->outside.count;
	next = &c->outside.values[c->arg_count];
	if (!status)
		status = leaves_add(site, &c->outside, NULL, c->result)
				 ?: lower_inside(site, c)
				 ?: lower_outside(site, c)
				 ?: leaves_take(site, &next, c->result, value);
	routine_free(&c->routine);
	free(c);
	return status;
}
