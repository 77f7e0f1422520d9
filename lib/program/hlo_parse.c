/* SPDX-License-Identifier: MIT */
/* A module and its computations. */
#include "program/hlo_parse.h"

const char *hlo_word(struct hlo_parser *p, struct span word)
{
	char *kept = hlo_names_find(&p->words, word.at, word.size);

	if (kept)
		return kept;
	kept = hlo_text(p->hlo, word.at, word.size);
	return kept && hlo_names_add(&p->words, kept, kept) ? kept : NULL;
}

accel_status hlo_push(struct hlo_parser *p, const void *item)
{
	if (!array_reserve(&p->stack, 1))
		return fail_no_memory();
	*array_next(&p->stack) = (void *)item;
	return ACCEL_OK;
}

void *hlo_pop(struct hlo_parser *p, size_t base, size_t *count)
{
	*count = p->stack.count - base;
	p->stack.count = base;
	return HLO_DUP(p->hlo, *count ? &p->stack.at[base] : NULL, *count);
}

static accel_status add_computation(struct hlo_parser *p, struct hlo_computation *computation)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	if (!array_reserve(&p->computations, 1))
		return fail_no_memory();
	*array_next(&p->computations) = computation;
	return ACCEL_OK;
}

static accel_status parse_line(struct hlo_parser *p, struct hlo_computation *computation)
{
	struct hlo_instr *instr = HLO_NEW(p->hlo, struct hlo_instr, 1);
	bool root = lex_keyword(&p->lex, "ROOT");

	if (!instr)
		return fail_no_memory();
	instr->index = p->stack.count;

	accel_status status = hlo_parse_instr(p, instr) ?: hlo_push(p, instr);

	if (status)
		return status;
	if (root && computation->root)
		return hlo_fail(instr, ACCEL_INVALID_ARGUMENT, "the ROOT is already %s, on line %u",
				HLO_NAME(computation->root), computation->root->line);
	if (root)
		computation->root = instr;
	computation->parameter_count += instr->opcode == HLO_PARAMETER;
	if (instr->opcode == HLO_ASYNC_START && instr->callees[0])
		return add_computation(p, instr->callees[0]);
	return ACCEL_OK;
}

static accel_status list_parameters(accel_hlo *hlo, struct hlo_computation *computation)
{
	size_t count = computation->parameter_count;

	computation->parameters = HLO_NEW(hlo, struct hlo_instr *, count);
	if (!computation->parameters)
		return fail_no_memory();
	for (size_t i = 0; i < computation->count; i++) {
		struct hlo_instr *instr = computation->instrs[i];

		if (instr->opcode != HLO_PARAMETER)
			continue;
		if (instr->parameter >= count || computation->parameters[instr->parameter])
			return hlo_fail(instr, ACCEL_INVALID_ARGUMENT,
					"parameter(%zu): those of %s must be numbered 0 to %zu, "
					"each once",
					instr->parameter, HLO_NAME(computation), count - 1);
		computation->parameters[instr->parameter] = instr;
	}
	return ACCEL_OK;
}

static accel_status parse_body(struct hlo_parser *p, struct hlo_computation *computation)
{
	if (!lex_char(&p->lex, '{'))
		return lex_expected(&p->lex, "'{' to open the computation");
	while (!lex_char(&p->lex, '}')) {
		accel_status status = parse_line(p, computation);

		if (status)
			return status;
	}
	hlo_names_clear(&p->instr_names);
	computation->instrs = hlo_pop(p, 0, &computation->count);
	if (!computation->instrs)
		return fail_no_memory();
	if (!computation->count)
		return lex_fail(&p->lex, p->lex.at - 1, "%s has no instructions",
				HLO_NAME(computation));
	if (!computation->root)
		computation->root = computation->instrs[computation->count - 1];
	return list_parameters(p->hlo, computation);
}

/* "(a: f32[2]) -> f32[2]" only repeats the body. As in XLA, just the result is held to that. */
static accel_status parse_signature(struct hlo_parser *p, const struct hlo_shape **result)
{
	for (bool first = true; !lex_char(&p->lex, ')'); first = false) {
		const struct hlo_shape *shape;

		if (!first && !lex_char(&p->lex, ','))
			return lex_expected(&p->lex, "',' or ')' in the signature");
		if (!lex_name(&p->lex).size || !lex_char(&p->lex, ':'))
			return lex_expected(&p->lex, "a parameter such as x: f32[4]");

		accel_status status = hlo_parse_shape(p, &shape);

		if (status)
			return status;
	}
	return hlo_parse_result(p, result);
}

