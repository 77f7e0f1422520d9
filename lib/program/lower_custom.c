/* SPDX-License-Identifier: MIT */
/* Custom calls. A target gets its arrays flattened, and lying as the text declares. */
#include "program/lower.h"
#include "thunk/shape.h"

#include <string.h>

struct custom {
	struct leaves leaves;
	size_t arg_count;
	size_t aliases[ACCEL_MAX_OPERANDS]; /* for a result, 1 + the argument that it is; or 0 */
};

/* Skips space and comments, and then the character if it is there. */
static bool take(const char **at, char c)
{
	for (;;) {
		*at += strspn(*at, " \t\r\n");
		if (strncmp(*at, "/*", 2) || !strstr(*at + 2, "*/"))
			break;
		*at = strstr(*at + 2, "*/") + 2;
	}
	if (**at != c)
		return false;
	++*at;
	return true;
}

static bool take_index(const char **at, size_t limit, size_t *index)
{
	char *end;

	take(at, '+');
	if (**at < '0' || **at > '9')
		return false;
	*index = strtoul(*at, &end, 10);
	*at = end;
	return *index < limit;
}

/* The next array of a list of shapes, tuples or not. *form is NULL at the end. */
static accel_status take_form(const struct instr_site *site, const char **at,
			      const struct form **form)
{
	const char *end;
	accel_status status;
	char *text;

	*form = NULL;
	while (take(at, ',') || take(at, '(') || take(at, ')'))
		continue;
	end = strchr(*at, ']');
	if (!end)
		return ACCEL_OK;
	end++;
	if (take(&end, '{'))
		end += strcspn(end, "}") + (strchr(end, '}') != NULL);
	text = strndup(*at, (size_t)(end - *at));
	status = text ? form_parse(site, text, form) : fail_no_memory();
	free(text);
	*at = end;
	return status;
}

static accel_status read_constraints(const struct instr_site *site, struct custom *call)
{
	const char *at = hlo_attr(site->instr, "operand_layout_constraints");

	if (!at || !take(&at, '{'))
		return at ? refuse(site, "operand_layout_constraints must be in braces") : ACCEL_OK;
	for (size_t i = 0; i <= call->arg_count; i++) {
		const struct form *wanted =
			i < call->arg_count ? call->leaves.forms[i]->plain : NULL;
		const struct form *form;
		accel_status status = take_form(site, &at, &form);

		if (status)
			return status;
		if ((form ? form->plain : NULL) != wanted)
			return refuse(
				site,
				"operand_layout_constraints must list the shapes of its operands");
		if (form)
			call->leaves.forms[i] = form;
	}
	return ACCEL_OK;
}

static size_t count_arrays(const struct hlo_shape *shape)
{
	size_t count = !shape->is_tuple;

	for (size_t i = 0; shape->is_tuple && i < shape->count; i++)
		count += count_arrays(shape->elements[i]);
	return count;
}

/* Follows a path such as {1,0} into *shape, and adds the arrays that it passes to *first. */
static bool take_path(const char **at, const struct hlo_shape **shape, size_t *first)
{
	size_t index;

	if (!take(at, '{'))
		return false;
	while (!take(at, '}')) {
		if (!(*shape)->is_tuple || !take_index(at, (*shape)->count, &index))
			return false;
		for (size_t i = 0; i < index; i++)
			*first += count_arrays((*shape)->elements[i]);
		*shape = (*shape)->elements[index];
		take(at, ',');
	}
	return true;
}

static bool add_alias(struct custom *call, size_t result, size_t arg)
{
	for (size_t i = call->arg_count; i < call->leaves.count; i++) {
		if (call->aliases[i] == arg + 1)
			return false;
	}
	if (call->aliases[result] ||
	    call->leaves.forms[result]->size != call->leaves.forms[arg]->size)
		return false;
	call->aliases[result] = arg + 1;
	return true;
}

/* Reads "{1}: (0, {})". */
static bool take_alias(const struct hlo_instr *instr, const char **at, struct custom *call)
{
	const struct hlo_shape *output = instr->shape;
	const struct hlo_shape *input;
	size_t result = call->arg_count;
	size_t arg = 0;
	size_t operand;
	bool valid;

	if (!take_path(at, &output, &result) || !take(at, ':') || !take(at, '(') ||
	    !take_index(at, instr->operand_count, &operand) || !take(at, ','))
		return false;
	for (size_t i = 0; i < operand; i++)
		arg += count_arrays(instr->operands[i]->shape);
	input = instr->operands[operand]->shape;
	valid = take_path(at, &input, &arg) && take(at, ')') &&
		hlo_shape_compatible(input, output) && count_arrays(output);
	for (size_t i = count_arrays(output); valid && i--;)
		valid = add_alias(call, result + i, arg + i);
	return valid;
}

