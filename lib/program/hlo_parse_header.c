/* SPDX-License-Identifier: MIT */
/* What comes before the computations: the HloModule line and the debug tables. */
#include "program/hlo_parse.h"

#define ENTRY_LAYOUT "entry_computation_layout"

/* Reads the attribute a second time, where it stands, so that errors have their place. */
static accel_status parse_entry_layout(struct hlo_parser *p)
{
	const char *resume = p->lex.at;
	accel_hlo *hlo = p->hlo;

	p->lex.at = p->entry_layout;
	if (!lex_char(&p->lex, '{') || lex_peek(&p->lex) != '(')
		return lex_expected(&p->lex, "{(parameters)->result}");

	accel_status status = hlo_parse_shape(p, &hlo->entry_parameters)
				      ?: hlo_parse_result(p, &hlo->entry_result);

	if (!status && !lex_char(&p->lex, '}'))
		return lex_expected(&p->lex, "'}'");
	p->lex.at = resume;
	return status;
}

/* A table is a title and numbered rows. One that we do not know must have a row. */
static bool take_title(struct lexer *lex)
{
	struct lexer ahead = *lex;
	struct span title = lex_word(&ahead);
	bool known = span_is(title, "FileNames") || span_is(title, "FunctionNames") ||
		     span_is(title, "FileLocations") || span_is(title, "StackFrames");
	char next = lex_peek(&ahead);

	if (!title.size || !(is_digit(next) || (known && next != '{' && next != '(')))
		return false;
	lex->at = title.at + title.size;
	return true;
}

static accel_status parse_tables(struct hlo_parser *p)
{
	struct lexer *lex = &p->lex;
	struct span row;
	int64_t number;

	lex_peek(lex);

	const char *start = lex->at;
	const char *end = start;

	while (take_title(lex)) {
		for (end = lex->at; lex_integer(lex, &number); end = lex->at) {
			if (lex_value(lex, &row))
				return ACCEL_INVALID_ARGUMENT;
		}
	}
	if (end == start)
		return ACCEL_OK;
	p->hlo->tables = hlo_text(p->hlo, start, (size_t)(end - start));
	return p->hlo->tables ? ACCEL_OK : fail_no_memory();
}

accel_status hlo_parse_header(struct hlo_parser *p)
{
	accel_hlo *hlo = p->hlo;

	hlo->name = "unnamed";
	if (!lex_keyword(&p->lex, "HloModule"))
		return ACCEL_OK;

	struct span name = lex_name(&p->lex);

	if (!name.size)
		return lex_expected(&p->lex, "the module's name");
	hlo->name = hlo_text(hlo, name.at, name.size);
	if (!hlo->name)
		return fail_no_memory();

	accel_status status = hlo_parse_attrs(p, NULL, &hlo->attrs);

	if (!status && p->entry_layout)
		status = parse_entry_layout(p);
	return status ?: parse_tables(p);
}

static accel_status check_shape(const struct hlo_instr *instr, const struct hlo_shape *shape)
{
	if (hlo_shape_compatible(instr->shape, shape))
		return ACCEL_OK;
	return hlo_fail(instr, ACCEL_INVALID_ARGUMENT, "it is %s, but " ENTRY_LAYOUT " says %s",
			HLO_SHAPE_TEXT(instr->shape), HLO_SHAPE_TEXT(shape));
}

accel_status hlo_check_entry(struct hlo_parser *p)
{
	const struct hlo_shape *parameters = p->hlo->entry_parameters;
	const struct hlo_computation *entry = p->hlo->entry;

	if (!parameters)
		return ACCEL_OK;
	if (parameters->count != entry->parameter_count)
		return lex_fail(&p->lex, p->entry_layout,
				ENTRY_LAYOUT " lists %zu parameters, but %s has %zu",
				parameters->count, HLO_NAME(entry), entry->parameter_count);
	for (size_t i = 0; i < parameters->count; i++) {
		if (check_shape(entry->parameters[i], parameters->elements[i]))
			return ACCEL_INVALID_ARGUMENT;
	}
	return check_shape(entry->root, p->hlo->entry_result);
}
