/* SPDX-License-Identifier: MIT */
/*
 * Turns each call that is marked for the host into a start and a done on the host thread. All that
 * it calls moves to that thread, or is copied there if something else still calls it.
 */
#include "program/pass.h"

#define HOST "\"" HLO_HOST_THREAD "\""

/* What the callers of one of the original computations want of it. */
struct role {
	bool on_host;
	bool in_place;
	/* Run as a sequence, not as a fusion or a reducer, so it can start a call. */
	bool sequential;
	struct hlo_computation *host_copy;
};

struct mover {
	struct pass *pass;
	struct role *roles;
	ARRAY_OF(struct hlo_computation *) moved;
};

static bool is_on_host(const struct hlo_computation *computation)
{
	return !strcmp(computation->thread, HLO_HOST_THREAD);
}

static const struct hlo_shape *make_tuple(accel_hlo *hlo, const struct hlo_shape *const *elements,
					  size_t count)
{
	struct hlo_shape tuple = { .is_tuple = true, .count = count, .elements = elements };

	for (size_t i = 0; i < count; i++) {
		if (elements[i]->nesting > tuple.nesting)
			tuple.nesting = elements[i]->nesting;
	}
	tuple.nesting++;
	return HLO_DUP(hlo, &tuple, 1);
}

/* ((operands), result, u32[]) */
static const struct hlo_shape *start_shape(accel_hlo *hlo, const struct hlo_instr *call)
{
	static const int64_t no_dims[1];
	static const struct hlo_shape context = {
		.text = "u32[]", .type = "u32", .dtype = ACCEL_U32, .dims = no_dims
	};
	const struct hlo_shape **shapes =
		HLO_NEW(hlo, const struct hlo_shape *, 3 + call->operand_count);

	if (!shapes)
		return NULL;
	for (size_t i = 0; i < call->operand_count; i++)
		shapes[3 + i] = call->operands[i]->shape;
	shapes[0] = make_tuple(hlo, shapes + 3, call->operand_count);
	shapes[1] = call->shape;
	shapes[2] = &context;
	return shapes[0] ? make_tuple(hlo, shapes, 3) : NULL;
}

/* The call, which others refer to, becomes the done. */
static accel_status split(accel_hlo *hlo, struct hlo_names *names, struct hlo_instr *call,
			  struct hlo_instr *start)
{
	static const char *const of_result[] = { "origin", "sharding", NULL };

	if (call->callee_count != 1)
		return hlo_fail(call, ACCEL_INVALID_ARGUMENT,
				"a call needs to_apply= with one computation");
	*start = *call;
	start->opcode = HLO_OTHER;
	start->opcode_name = "call-start";
	start->shape = start_shape(hlo, call);
	if (!start->shape || !hlo_attrs_drop(hlo, &start->attrs, of_result) ||
	    !hlo_attrs_set(hlo, &start->attrs, (struct hlo_attr){ "async_execution_thread", HOST }))
		return fail_no_memory();
	if (start->shape->nesting > HLO_MAX_NESTING || start->attrs.count > HLO_MAX_ATTRS)
		return hlo_fail(
			call, ACCEL_INVALID_ARGUMENT,
			"its start would pass the limit of %d nested tuples or %d attributes",
			HLO_MAX_NESTING, HLO_MAX_ATTRS);

	accel_status status = hlo_resolve_async(hlo, start);

	if (status)
		return status;
	start->name = hlo_names_invent(names, hlo, call->name);
	call->opcode = HLO_ASYNC_DONE;
	call->opcode_name = "call-done";
	call->operands = HLO_DUP(hlo, &start, 1);
	call->operand_count = 1;
	call->predecessor_count = 0;
	call->callee_count = 0;
	if (!start->name || !call->operands || !hlo_attrs_keep(hlo, &call->attrs, of_result))
		return fail_no_memory();
	return ACCEL_OK;
}

static bool is_marked_call(const struct hlo_instr *instr)
{
	return instr->opcode == HLO_CALL && pass_is_marked(instr);
}

static accel_status split_calls(struct pass *pass, struct hlo_computation *computation)
{
	struct hlo_instr **instrs = HLO_NEW(pass->hlo, struct hlo_instr *, 2 * computation->count);
	accel_status status = instrs ? ACCEL_OK : fail_no_memory();
	struct hlo_names names = { 0 };
	size_t count = 0;

	for (size_t i = 0; !status && i < computation->count; i++) {
		if (!hlo_names_add(&names, computation->instrs[i]->name, computation->instrs[i]))
			status = fail_no_memory();
	}
	for (size_t i = 0; !status && i < computation->count; i++) {
		struct hlo_instr *instr = computation->instrs[i];

		if (is_marked_call(instr)) {
			struct hlo_instr *start = HLO_NEW(pass->hlo, struct hlo_instr, 1);

			status = start ? split(pass->hlo, &names, instr, start) : fail_no_memory();
			if (!status && !pass_add(pass, start->callees[0]))
				status = fail_no_memory();
			instrs[count++] = start;
			pass->changed = true;
		}
		instrs[count++] = instr;
	}
	hlo_names_clear(&names);
	computation->instrs = instrs;
	computation->count = count;
	pass_compact(computation);
	return status;
}