static accel_status read_aliases(const struct instr_site *site, struct custom *call)
{
	const char *at = hlo_attr(site->instr, "output_to_operand_aliasing");
	bool valid = !at || take(&at, '{');

	while (at && valid && !take(&at, '}')) {
		valid = take_alias(site->instr, &at, call);
		take(&at, ',');
	}
	if (!valid)
		return refuse(site, "output_to_operand_aliasing must pair parts of its result with "
				    "parts of its operands of the same shape, each once");
	return ACCEL_OK;
}

/* The target overwrites a copy, which the planner drops if nothing else needs the original. */
static accel_status make_result(const struct instr_site *site, struct custom *call, size_t index)
{
	struct leaves *leaves = &call->leaves;
	struct value **arg;

	if (!call->aliases[index])
		return value_new(site, (struct cell){ 0 }, leaves->forms[index],
				 &leaves->values[index]);
	arg = &leaves->values[call->aliases[index] - 1];
	return value_copy(site, *arg, IN_WORKSPACE, IN_TURN, arg)
		       ?: value_view(site, (*arg)->cell, leaves->forms[index],
				     &leaves->values[index]);
}

static accel_status prepare_arrays(const struct instr_site *site, struct custom *call)
{
	const struct hlo_instr *instr = site->instr;
	struct leaves *leaves = &call->leaves;
	accel_status status = ACCEL_OK;

	for (size_t i = 0; !status && i < instr->operand_count; i++)
		status = leaves_add(site, leaves, site->operands[i], instr->operands[i]->shape);
	call->arg_count = leaves->count;
	if (!status)
		status = leaves_add(site, leaves, NULL, instr->shape)
				 ?: read_constraints(site, call) ?: read_aliases(site, call);
	for (size_t i = 0; !status && i < call->arg_count; i++)
		status = value_conform(site, leaves->values[i], leaves->forms[i],
				       &leaves->values[i]);
	for (size_t i = call->arg_count; !status && i < leaves->count; i++)
		status = make_result(site, call, i);
	return status;
}

static accel_status read_api_version(const struct instr_site *site, uint32_t *version)
{
	static const char *const names[] = {
		[ACCEL_API_ORIGINAL] = "API_VERSION_ORIGINAL",
		[ACCEL_API_STATUS_RETURNING] = "API_VERSION_STATUS_RETURNING",
		[ACCEL_API_STATUS_RETURNING_UNIFIED] = "API_VERSION_STATUS_RETURNING_UNIFIED",
		[ACCEL_API_TYPED] = "API_VERSION_TYPED_FFI",
	};

	for (*version = ACCEL_API_TYPED; *version; --*version) {
		if (hlo_attr_is(site->instr, "api_version", names[*version]))
			return ACCEL_OK;
	}
	return hlo_attr(site->instr, "api_version") ? refuse(site, "its api_version is unknown")
						    : ACCEL_OK;
}

static accel_status add_call(const struct instr_site *site, const struct custom *custom)
{
	const struct hlo_instr *instr = site->instr;
	uint32_t cells[ACCEL_MAX_OPERANDS];
	struct kernel_call call = {
		.is_custom = true,
		.flags = instr->shape->is_tuple ? ACCEL_THUNK_TUPLE_RESULT : 0,
		.op = { .has_effect = hlo_attr_is(instr, "custom_call_has_side_effect", "true"),
			.arg_count = (uint16_t)custom->arg_count,
			.access_count = (uint16_t)custom->leaves.count },
		.cells = cells,
		.forms = custom->leaves.forms,
	};
	char *target = NULL;
	char *config = NULL;
	accel_status status =
		read_api_version(site, &call.api_version)
			?: hlo_attr_string(instr, "custom_call_target", &target, NULL)
			?: hlo_attr_string(instr, "backend_config", &config, &call.config_size);

	for (size_t i = 0; i < custom->leaves.count; i++)
		cells[i] = custom->leaves.values[i]->cell;
	call.target = target;
	call.config = config;
	if (!status)
		status = target ? add_kernel_call(site, &call)
				: refuse(site, "it has no custom_call_target");
	free(target);
	free(config);
	return status;
}

accel_status lower_custom_call(const struct instr_site *site, struct value **value)
{
	struct value *const *next;
	struct custom *call;
	accel_status status;

	if (is_annotation(site->instr))
		return lower_annotation(site, value);
	if (hlo_is_custom_call(site->instr, "HostExecute"))
		return lower_call(site, value);
	if (site->instr->callee_count)
		return unsupported(site,
				   "of custom calls, only HostExecute may call a computation");
	call = calloc(1, sizeof(*call));
	if (!call)
		return fail_no_memory();
	status = prepare_arrays(site, call) ?: add_call(site, call);
	next = &call->leaves.values[call->arg_count];
	if (!status)
		status = leaves_take(site, &next, site->instr->shape, value);
	free(call);
	return status;
}
