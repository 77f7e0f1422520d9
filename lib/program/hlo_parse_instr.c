/* SPDX-License-Identifier: MIT */
/* name = shape opcode(operands), attribute=value, ... */
#include "program/hlo_parse.h"

enum hlo_opcode hlo_find_opcode(const char *name)
{
	static const char *const names[] = {
		[HLO_ADD] = "add",
		[HLO_BITCAST] = "bitcast",
		[HLO_BROADCAST] = "broadcast",
		[HLO_CALL] = "call",
		[HLO_CONDITIONAL] = "conditional",
		[HLO_CONSTANT] = "constant",
		[HLO_COPY] = "copy",
		[HLO_CUSTOM_CALL] = "custom-call",
		[HLO_DIVIDE] = "divide",
		[HLO_DOT] = "dot",
		[HLO_GET_TUPLE_ELEMENT] = "get-tuple-element",
		[HLO_MAXIMUM] = "maximum",
		[HLO_MULTIPLY] = "multiply",
		[HLO_PARAMETER] = "parameter",
		[HLO_RESHAPE] = "reshape",
		[HLO_SUBTRACT] = "subtract",
		[HLO_TRANSPOSE] = "transpose",
		[HLO_TUPLE] = "tuple",
		[HLO_WHILE] = "while",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (names[i] && *names[i] == *name && !strcmp(names[i], name))
			return (enum hlo_opcode)i;
	}
	return HLO_OTHER;
}

static accel_status parse_operand(struct hlo_parser *p)
{
	const struct hlo_shape *shape = NULL;
	accel_status status = hlo_shape_is_next(p) ? hlo_parse_shape(p, &shape) : ACCEL_OK;

	if (status)
		return status;

	struct span name = lex_name(&p->lex);
	struct hlo_instr *operand = hlo_names_find(&p->instr_names, name.at, name.size);

	if (!name.size)
		return lex_expected(&p->lex, "an instruction's name");
	if (!operand)
		return lex_fail(&p->lex, name.at, "%s is not defined earlier in this computation",
				SPAN_TEXT(name));
	if (shape && !hlo_shape_compatible(shape, operand->shape))
		return lex_fail(&p->lex, name.at, "%s is %s, not %s", SPAN_TEXT(name),
				HLO_SHAPE_TEXT(operand->shape), HLO_SHAPE_TEXT(shape));
	return hlo_push(p, operand);
}

/* Reads what follows the opening bracket. */
static accel_status parse_operands(struct hlo_parser *p, char close, struct hlo_instr ***list,
				   size_t *count)
{
	size_t base = p->stack.count;

	while (!lex_char(&p->lex, close)) {
		if (p->stack.count > base && !lex_char(&p->lex, ','))
			return lex_expected(&p->lex, close == ')' ? "',' or ')'" : "',' or '}'");

		accel_status status = parse_operand(p);

		if (status)
			return status;
	}
	*list = hlo_pop(p, base, count);
	return *list ? ACCEL_OK : fail_no_memory();
}

static accel_status parse_arguments(struct hlo_parser *p, struct hlo_instr *instr)
{
	struct lexer *lex = &p->lex;
	int64_t number;

	if (lex_peek(lex) != '(')
		return lex_expected(lex, "'(' after the opcode");

	const char *inside = lex->at + 1;

	if (instr->opcode == HLO_CONSTANT) {
		if (lex_brackets(lex))
			return ACCEL_INVALID_ARGUMENT;
		instr->literal = hlo_text(p->hlo, inside, (size_t)(lex->at - 1 - inside));
		return instr->literal ? ACCEL_OK : fail_no_memory();
	}
	lex->at = inside;
	if (instr->opcode != HLO_PARAMETER)
		return parse_operands(p, ')', &instr->operands, &instr->operand_count);
	if (!is_digit(lex_peek(lex)) || !lex_integer(lex, &number))
		return lex_expected(lex, "the parameter's number");
	instr->parameter = (size_t)number;
	return lex_char(lex, ')') ? ACCEL_OK : lex_expected(lex, "')'");
}

static bool names_callees(const char *attr)
{
	static const char *const names[] = {
		"body",
		"branch_computations",
		"called_computations",
		"calls",
		"condition",
		"false_computation",
		"scatter",
		"select",
		"to_apply",
		"true_computation",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (*attr == *names[i] && !strcmp(attr, names[i]))
			return true;
	}
	return false;
}

static accel_status parse_callees(struct hlo_parser *p, size_t *count)
{
	bool list = lex_char(&p->lex, '{');

	if (list && lex_char(&p->lex, '}'))
		return ACCEL_OK;
	do {
		struct span name = lex_name(&p->lex);

		if (!name.size)
			return lex_expected(&p->lex, "a computation's name");
		if (!array_reserve(&p->references, 1))
			return fail_no_memory();
		*array_next(&p->references) = (struct reference){ name };
		++*count;
	} while (list && lex_char(&p->lex, ','));
	return !list || lex_char(&p->lex, '}') ? ACCEL_OK : lex_expected(&p->lex, "',' or '}'");
}

