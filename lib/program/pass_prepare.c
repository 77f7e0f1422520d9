/* SPDX-License-Identifier: MIT */
/* The two rewrites of XLA's HostOffloadingPrepare. What they refuse is INTERNAL, as it is there. */
#include "program/pass.h"

bool pass_is_host_call(const struct hlo_instr *instr)
{
	return hlo_is_host_start(instr) && instr->callees[0]->root->opcode == HLO_CALL;
}

struct fate {
	struct hlo_instr *replacement; /* NULL if it stays */
	bool controls;		       /* it is another's control predecessor */
};

/* Shortens the chain as it goes, so that a tall stack of moves is walked only once. */
static struct hlo_instr *resolve(struct fate *fates, struct hlo_instr *instr)
{
	struct hlo_instr *last = instr;

	while (fates[last->index].replacement)
		last = fates[last->index].replacement;
	while (instr != last) {
		struct fate *fate = &fates[instr->index];

		instr = fate->replacement;
		fate->replacement = last;
	}
	return last;
}

static accel_status elide(struct fate *fates, const struct hlo_instr *move)
{
	if (move->operand_count != 1)
		return hlo_fail(move, ACCEL_INTERNAL, "MoveToHost takes one operand, not %zu",
				move->operand_count);
	if (move->predecessor_count || fates[move->index].controls)
		return hlo_fail(move, ACCEL_INTERNAL,
				"cannot remove a MoveToHost that has control dependencies");
	if (!hlo_shape_compatible(move->shape, move->operands[0]->shape))
		return hlo_fail(move, ACCEL_INTERNAL, "MoveToHost cannot turn %s into %s",
				HLO_SHAPE_TEXT(move->operands[0]->shape),
				HLO_SHAPE_TEXT(move->shape));
	fates[move->index].replacement = move->operands[0];
	return ACCEL_OK;
}

static accel_status find_moves(const struct hlo_computation *computation, struct fate *fates)
{
	for (size_t i = 0; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];

		for (size_t j = 0; j < instr->predecessor_count; j++)
			fates[instr->predecessors[j]->index].controls = true;
	}
	for (size_t i = 0; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];
		size_t count = pass_is_host_call(instr) ? instr->operand_count : 0;

		for (size_t j = 0; j < count; j++) {
			const struct hlo_instr *operand = resolve(fates, instr->operands[j]);

			if (hlo_is_custom_call(operand, "MoveToHost") && elide(fates, operand))
				return ACCEL_INTERNAL;
		}
	}
	return ACCEL_OK;
}

static void remove_moves(struct pass *pass, struct hlo_computation *computation, struct fate *fates)
{
	for (size_t i = 0; i < computation->count; i++) {
		struct hlo_instr *instr = computation->instrs[i];

		for (size_t j = 0; j < instr->operand_count; j++)
			instr->operands[j] = resolve(fates, instr->operands[j]);
		if (fates[i].replacement) {
			computation->instrs[i] = NULL;
			pass->changed = true;
		}
	}
	computation->root = resolve(fates, computation->root);
	pass_compact(computation);
}

accel_status pass_elide_move_to_host(struct pass *pass)
{
	accel_status status = ACCEL_OK;

	for (size_t i = 0; !status && i < pass->hlo->count; i++) {
		struct hlo_computation *computation = pass->hlo->computations[i];

		if (!pass_covers(pass, computation))
			continue;

		struct fate *fates = calloc(computation->count, sizeof(*fates));

		status = fates ? find_moves(computation, fates) : fail_no_memory();
		if (!status)
			remove_moves(pass, computation, fates);
		free(fates);
	}
	return status;
}

/* Those of the first custom call that has any, or NULL. */
static const char *find_frontend_attrs(const struct hlo_computation *computation)
{
	for (size_t i = 0; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];
		const char *attrs = hlo_attr(instr, "frontend_attributes");

		if (instr->opcode == HLO_CUSTOM_CALL && attrs && strchr(attrs, '='))
			return attrs;
	}
	return NULL;
}