static accel_status parse_title(struct hlo_parser *p, struct hlo_computation *computation)
{
	struct lexer *lex = &p->lex;
	bool entry = lex_keyword(lex, "ENTRY");
	struct span name = lex_name(lex);
	struct place place = lex_place(lex, name.at);
	const struct hlo_computation *other =
		hlo_names_find(&p->computation_names, name.at, name.size);

	if (!name.size)
		return lex_expected(lex, "a computation");
	if (span_is(name, "HloModule") && name.at[-1] != '%')
		return lex_fail(lex, name.at, "a second module starts here; a text holds only one");
	if (other)
		return lex_fail(lex, name.at, "%s is already defined, on line %u", SPAN_TEXT(name),
				other->line);
	if (entry && p->hlo->entry)
		return lex_fail(lex, name.at, "the ENTRY is already %s, on line %u",
				HLO_NAME(p->hlo->entry), p->hlo->entry->line);
	if (entry)
		p->hlo->entry = computation;
	computation->name = hlo_text(p->hlo, name.at, name.size);
	computation->line = place.line;
	computation->column = place.column;
	computation->thread = HLO_MAIN_THREAD;
	if (!computation->name ||
	    !hlo_names_add(&p->computation_names, computation->name, computation))
		return fail_no_memory();
	return ACCEL_OK;
}

static accel_status parse_computation(struct hlo_parser *p)
{
	struct hlo_computation *computation = HLO_NEW(p->hlo, struct hlo_computation, 1);
	const struct hlo_shape *result = NULL;
	accel_status status = computation ? parse_title(p, computation) : fail_no_memory();

	if (!status && lex_char(&p->lex, '('))
		status = parse_signature(p, &result);
	if (!status)
		status =
			parse_body(p, computation) ?: hlo_parse_attrs(p, NULL, &computation->attrs);
	if (status)
		return status;
	if (result && !hlo_shape_compatible(result, computation->root->shape))
		return hlo_fail(computation->root, ACCEL_INVALID_ARGUMENT,
				"the root is %s, but the signature of %s says %s",
				HLO_SHAPE_TEXT(computation->root->shape), HLO_NAME(computation),
				HLO_SHAPE_TEXT(result));

	const char *thread = hlo_attrs_find(computation->attrs, "execution_thread");

	if (thread && !hlo_set_thread(p->hlo, computation, thread))
		return fail_no_memory();
	return add_computation(p, computation);
}

static accel_status link_computations(struct hlo_parser *p)
{
	accel_hlo *hlo = p->hlo;

	for (size_t i = 0; i < p->references.count; i++) {
		struct span name = p->references.at[i].name;
		void *callee = hlo_names_find(&p->computation_names, name.at, name.size);

		if (!callee)
			return lex_fail(&p->lex, name.at, "there is no computation named %s",
					SPAN_TEXT(name));
		*p->references.at[i].slot = callee;
	}
	hlo->computations = p->computations.at;
	hlo->count = p->computations.count;
	if (!hlo->entry)
		hlo->entry = hlo->computations[hlo->count - 1];
	return hlo_sort(hlo);
}

static accel_status parse_module(struct hlo_parser *p)
{
	accel_status status = hlo_check_format(p->lex.start) ?: hlo_parse_header(p);

	if (status)
		return status;
	do
		status = parse_computation(p);
	while (!status && lex_peek(&p->lex));
	return status ?: link_computations(p) ?: hlo_check_entry(p);
}

static accel_status parse(const char *text, accel_hlo *hlo)
{
	struct hlo_parser p = { .lex = { text, text }, .hlo = hlo };

	hlo->pool = hlo_pool_create(NULL);

	accel_status status = hlo->pool ? parse_module(&p) : fail_no_memory();

	hlo_names_clear(&p.computation_names);
	hlo_names_clear(&p.instr_names);
	hlo_names_clear(&p.shapes);
	hlo_names_clear(&p.words);
	free(p.computations.at);
	free(p.references.at);
	free(p.stack.at);
	return status;
}

accel_status accel_hlo_parse(const void *text, size_t size, accel_hlo **hlo)
{
	if (hlo)
		*hlo = NULL;
	if (!hlo || (!text && size))
		return fail(ACCEL_INVALID_ARGUMENT, "accel_hlo_parse: %s is NULL",
			    hlo ? "text" : "hlo");

	accel_hlo *made = calloc(1, sizeof(*made));
	char *clean;

	if (!made)
		return fail_no_memory();

	accel_status status = hlo_decode(text ?: "", size, &clean) ?: parse(clean, made);

	free(clean);
	if (status)
		accel_hlo_destroy(made);
	else
		*hlo = made;
	return status;
}
