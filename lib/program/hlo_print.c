/* SPDX-License-Identifier: MIT */
/* Names get a %, without which XLA would take some of them, such as inf, for keywords. */
#include "core/array.h"
#include "program/hlo.h"

#include <stdio.h>
#include <string.h>

struct printer {
	ARRAY_OF(char) text;
	accel_status status;
};

static void put(struct printer *out, const char *text)
{
	size_t size = out->status ? 0 : strlen(text);

	if (!size)
		return;
	if (out->text.count + size > ACCEL_MAX_HLO_SIZE) {
		out->status = fail(ACCEL_RESOURCE_EXHAUSTED,
				   "the printed text is too large; the limit is %d MiB",
				   (int)(ACCEL_MAX_HLO_SIZE >> 20));
	} else if (!array_reserve(&out->text, size + 1)) {
		out->status = fail_no_memory();
	} else {
		memcpy(out->text.at + out->text.count, text, size + 1);
		out->text.count += size;
	}
}

static void put_shape(struct printer *out, const struct hlo_shape *shape)
{
	if (!shape->is_tuple) {
		put(out, shape->text);
		return;
	}
	put(out, "(");
	for (size_t i = 0; i < shape->count && !out->status; i++) {
		put(out, i ? ", " : "");
		put_shape(out, shape->elements[i]);
	}
	put(out, ")");
}

static void put_names(struct printer *out, struct hlo_instr *const *instrs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		put(out, i ? ", %" : "%");
		put(out, instrs[i]->name);
	}
}

static void put_attrs(struct printer *out, struct hlo_attrs attrs,
		      struct hlo_computation *const *callees)
{
	for (size_t i = 0; i < attrs.count; i++) {
		const struct hlo_attr *attr = &attrs.at[i];
		bool list = *attr->value == '{';

		put(out, ", ");
		put(out, attr->name);
		put(out, "=");
		if (!callees || !attr->callee_count) {
			put(out, attr->value);
			continue;
		}
		put(out, list ? "{" : "");
		for (size_t j = 0; j < attr->callee_count; j++) {
			put(out, j ? ", %" : "%");
			put(out, (*callees++)->name);
		}
		put(out, list ? "}" : "");
	}
}

static void put_instr(struct printer *out, const struct hlo_instr *instr)
{
	bool is_short = instr->opcode == HLO_ASYNC_START && instr->callees[0]->implied;
	char number[24];

	put(out, instr->name);
	put(out, " = ");
	put_shape(out, instr->shape);
	put(out, " ");
	put(out, instr->opcode_name);
	put(out, "(");
	if (instr->opcode == HLO_PARAMETER) {
		snprintf(number, sizeof(number), "%zu", instr->parameter);
		put(out, number);
	}
	put(out, instr->literal ?: "");
	put_names(out, instr->operands, instr->operand_count);
	put(out, ")");
	put_attrs(out, instr->attrs, is_short ? instr->callees[0]->root->callees : instr->callees);
	if (instr->predecessor_count) {
		put(out, ", control-predecessors={");
		put_names(out, instr->predecessors, instr->predecessor_count);
		put(out, "}");
	}
	put(out, "\n");
}

static void put_computation(struct printer *out, const struct hlo_computation *computation,
			    bool entry)
{
	put(out, entry ? "\nENTRY %" : "\n%");
	put(out, computation->name);
	put(out, " {\n");
	for (size_t i = 0; i < computation->count; i++) {
		put(out, computation->instrs[i] == computation->root ? "  ROOT %" : "  %");
		put_instr(out, computation->instrs[i]);
	}
	put(out, "}");
	put_attrs(out, computation->attrs, NULL);
	put(out, "\n");
}

static void put_module(struct printer *out, const accel_hlo *hlo)
{
	put(out, "HloModule ");
	put(out, hlo->name);
	put_attrs(out, hlo->attrs, NULL);
	put(out, "\n");
	if (hlo->tables) {
		put(out, "\n");
		put(out, hlo->tables);
		put(out, "\n");
	}
	for (size_t i = 0; i < hlo->count; i++) {
		const struct hlo_computation *computation = hlo->computations[i];

		if (!computation->implied)
			put_computation(out, computation, computation == hlo->entry);
	}
}

accel_status accel_hlo_print(const accel_hlo *hlo, char **text, size_t *size)
{
	struct printer out = { 0 };

	if (text)
		*text = NULL;
	if (size)
		*size = 0;
	if (!hlo || !text)
		return fail(ACCEL_INVALID_ARGUMENT, "accel_hlo_print: %s is NULL",
			    hlo ? "text" : "hlo");
	put_module(&out, hlo);
	if (out.status) {
		free(out.text.at);
		return out.status;
	}
	*text = out.text.at;
	if (size)
		*size = out.text.count;
	return ACCEL_OK;
}
