/* SPDX-License-Identifier: MIT */
/* Walking computations, and the instructions that only pass values along. */
#include "program/lower.h"
#include "thunk/excerpt.h"
#include "thunk/shape.h"

#include <string.h>

#define ANY_COUNT SIZE_MAX

static accel_status lower_tuple(const struct instr_site *site, struct value **value)
{
	accel_status status = value_tuple(site, site->instr->operand_count, value);

	for (size_t i = 0; !status && i < site->instr->operand_count; i++)
		(*value)->elements[i] = site->operands[i];
	return status;
}

static accel_status lower_element(const struct instr_site *site, struct value **value)
{
	const struct value *tuple = site->operands[0];
	int64_t index;
	size_t count;
	accel_status status = hlo_attr_ints(site->instr, "index", &index, 1, &count);

	if (status)
		return status;
	if (!count || index < 0 || (uint64_t)index >= tuple->count)
		return refuse(site, "its index must name an element of %s",
			      HLO_SHAPE_TEXT(site->instr->operands[0]->shape));
	*value = tuple->elements[index];
	return ACCEL_OK;
}

/* An async call's value is its result from the start: the graph waits where that is used. */
static accel_status lower_async_step(const struct instr_site *site, struct value **value)
{
	*value = site->operands[0];
	return ACCEL_OK;
}

static const struct {
	lower_fn *lower;
	size_t operand_count;
} rules[] = {
	[HLO_ADD] = { lower_arithmetic, 2 },
	[HLO_ASYNC_DONE] = { lower_async_step, 1 },
	[HLO_ASYNC_START] = { lower_call, ANY_COUNT },
	[HLO_ASYNC_UPDATE] = { lower_async_step, 1 },
	[HLO_BITCAST] = { lower_bitcast, 1 },
	[HLO_BROADCAST] = { lower_broadcast, 1 },
	[HLO_CALL] = { lower_call, ANY_COUNT },
	[HLO_CONSTANT] = { lower_constant, 0 },
	[HLO_COPY] = { lower_copy, 1 },
	[HLO_CUSTOM_CALL] = { lower_custom_call, ANY_COUNT },
	[HLO_DIVIDE] = { lower_arithmetic, 2 },
	[HLO_DOT] = { lower_dot, 2 },
	[HLO_GET_TUPLE_ELEMENT] = { lower_element, 1 },
	[HLO_MAXIMUM] = { lower_arithmetic, 2 },
	[HLO_MULTIPLY] = { lower_arithmetic, 2 },
	[HLO_RESHAPE] = { lower_reshape, 1 },
	[HLO_SUBTRACT] = { lower_arithmetic, 2 },
	[HLO_TRANSPOSE] = { lower_transpose, 1 },
	[HLO_TUPLE] = { lower_tuple, ANY_COUNT },
};

static bool is_under_way(const struct hlo_instr *instr)
{
	return instr->opcode == HLO_ASYNC_START || instr->opcode == HLO_ASYNC_UPDATE;
}

static accel_status check_operands(const struct instr_site *site)
{
	const struct hlo_instr *instr = site->instr;
	size_t wanted;

	if (instr->opcode >= sizeof(rules) / sizeof(rules[0]) || !rules[instr->opcode].lower)
		return unsupported(site, "the opcode '%s' is not supported",
				   EXCERPT(instr->opcode_name, strlen(instr->opcode_name)));
	wanted = rules[instr->opcode].operand_count;
	if (wanted != ANY_COUNT && wanted != instr->operand_count)
		return refuse(site, "%s takes %zu operand%s, not %zu", instr->opcode_name, wanted,
			      wanted == 1 ? "" : "s", instr->operand_count);
	for (size_t i = 0; i < instr->operand_count; i++) {
		if (is_under_way(instr->operands[i]) &&
		    rules[instr->opcode].lower != lower_async_step)
			return unsupported(site, "operand %zu is an async call that is not done",
					   i);
	}
	return ACCEL_OK;
}

static accel_status check_shape(const struct instr_site *site, const struct value *value)
{
	const struct hlo_shape *shape = site->instr->shape;

	if (is_under_way(site->instr) || value_fits(value, shape))
		return ACCEL_OK;
	return refuse(site, "its shape is %s, but its operands give %s", HLO_SHAPE_TEXT(shape),
		      value->form ? SHAPE_TEXT(&value->form->shape) : "another tuple");
}

accel_status lower_instruction(const struct instr_site *site, struct value **value)
{
	accel_status status = check_operands(site);

	if (status)
		return status;
	if (!site->routine->on_host && starts_host_computation(site->instr))
		return lower_on_host(site, value);
	return rules[site->instr->opcode].lower(site, value) ?: check_shape(site, *value);
}

/* values has room for one for each instruction, and then for the operands of any. */
static accel_status lower_each(struct instr_site site, const struct hlo_computation *computation,
			       struct value **values)
{
	struct value *const *arguments = site.operands;
	struct value **operands = values + computation->count;
	accel_status status = ACCEL_OK;

