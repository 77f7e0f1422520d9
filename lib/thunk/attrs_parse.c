/* SPDX-License-Identifier: MIT */
/* MLIR attribute dictionaries, by recursive descent. */
#include "thunk/attrs_parse.h"

#include "thunk/excerpt.h"

#include <string.h>

static accel_status parse_entries(struct parser *p, accel_attrs *dict);

accel_status parser_allocate(struct parser *p, const char *at, struct attr *attr, unsigned kind,
			     accel_dtype dtype, uint64_t count)
{
	accel_status status = attr_allocate(attr, kind, dtype, count, &p->used);

	return status ? located(p, at, status) : ACCEL_OK;
}

static accel_status parse_dict(struct parser *p, struct attr *attr)
{
	if (p->depth == ACCEL_MAX_ATTR_DEPTH) {
		error_set("dictionaries may nest only %d deep", ACCEL_MAX_ATTR_DEPTH);
		return located(p, p->at, ACCEL_RESOURCE_EXHAUSTED);
	}
	return parser_allocate(p, p->at++, attr, ACCEL_ATTR_DICT, 0, 0)
		       ?: parse_entries(p, attr->dict);
}

static accel_status parse_string(struct parser *p, struct attr *attr)
{
	const char *start = p->at;
	size_t size;
	accel_status status = scan_string(p, NULL, &size);

	if (!status)
		status = parser_allocate(p, start, attr, ACCEL_ATTR_STRING, 0, size);
	if (status)
		return status;
	p->at = start;
	return scan_string(p, attr->data, &size);
}

static accel_status parse_bool(struct parser *p, struct attr *attr, bool value)
{
	accel_status status = parser_allocate(p, p->at, attr, ACCEL_ATTR_SCALAR, ACCEL_PRED, 1);

	if (!status)
		store_bits(value, ACCEL_PRED, attr->data, 0);
	return status;
}

static accel_status parse_scalar(struct parser *p, struct attr *attr, const struct number *number)
{
	const struct number_type *type = default_type(number);
	accel_status status = scan_char(p, ':') ? parse_type(p, &type) : ACCEL_OK;

	if (!status)
		status = parser_allocate(p, number->text.at, attr, ACCEL_ATTR_SCALAR, type->dtype,
					 1);
	return status ?: store_number(p, number, type, attr->data, 0);
}

static accel_status parse_word(struct parser *p, struct attr *attr)
{
	struct span word = scan_word(p);

	if (!word.size)
		return expected(p, "a value");
	if (span_is(word, "true") || span_is(word, "false"))
		return parse_bool(p, attr, *word.at == 't');
	if (span_is(word, "array"))
		return parse_array(p, attr);
	if (span_is(word, "dense"))
		return parse_dense(p, attr);
	if (span_is(word, "True") || span_is(word, "False"))
		return refuse(p, word.at, "write %s in lower case",
			      *word.at == 'T' ? "true" : "false");
	if (scan_peek(p) == '<')
		return refuse(p, word.at, "%s<...> is not supported; use array<...> or dense<...>",
			      EXCERPT(word.at, word.size));
	return refuse(p, word.at, "%s is not a supported value; a string needs double quotes",
		      EXCERPT(word.at, word.size));
}

static accel_status parse_value(struct parser *p, struct attr *attr)
{
	struct number number;

	switch (scan_peek(p)) {
	case '{':
		return parse_dict(p, attr);
	case '"':
		return parse_string(p, attr);
	case '[':
	case '(':
		return refuse(p, p->at,
			      "plain lists are not supported; write array<i64: 1, 2> or "
			      "array<f32: 1.0, 2.0>");
	default:
		return scan_number(p, &number) ? parse_scalar(p, attr, &number)
					       : parse_word(p, attr);
	}
}