static bool move_to_host(struct mover *mover, struct hlo_computation *computation)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	if (!array_reserve(&mover->moved, 1) ||
	    !hlo_set_thread(mover->pass->hlo, computation, HOST))
		return false;
	*array_next(&mover->moved) = computation;
	for (size_t i = 0; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];

		for (size_t j = 0; j < instr->callee_count; j++) {
			if (!is_on_host(instr->callees[j]))
				mover->roles[instr->callees[j]->index].on_host = true;
		}
	}
	return true;
}

static void keep_callees(struct mover *mover, const struct hlo_computation *computation,
			 bool sequential)
{
	for (size_t i = 0; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];
		bool flow = instr->opcode == HLO_CALL || instr->opcode == HLO_WHILE ||
			    instr->opcode == HLO_CONDITIONAL;

		for (size_t j = 0; j < instr->callee_count; j++) {
			struct role *role = &mover->roles[instr->callees[j]->index];

			/* A wrapper that was just made has no role, and its index means nothing. */
			if (!instr->callees[j]->depth)
				continue;
			role->in_place = true;
			role->sequential |= sequential && flow;
		}
	}
}

static accel_status rewrite(struct mover *mover, struct hlo_computation *computation)
{
	struct pass *pass = mover->pass;
	size_t first = pass->added.count;
	bool marked = false;

	for (size_t i = 0; !marked && i < computation->count; i++)
		marked = pass_is_marked(computation->instrs[i]);
	if (!marked)
		return ACCEL_OK;

	accel_status status =
		pass_outline(pass, computation) ? split_calls(pass, computation) : fail_no_memory();

	/* The new bodies come first, so they are on the host before their wrappers ask for that. */
	for (size_t i = first; !status && i < pass->added.count; i++) {
		if (!move_to_host(mover, pass->added.at[i]))
			status = fail_no_memory();
	}
	return status;
}

static bool copy_to_host(struct mover *mover, const struct hlo_computation *computation)
{
	struct hlo_computation *copy = hlo_clone(mover->pass->hlo, computation);

	mover->roles[computation->index].host_copy = copy;
	return copy && pass_rename(mover->pass, copy, computation->name) &&
	       pass_add(mover->pass, copy) && move_to_host(mover, copy);
}

/* Its callers have all been visited. */
static accel_status visit(struct mover *mover, struct hlo_computation *computation)
{
	struct role *role = &mover->roles[computation->index];

	if (computation == mover->pass->hlo->entry || (!role->on_host && !role->in_place))
		role->in_place = role->sequential = true;
	if (!role->in_place)
		return move_to_host(mover, computation) ? ACCEL_OK : fail_no_memory();
	if (role->on_host && !copy_to_host(mover, computation))
		return fail_no_memory();

	bool sequential = role->sequential && !is_on_host(computation);
	accel_status status = ACCEL_OK;

	if (sequential && pass_covers(mover->pass, computation))
		status = rewrite(mover, computation);
	if (!status)
		keep_callees(mover, computation, sequential);
	return status;
}

static void call_host_copies(const struct mover *mover, const struct hlo_computation *computation)
{
	for (size_t i = 0; i < computation->count; i++) {
		struct hlo_instr *instr = computation->instrs[i];

		for (size_t j = 0; j < instr->callee_count; j++) {
			if (!is_on_host(instr->callees[j]))
				instr->callees[j] =
					mover->roles[instr->callees[j]->index].host_copy;
		}
	}
}

accel_status pass_host_compute_to_async(struct pass *pass)
{
	struct mover mover = { pass, calloc(pass->hlo->count, sizeof(*mover.roles)) };
	accel_status status = mover.roles ? ACCEL_OK : fail_no_memory();

	for (size_t i = pass->hlo->count; !status && i--;)
		status = visit(&mover, pass->hlo->computations[i]);
	for (size_t i = 0; !status && i < mover.moved.count; i++)
		call_host_copies(&mover, mover.moved.at[i]);
	free(mover.roles);
	free(mover.moved.at);
	return status;
}
