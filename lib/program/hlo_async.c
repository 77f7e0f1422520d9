/* SPDX-License-Identifier: MIT */
/* One form for "async-start(x), calls=wrapper" and its short spelling, such as "call-start(x)". */
#include "program/hlo_edit.h"

bool hlo_set_thread(accel_hlo *hlo, struct hlo_computation *computation, const char *quoted)
{
	char *thread = HLO_NEW(hlo, char, strlen(quoted) + 1);

	if (!thread)
		return false;
	hlo_unquote(quoted, thread);
	computation->thread = thread;
	return hlo_attrs_set(hlo, &computation->attrs,
			     (struct hlo_attr){ "execution_thread", quoted });
}

struct hlo_computation *hlo_wrap(accel_hlo *hlo, const struct hlo_instr *instr,
				 const struct hlo_shape *operands)
{
	size_t count = operands->count;
	struct hlo_computation *wrapper = HLO_NEW(hlo, struct hlo_computation, 1);
	struct hlo_instr **list = HLO_NEW(hlo, struct hlo_instr *, count + 1);
	struct hlo_instr *instrs = HLO_NEW(hlo, struct hlo_instr, count + 1);
	/* The root keeps its name for messages, so the parameters' must differ from it. */
	const char *stem = *instr->name == 'a' ? "param" : "arg";

	if (!wrapper || !list || !instrs)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		list[i] = &instrs[i];
		instrs[i] = (struct hlo_instr){
			.name = hlo_format(hlo, "%s.%zu", stem, i),
			.line = instr->line,
			.column = instr->column,
			.index = i,
			.opcode = HLO_PARAMETER,
			.opcode_name = "parameter",
			.shape = operands->elements[i],
			.parameter = i,
		};
		if (!instrs[i].name)
			return NULL;
	}

	struct hlo_instr *root = list[count] = &instrs[count];

	*root = *instr;
	root->index = count;
	root->operands = HLO_DUP(hlo, list, count);
	root->operand_count = count;
	root->predecessor_count = 0;
	*wrapper = (struct hlo_computation){
		.name = instr->name,
		.line = instr->line,
		.column = instr->column,
		.thread = HLO_MAIN_THREAD,
		.instrs = list,
		.count = count + 1,
		.parameters = HLO_DUP(hlo, list, count),
		.parameter_count = count,
		.root = root,
	};
	return root->operands && wrapper->parameters ? wrapper : NULL;
}

/* The start keeps its attributes as written, and the wrapped instruction has them too. */
static bool imply_wrapper(accel_hlo *hlo, struct hlo_instr *start, size_t stem)
{
	static const char *const own[] = { "async_execution_thread", NULL };
	/* A call has no aliasing, so what a call-start has is about its own tuple. */
	static const char *const own_if_call[] = { "async_execution_thread",
						   "output_to_operand_aliasing", NULL };
	const char *thread = hlo_attr(start, "async_execution_thread");
	struct hlo_computation *wrapper = hlo_wrap(hlo, start, start->shape->elements[0]);

	if (!wrapper || (thread && !hlo_set_thread(hlo, wrapper, thread)))
		return false;

	struct hlo_instr *root = wrapper->root;

	wrapper->implied = true;
	root->shape = start->shape->elements[1];
	root->opcode_name = hlo_text(hlo, start->opcode_name, stem);
	start->opcode = HLO_ASYNC_START;
	start->callees = HLO_DUP(hlo, &wrapper, 1);
	start->callee_count = 1;
	if (!root->opcode_name || !start->callees)
		return false;
	root->opcode = hlo_find_opcode(root->opcode_name);
	return hlo_attrs_drop(hlo, &root->attrs, root->opcode == HLO_CALL ? own_if_call : own);
}

static bool is(const struct hlo_instr *instr, const char *opcode)
{
	return !strcmp(instr->opcode_name, opcode);
}

/* These are opcodes in their own right, or have no operands to wrap. */
static bool wraps_nothing(const struct hlo_instr *start)
{
	return is(start, "all-gather-start") || is(start, "all-reduce-start") ||
	       is(start, "collective-permute-start") || is(start, "copy-start") ||
	       is(start, "constant-start") || is(start, "parameter-start");
}

static accel_status resolve_start(accel_hlo *hlo, struct hlo_instr *start, size_t stem)
{
	const struct hlo_shape *shape = start->shape;
	bool spelt_out = is(start, "async-start");

	if (shape->count < 2 || !shape->elements[0]->is_tuple) {
		if (!spelt_out && !is(start, "call-start") && !is(start, "custom-call-start"))
			return ACCEL_OK;
		return hlo_fail(start, ACCEL_INVALID_ARGUMENT,
				"the shape of %s must be ((operands), result, ...), not %s",
				start->opcode_name, HLO_SHAPE_TEXT(shape));
	}
	if (!spelt_out)
		return imply_wrapper(hlo, start, stem) ? ACCEL_OK : fail_no_memory();
	if (start->callee_count != 1)
		return hlo_fail(start, ACCEL_INVALID_ARGUMENT,
				"async-start needs calls= with one computation");
	start->opcode = HLO_ASYNC_START;
	return ACCEL_OK;
}

accel_status hlo_resolve_async(accel_hlo *hlo, struct hlo_instr *instr)
{
	const char *suffix = instr->opcode == HLO_OTHER ? strrchr(instr->opcode_name, '-') : NULL;
	enum hlo_opcode before = instr->operand_count ? instr->operands[0]->opcode : HLO_OTHER;

	if (!suffix)
		return ACCEL_OK;
	if (!strcmp(suffix, "-start") && !wraps_nothing(instr))
		return resolve_start(hlo, instr, (size_t)(suffix - instr->opcode_name));
	if (before != HLO_ASYNC_START && before != HLO_ASYNC_UPDATE)
		return ACCEL_OK;
	if (!strcmp(suffix, "-update"))
		instr->opcode = HLO_ASYNC_UPDATE;
	else if (!strcmp(suffix, "-done"))
		instr->opcode = HLO_ASYNC_DONE;
	return ACCEL_OK;
}
