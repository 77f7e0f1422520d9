/* SPDX-License-Identifier: MIT */
/* Copying, ordering and freeing a module. */
#include "program/hlo_edit.h"

#include <stdlib.h>

/* The depth of a computation whose callees are still being visited. */
#define OPEN SIZE_MAX

void hlo_blame(const struct hlo_instr *instr)
{
	error_set("%u:%u: %s: %s", instr->line, instr->column, HLO_NAME(instr), error_message());
}

void accel_hlo_destroy(accel_hlo *hlo)
{
	if (!hlo)
		return;
	hlo_pool_release(hlo->pool);
	free(hlo);
}

/* The clone's counterparts of a list of instructions. */
static struct hlo_instr **map_instrs(accel_hlo *hlo, const struct hlo_computation *clone,
				     struct hlo_instr *const *list, size_t count)
{
	struct hlo_instr **mapped = HLO_NEW(hlo, struct hlo_instr *, count);

	for (size_t i = 0; mapped && i < count; i++)
		mapped[i] = clone->instrs[list[i]->index];
	return mapped;
}

/* Text, shapes and arrays of attributes never change, so they are shared. */
struct hlo_computation *hlo_clone(accel_hlo *hlo, const struct hlo_computation *computation)
{
	struct hlo_computation *clone = HLO_DUP(hlo, computation, 1);

	if (!clone)
		return NULL;
	clone->instrs = HLO_NEW(hlo, struct hlo_instr *, clone->count);
	if (!clone->instrs)
		return NULL;
	for (size_t i = 0; i < clone->count; i++) {
		struct hlo_instr *instr = HLO_DUP(hlo, computation->instrs[i], 1);

		if (!instr)
			return NULL;
		clone->instrs[i] = instr;
		instr->operands = map_instrs(hlo, clone, instr->operands, instr->operand_count);
		instr->predecessors =
			map_instrs(hlo, clone, instr->predecessors, instr->predecessor_count);
		instr->callees = HLO_DUP(hlo, instr->callees, instr->callee_count);
		if (!instr->operands || !instr->predecessors || !instr->callees)
			return NULL;
	}
	clone->root = clone->instrs[clone->root->index];
	clone->parameters = map_instrs(hlo, clone, clone->parameters, clone->parameter_count);
	return clone->parameters ? clone : NULL;
}

static bool clone_computations(accel_hlo *copy, const accel_hlo *hlo)
{
	copy->computations = HLO_NEW(copy, struct hlo_computation *, hlo->count);
	if (!copy->computations)
		return false;
	for (size_t i = 0; i < hlo->count; i++) {
		struct hlo_computation *clone = hlo_clone(copy, hlo->computations[i]);

		if (!clone)
			return false;
		copy->computations[i] = clone;
		for (size_t j = 0; j < clone->count; j++) {
			struct hlo_instr *instr = clone->instrs[j];

			for (size_t k = 0; k < instr->callee_count; k++)
				instr->callees[k] = copy->computations[instr->callees[k]->index];
		}
	}
	copy->entry = copy->computations[hlo->entry->index];
	return true;
}

accel_status hlo_copy(const accel_hlo *hlo, accel_hlo **copy)
{
	accel_hlo *made = malloc(sizeof(*made));

	*copy = NULL;
	if (!made)
		return fail_no_memory();
	*made = *hlo;
	made->pool = hlo_pool_create(hlo->pool);
	if (!made->pool || !clone_computations(made, hlo)) {
		accel_hlo_destroy(made);
		return fail_no_memory();
	}
	*copy = made;
	return ACCEL_OK;
}

/* A chain of calls may be as long as the module, so the search keeps its own stack. */
struct visit {
	struct hlo_computation *computation;
	size_t instr;
	size_t callee;
	size_t deepest;
};

/* The first callee that is not finished, or NULL. */
static struct hlo_computation *next_callee(struct visit *visit)
{
	for (; visit->instr < visit->computation->count; visit->instr++, visit->callee = 0) {
		const struct hlo_instr *instr = visit->computation->instrs[visit->instr];

		for (; visit->callee < instr->callee_count; visit->callee++) {
			struct hlo_computation *callee = instr->callees[visit->callee];

			if (!callee->depth || callee->depth == OPEN)
				return callee;
			if (callee->depth > visit->deepest)
				visit->deepest = callee->depth;
		}
	}
	return NULL;
}

static accel_status number_from(struct hlo_computation *first, struct visit *stack, size_t *next)
{
	size_t height = 1;

	stack[0] = (struct visit){ first };
	while (height) {
		struct visit *top = &stack[height - 1];

		top->computation->depth = OPEN;

		struct hlo_computation *callee = next_callee(top);

		if (!callee) {
			top->computation->depth = top->deepest + 1;
			top->computation->index = (*next)++;
			height--;
		} else if (callee->depth == OPEN) {
			return hlo_fail(top->computation->instrs[top->instr],
					ACCEL_INVALID_ARGUMENT,
					"call cycle: %s calls itself by way of this instruction",
					HLO_NAME(callee));
		} else {
			stack[height++] = (struct visit){ callee };
		}
	}
	return ACCEL_OK;
}

accel_status hlo_sort(accel_hlo *hlo)
{
	struct hlo_computation **sorted = HLO_NEW(hlo, struct hlo_computation *, hlo->count);
	struct visit *stack = calloc(hlo->count, sizeof(*stack));
	accel_status status = sorted && stack ? ACCEL_OK : fail_no_memory();
	size_t next = 0;

	for (size_t i = 0; i < hlo->count; i++)
		hlo->computations[i]->depth = 0;
	for (size_t i = 0; !status && i < hlo->count; i++) {
		struct hlo_computation *computation = hlo->computations[i];

		if (!computation->depth)
			status = number_from(computation, stack, &next);
		sorted[computation->index] = computation;
	}
	free(stack);
	if (!status)
		hlo->computations = sorted;
	return status;
}