static bool is_scalar_shape(const char *text)
{
	struct lexer lex = { text, text };

	return lex_word(&lex).size && lex_char(&lex, '[') && lex_char(&lex, ']');
}

static accel_status parse_value(struct hlo_parser *p, bool of_instr, struct hlo_attr *attr)
{
	struct lexer *lex = &p->lex;
	struct span value;

	lex_peek(lex);

	const char *start = lex->at;
	accel_status status = of_instr && names_callees(attr->name)
				      ? parse_callees(p, &attr->callee_count)
				      : lex_value(lex, &value);

	/* A scalar literal has space in it too: f32[] 1.5 */
	if (!status && !strcmp(attr->name, "literal") && is_scalar_shape(start))
		status = lex_value(lex, &value);
	if (status)
		return status;
	if (!strcmp(attr->name, "entry_computation_layout") && !p->computation_names.count)
		p->entry_layout = start;
	attr->value = hlo_text(p->hlo, start, (size_t)(lex->at - start));
	return attr->value ? ACCEL_OK : fail_no_memory();
}

static accel_status parse_attr(struct hlo_parser *p, struct hlo_instr *instr,
			       struct hlo_attr *found, size_t *count)
{
	struct lexer *lex = &p->lex;
	struct span name = lex_word(lex);

	if (!name.size)
		return lex_expected(lex, "an attribute's name");
	if (!lex_char(lex, '='))
		return lex_expected(lex, "'=' after the attribute's name");
	if (instr && span_is(name, "control-predecessors")) {
		if (instr->predecessors)
			return lex_fail(lex, name.at, "control-predecessors is given twice");
		if (!lex_char(lex, '{'))
			return lex_expected(lex, "'{'");
		return parse_operands(p, '}', &instr->predecessors, &instr->predecessor_count);
	}
	if (*count == HLO_MAX_ATTRS)
		return lex_fail(lex, name.at, "too many attributes; the limit is %d",
				HLO_MAX_ATTRS);

	struct hlo_attr *attr = &found[*count];

	*attr = (struct hlo_attr){ hlo_word(p, name) };
	if (!attr->name)
		return fail_no_memory();
	if (hlo_attrs_find((struct hlo_attrs){ found, (*count)++ }, attr->name))
		return lex_fail(lex, name.at, "%s is given twice", SPAN_TEXT(name));
	return parse_value(p, instr, attr);
}

accel_status hlo_parse_attrs(struct hlo_parser *p, struct hlo_instr *instr, struct hlo_attrs *attrs)
{
	struct hlo_attr found[HLO_MAX_ATTRS];

	while (lex_char(&p->lex, ',')) {
		accel_status status = parse_attr(p, instr, found, &attrs->count);

		if (status)
			return status;
	}
	attrs->at = HLO_DUP(p->hlo, found, attrs->count);
	return attrs->at ? ACCEL_OK : fail_no_memory();
}

static accel_status parse_head(struct hlo_parser *p, struct hlo_instr *instr)
{
	struct lexer *lex = &p->lex;

	lex_peek(lex);

	struct place place = lex_place(lex, lex->at);
	struct span name = lex_name(lex);
	const struct hlo_instr *other = hlo_names_find(&p->instr_names, name.at, name.size);

	if (!name.size)
		return lex_expected(lex, "an instruction or '}'");
	if (!lex_char(lex, '='))
		return lex_expected(lex, "'=' after the instruction's name");
	if (other)
		return lex_fail(lex, place.at, "%s is already defined, on line %u", SPAN_TEXT(name),
				other->line);

	accel_status status = hlo_parse_shape(p, &instr->shape);

	if (status)
		return status;

	struct span opcode = lex_word(lex);

	if (!opcode.size)
		return lex_expected(lex, "an opcode");
	instr->line = place.line;
	instr->column = place.column;
	instr->name = hlo_text(p->hlo, name.at, name.size);
	instr->opcode_name = hlo_word(p, opcode);
	if (!instr->name || !instr->opcode_name)
		return fail_no_memory();
	instr->opcode = hlo_find_opcode(instr->opcode_name);
	return ACCEL_OK;
}

accel_status hlo_parse_instr(struct hlo_parser *p, struct hlo_instr *instr)
{
	size_t first = p->references.count;
	accel_status status = parse_head(p, instr) ?: parse_arguments(p, instr)
			      ?: hlo_parse_attrs(p, instr, &instr->attrs);

	if (status)
		return status;
	instr->callee_count = p->references.count - first;
	instr->callees = HLO_NEW(p->hlo, struct hlo_computation *, instr->callee_count);
	if (!instr->callees || !hlo_names_add(&p->instr_names, instr->name, instr))
		return fail_no_memory();
	for (size_t i = 0; i < instr->callee_count; i++)
		p->references.at[first + i].slot = &instr->callees[i];
	return hlo_resolve_async(p->hlo, instr);
}