	site.operands = operands;
	for (size_t i = 0; !status && i < computation->count; i++) {
		site.instr = computation->instrs[i];
		for (size_t j = 0; j < site.instr->operand_count; j++)
			operands[j] = values[site.instr->operands[j]->index];
		if (site.instr->opcode == HLO_PARAMETER)
			values[i] = arguments[site.instr->parameter];
		else
			status = lower_instruction(&site, &values[i]);
	}
	return status;
}

/* The site's operands are the arguments, and fit the parameters. */
static accel_status lower_computation(const struct instr_site *site,
				      const struct hlo_computation *computation,
				      struct value **value)
{
	size_t widest = 0;
	struct value **values;
	accel_status status;

	if (is_under_way(computation->root))
		return hlo_fail(computation->root, ACCEL_UNIMPLEMENTED,
				"a computation's result is an async call that is not done");
	for (size_t i = 0; i < computation->count; i++) {
		if (computation->instrs[i]->operand_count > widest)
			widest = computation->instrs[i]->operand_count;
	}
	values = calloc(computation->count + widest + 1, sizeof(struct value *));
	if (!values)
		return fail_no_memory();
	status = lower_each(*site, computation, values);
	*value = values[computation->root->index];
	free(values);
	return status;
}

accel_status lower_call(const struct instr_site *site, struct value **value)
{
	const struct hlo_instr *instr = site->instr;
	const struct hlo_computation *callee = instr->callee_count == 1 ? instr->callees[0] : NULL;

	if (!callee)
		return refuse(site, "it must call one computation, not %zu", instr->callee_count);
	if (callee->parameter_count != instr->operand_count)
		return refuse(site, "it has %zu operands, but its callee has %zu parameters",
			      instr->operand_count, callee->parameter_count);
	for (size_t i = 0; i < instr->operand_count; i++) {
		if (!value_fits(site->operands[i], callee->parameters[i]->shape))
			return refuse(site, "operand %zu is %s, but its callee takes %s", i,
				      HLO_SHAPE_TEXT(instr->operands[i]->shape),
				      HLO_SHAPE_TEXT(callee->parameters[i]->shape));
	}
	return lower_computation(site, callee, value);
}

/* What is computed for a result is computed there. Anything else is copied. */
accel_status lower_results(const struct instr_site *site, const struct leaves *results,
			   size_t first)
{
	accel_status status = ACCEL_OK;

	for (size_t i = first; !status && i < results->count; i++) {
		uint32_t memory = IN_OPERAND + (uint32_t)i;
		struct value *value;
		struct value *copy;

		status = value_conform(site, results->values[i], results->forms[i], &value);
		if (!status && value_cell(site, value)->memory < WORKSPACES)
			value_cell(site, value)->memory = memory;
		else if (!status)
			status = value_copy(site, value, memory, EARLY, &copy);
	}
	return status;
}

static accel_status add_operands(const struct instr_site *site, struct leaves *operands,
				 struct value *value, const struct hlo_shape *shape)
{
	accel_status status = leaves_add(site, operands, value, shape);

	if (operands->count > ACCEL_MAX_PROGRAM_OPERANDS)
		return hlo_fail(site->instr, ACCEL_RESOURCE_EXHAUSTED,
				"a program has at most %d arrays in its parameters and its result",
				ACCEL_MAX_PROGRAM_OPERANDS);
	return status;
}

static accel_status lower_parameter(const struct instr_site *site, struct leaves *operands,
				    const struct hlo_shape *shape, struct value **value)
{
	size_t first = operands->count;
	struct value *const *next = &operands->values[first];
	accel_status status = add_operands(site, operands, NULL, shape);

	for (size_t i = first; !status && i < operands->count; i++) {
		const struct form *form = operands->forms[i];
		struct cell cell = { .memory = IN_OPERAND + (uint32_t)i,
				     .parked = form->layout.memory_space == HOST_MEMORY_SPACE };

		status = value_new(site, cell, form, &operands->values[i]);
	}
	return status ?: leaves_take(site, &next, shape, value);
}

/* The layouts at the edge are entry_computation_layout's, if the module has one. */
accel_status lower_entry(struct loader *loader, struct routine *routine)
{
	const accel_hlo *hlo = loader->desc->hlo;
	const struct hlo_computation *entry = hlo->entry;
	accel_program *program = loader->program;
	struct instr_site site = { loader, routine, entry->root };
	struct leaves operands = { 0 };
	struct value *arguments;
	struct value *result;
	accel_status status = value_tuple(&site, entry->parameter_count, &arguments);

	for (size_t i = 0; !status && i < entry->parameter_count; i++) {
		site.instr = entry->parameters[i];
		status = lower_parameter(&site, &operands,
					 hlo->entry_parameters ? hlo->entry_parameters->elements[i]
							       : site.instr->shape,
					 &arguments->elements[i]);
	}
	if (status)
		return status;
	program->info.parameter_count = operands.count;
	site = (struct instr_site){ loader, routine, entry->root, arguments->elements };
	status = lower_computation(&site, entry, &result)
			 ?: add_operands(&site, &operands, result,
					 hlo->entry_result ?: entry->root->shape);
	if (status)
		return status;
	program->info.result_count = operands.count - program->info.parameter_count;
	memcpy(program->operands, operands.forms, operands.count * sizeof(struct form *));
	return lower_results(&site, &operands, program->info.parameter_count);
}