/* The caller destroys *attr, also after a failure. */
static accel_status parse_key(struct parser *p, struct attr **attr)
{
	struct span key = scan_word(p);
	bool quoted = !key.size;

	if (quoted && scan_peek(p) != '"')
		return expected(p, "a key or '}'");

	accel_status status = quoted ? scan_string(p, NULL, &key.size) : ACCEL_OK;

	if (status)
		return status;
	status = attr_create(key.size, &p->used, attr);
	if (status)
		return located(p, key.at, status);
	if (!quoted) {
		memcpy((*attr)->name, key.at, key.size);
		return ACCEL_OK;
	}
	p->at = key.at;
	status = scan_string(p, (*attr)->name, &key.size);
	if (!status && (!key.size || strlen((*attr)->name) != key.size))
		return refuse(p, key.at, "a key cannot be empty or hold a NUL");
	return status;
}

static accel_status parse_assignment(struct parser *p, struct attr *attr)
{
	int next = scan_peek(p);

	if (next == ',' || next == '}')
		return refuse(p, p->at, "the key has no value; for a flag, write = true after it");
	if (next == '-' || next >= 0x80)
		return expected(p,
				"'=' (a key with other characters than a-z, A-Z, 0-9, _, $ and . "
				"needs double quotes)");
	if (!scan_char(p, '='))
		return expected(p, "'=' after the key");

	accel_status status = parse_value(p, attr);

	if (status)
		return status;
	return scan_char(p, ',') || scan_peek(p) == '}' ? ACCEL_OK : expected(p, "',' or '}'");
}

static accel_status parse_entry(struct parser *p, accel_attrs *dict)
{
	const char *start = p->at;
	struct attr *attr = NULL;
	accel_status status = parse_key(p, &attr);

	if (!status) {
		p->keys[p->depth++] = attr->name;
		if (attrs_contains(dict, attr->name))
			status = refuse(p, start, "the key appears twice");
		else
			status = parse_assignment(p, attr);
		p->depth--;
	}
	if (status)
		attr_destroy(attr);
	else
		attrs_insert(dict, attr);
	return status;
}

/* Reads what follows a '{'. */
static accel_status parse_entries(struct parser *p, accel_attrs *dict)
{
	accel_status status = ACCEL_OK;

	while (!status && !scan_char(p, '}'))
		status = parse_entry(p, dict);
	return status;
}

static bool starts_with(const struct parser *p, const char *bytes)
{
	return (size_t)(p->end - p->start) >= strlen(bytes) &&
	       !memcmp(p->start, bytes, strlen(bytes));
}

static accel_status parse_text(struct parser *p, accel_attrs *dict)
{
	if (starts_with(p, "\xff\xfe") || starts_with(p, "\xfe\xff"))
		return refuse(p, p->at, "the text is UTF-16; save it as UTF-8");
	if (starts_with(p, "\xef\xbb\xbf"))
		p->at = p->start += 3;
	if (scan_peek(p) < 0)
		return ACCEL_OK;
	if (!scan_char(p, '{'))
		return expected(p, "a dictionary in braces, as in {eps = 1.0e-5 : f32}");

	accel_status status = parse_entries(p, dict);

	if (!status && scan_peek(p) >= 0)
		return expected(p, "nothing after the dictionary");
	return status;
}

accel_status accel_attrs_parse(const char *text, size_t size, accel_attrs **attrs)
{
	struct parser p = { .used = attrs_encoded_size(NULL) };
	accel_attrs *dict;

	if (attrs)
		*attrs = NULL;
	if (!attrs || (!text && size))
		return fail(ACCEL_INVALID_ARGUMENT, "accel_attrs_parse: %s is NULL",
			    attrs ? "text" : "attrs");
	p.start = p.at = text ?: "";
	p.end = p.start + size;
	p.c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	if (!p.c_locale)
		return fail_no_memory();

	accel_status status = accel_attrs_create(&dict) ?: parse_text(&p, dict);

	freelocale(p.c_locale);
	if (status)
		accel_attrs_destroy(dict);
	else
		*attrs = dict;
	return status;
}
