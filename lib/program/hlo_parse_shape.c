/* SPDX-License-Identifier: MIT */
#include "program/hlo_parse.h"

static accel_status parse_shape(struct hlo_parser *p, unsigned depth, const struct hlo_shape **out);

bool hlo_shape_is_next(struct hlo_parser *p)
{
	struct lexer ahead = p->lex;

	if (lex_keyword(&ahead, "b") && *ahead.at == '(')
		return true;
	ahead = p->lex;
	return lex_char(&ahead, '(') || (lex_word(&ahead).size && lex_char(&ahead, '['));
}

static accel_dtype find_dtype(struct span type)
{
	for (accel_dtype dtype = 0; dtype < ACCEL_DTYPE_LIMIT; dtype++) {
		const char *name = accel_dtype_name(dtype);

		if (name && *name == *type.at && span_is(type, name))
			return dtype;
	}
	return 0;
}

static accel_status parse_dim(struct lexer *lex, struct hlo_shape *shape, int64_t *dims)
{
	int64_t *dim = &dims[shape->rank];
	uint32_t bit = 1u << shape->rank++;

	if (lex_char(lex, '?')) {
		shape->dynamic |= bit;
		*dim = -1;
		return ACCEL_OK;
	}
	if (lex->at[0] == '<' && lex->at[1] == '=') {
		shape->dynamic |= bit;
		lex->at += 2;
	}
	if (!is_digit(lex_peek(lex)) || !lex_integer(lex, dim))
		return lex_expected(lex, "a dimension from 0 to 2^63-1");
	return ACCEL_OK;
}

static accel_status parse_dims(struct lexer *lex, struct hlo_shape *shape, int64_t *dims)
{
	if (lex_char(lex, ']'))
		return ACCEL_OK;
	do {
		if (shape->rank == ACCEL_MAX_RANK)
			return lex_fail(lex, lex->at, "too many dimensions; the limit is %d",
					ACCEL_MAX_RANK);
		if (parse_dim(lex, shape, dims))
			return ACCEL_INVALID_ARGUMENT;
	} while (lex_char(lex, ','));
	return lex_char(lex, ']') ? ACCEL_OK : lex_expected(lex, "',' or ']' after a dimension");
}

/* After a signature, a brace opens the computation instead. */
static bool layout_is_next(struct lexer ahead)
{
	if (ahead.at[0] == '{' && ahead.at[1] == '}')
		return true;
	return lex_char(&ahead, '{') && (is_digit(lex_peek(&ahead)) || *ahead.at == ':');
}

/* The order of the dimensions is checked here. What follows a colon is only kept. */
static accel_status parse_layout(struct lexer *lex, uint32_t rank)
{
	lex_peek(lex);

	struct lexer inside = { lex->start, lex->at + 1 };
	const char *start = lex->at;
	uint64_t seen = 0;
	int64_t dim;

	if (lex_brackets(lex))
		return ACCEL_INVALID_ARGUMENT;
	for (uint32_t i = 0; i < rank; i++) {
		if ((!i || lex_char(&inside, ',')) && lex_integer(&inside, &dim) && dim >= 0 &&
		    dim < rank)
			seen |= UINT64_C(1) << dim;
	}
	if (seen != (UINT64_C(1) << rank) - 1 || (lex_peek(&inside) != '}' && *inside.at != ':'))
		return lex_fail(lex, start, "the layout must list each of the %u dimensions once",
				rank);
	return ACCEL_OK;
}

/* The text since start, without comments, or space that keeps nothing apart. */
static char *squeeze(struct hlo_parser *p, const char *start)
{
	static const char punctuation[] = "[]{}(),:=";
	struct lexer lex = { start, start };
	char *text = HLO_NEW(p->hlo, char, (size_t)(p->lex.at - start) + 1);

	for (char *out = text; out && lex.at < p->lex.at;) {
		const char *gap = lex.at;
		char c = lex_peek(&lex);

		if (lex.at != gap && !strchr(punctuation, c) && !strchr(punctuation, out[-1]))
			*out++ = ' ';
		if (lex.at < p->lex.at)
			*out++ = *lex.at++;
	}
	return text;
}