static bool root_has_control_dependencies(const struct hlo_computation *computation)
{
	for (size_t i = computation->root->index; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];

		for (size_t j = 0; j < instr->predecessor_count; j++) {
			if (instr == computation->root ||
			    instr->predecessors[j] == computation->root)
				return true;
		}
	}
	return false;
}

static accel_status convert(struct pass *pass, struct hlo_computation *wrapper,
			    const char *const *frontend_attrs)
{
	struct hlo_instr *call = wrapper->root;

	if (call->callee_count != 1)
		return hlo_fail(call, ACCEL_INTERNAL,
				"a call needs to_apply= with one computation");
	if (root_has_control_dependencies(wrapper))
		return hlo_fail(call, ACCEL_INTERNAL,
				"cannot replace a call that has control dependencies");

	const struct hlo_attr wanted[] = {
		{ "custom_call_target", "\"HostExecute\"" },
		{ "called_computations", hlo_format(pass->hlo, "{%%%s}", call->callees[0]->name),
		  1 },
		{ "output_to_operand_aliasing", hlo_attr(call, "output_to_operand_aliasing") },
		{ "frontend_attributes", frontend_attrs[call->callees[0]->index] },
	};

	call->opcode = HLO_CUSTOM_CALL;
	call->opcode_name = "custom-call";
	call->attrs.count = 0;
	for (size_t i = 0; i < sizeof(wanted) / sizeof(wanted[0]); i++) {
		if (wanted[i].value && !hlo_attrs_set(pass->hlo, &call->attrs, wanted[i]))
			return fail_no_memory();
	}
	if (!wanted[1].value || (wrapper->implied && !pass_rename(pass, wrapper, "host_execute")))
		return fail_no_memory();
	/* The short spelling cannot tell the custom call's frontend attributes from the start's. */
	wrapper->implied = false;
	pass->changed = true;
	return ACCEL_OK;
}

static bool is_spelt_out(const struct hlo_instr *instr)
{
	return !strncmp(instr->opcode_name, "async-", strlen("async-"));
}

/* Gives the long spelling to a start whose wrapper is no longer implied, and to what follows it. */
static bool respell(accel_hlo *hlo, struct hlo_instr *instr)
{
	static const char *const own[] = {
		"async_execution_thread",
		"backend_config",
		"frontend_attributes",
		"metadata",
		"origin",
		"output_to_operand_aliasing",
		"sharding",
		"statistics",
		NULL,
	};
	bool is_start = instr->opcode == HLO_ASYNC_START;
	bool is_done = instr->opcode == HLO_ASYNC_DONE;

	if ((!is_start && !is_done && instr->opcode != HLO_ASYNC_UPDATE) || is_spelt_out(instr))
		return true;
	if (is_start ? instr->callees[0]->implied : !is_spelt_out(instr->operands[0]))
		return true;
	instr->opcode_name = is_start ? "async-start" : is_done ? "async-done" : "async-update";
	instr->callee_count = is_start;
	if (!hlo_attrs_keep(hlo, &instr->attrs, own))
		return false;
	if (!is_start)
		return true;

	struct hlo_attr calls = { "calls", hlo_format(hlo, "%%%s", instr->callees[0]->name), 1 };

	return calls.value && hlo_attrs_set(hlo, &instr->attrs, calls);
}

accel_status pass_convert_to_custom_call(struct pass *pass)
{
	accel_hlo *hlo = pass->hlo;
	const char **frontend_attrs = calloc(hlo->count, sizeof(*frontend_attrs));
	accel_status status = frontend_attrs ? ACCEL_OK : fail_no_memory();

	for (size_t i = 0; !status && i < hlo->count; i++) {
		const struct hlo_computation *computation = hlo->computations[i];
		bool covered = pass_covers(pass, computation);

		frontend_attrs[i] = find_frontend_attrs(computation);
		for (size_t j = 0; !status && j < computation->count; j++) {
			struct hlo_instr *instr = computation->instrs[j];

			if (covered && pass_is_host_call(instr))
				status = convert(pass, instr->callees[0], frontend_attrs);
			if (!status && !respell(hlo, instr))
				status = fail_no_memory();
		}
	}
	free(frontend_attrs);
	return status;
}