/* A module has few distinct shapes, so each is kept once. */
static const struct hlo_shape *keep(struct hlo_parser *p, struct span type, struct hlo_shape *shape)
{
	struct hlo_shape *kept = hlo_names_find(&p->shapes, type.at, (size_t)(p->lex.at - type.at));

	if (kept)
		return kept;
	shape->dtype = find_dtype(type);
	shape->type = hlo_word(p, type);
	shape->dims = HLO_DUP(p->hlo, shape->dims, shape->rank);
	shape->text = squeeze(p, type.at);
	if (!shape->type || !shape->dims || !shape->text)
		return NULL;
	kept = hlo_names_find(&p->shapes, shape->text, strlen(shape->text));
	if (kept)
		return kept;
	kept = HLO_DUP(p->hlo, shape, 1);
	return kept && hlo_names_add(&p->shapes, kept->text, kept) ? kept : NULL;
}

static accel_status parse_array_shape(struct hlo_parser *p, const struct hlo_shape **out)
{
	struct lexer *lex = &p->lex;
	struct span type = lex_word(lex);
	int64_t dims[ACCEL_MAX_RANK];
	struct hlo_shape shape = { .dims = dims };
	accel_status status;

	if (span_is(type, "b") && *lex->at == '(') {
		/* A buffer, b(f32[8]), counts as a scalar of a type that we lack. */
		status = lex_brackets(lex);
	} else if (type.size && lex_char(lex, '[')) {
		status = parse_dims(lex, &shape, dims);
		if (!status && layout_is_next(*lex))
			status = parse_layout(lex, shape.rank);
	} else {
		lex->at = type.at;
		status = lex_expected(lex, "a shape such as f32[4,3]");
	}
	if (status)
		return status;
	/* A string could hide a comment or a bracket from squeeze(). */
	if (memchr(type.at, '"', (size_t)(lex->at - type.at)))
		return lex_fail(lex, type.at, "a shape cannot hold a quotation mark");
	*out = keep(p, type, &shape);
	return *out ? ACCEL_OK : fail_no_memory();
}

static accel_status parse_tuple(struct hlo_parser *p, unsigned depth, struct hlo_shape *shape)
{
	size_t base = p->stack.count;

	if (depth == HLO_MAX_NESTING)
		return lex_fail(&p->lex, p->lex.at - 1, "tuples nest too deep; the limit is %d",
				HLO_MAX_NESTING);
	while (!lex_char(&p->lex, ')')) {
		const struct hlo_shape *element;

		if (p->stack.count > base && !lex_char(&p->lex, ','))
			return lex_expected(&p->lex, "',' or ')' in a tuple's shape");

		accel_status status = parse_shape(p, depth + 1, &element) ?: hlo_push(p, element);

		if (status)
			return status;
		if (element->nesting > shape->nesting)
			shape->nesting = element->nesting;
	}
	shape->nesting++;
	shape->is_tuple = true;
	shape->elements = hlo_pop(p, base, &shape->count);
	return shape->elements ? ACCEL_OK : fail_no_memory();
}

static accel_status parse_shape(struct hlo_parser *p, unsigned depth, const struct hlo_shape **out)
{
	if (!lex_char(&p->lex, '('))
		return parse_array_shape(p, out);

	struct hlo_shape *tuple = HLO_NEW(p->hlo, struct hlo_shape, 1);

	*out = tuple;
	return tuple ? parse_tuple(p, depth, tuple) : fail_no_memory();
}

accel_status hlo_parse_shape(struct hlo_parser *p, const struct hlo_shape **shape)
{
	return parse_shape(p, 0, shape);
}

accel_status hlo_parse_result(struct hlo_parser *p, const struct hlo_shape **result)
{
	if (lex_peek(&p->lex) != '-' || p->lex.at[1] != '>')
		return lex_expected(&p->lex, "'->' and the result's shape");
	p->lex.at += 2;
	return hlo_parse_shape(p, result);
}
