/* SPDX-License-Identifier: MIT */
#include "program/hlo_lex.h"

#include <stdlib.h>

const char *hlo_attrs_find(struct hlo_attrs attrs, const char *name)
{
	for (size_t i = 0; i < attrs.count; i++) {
		if (!strcmp(attrs.at[i].name, name))
			return attrs.at[i].value;
	}
	return NULL;
}

bool hlo_attrs_set(accel_hlo *hlo, struct hlo_attrs *attrs, struct hlo_attr attr)
{
	struct hlo_attr *made = HLO_NEW(hlo, struct hlo_attr, attrs->count + 1);
	size_t place = attrs->count;

	if (!made)
		return false;
	for (size_t i = 0; i < attrs->count; i++) {
		made[i] = attrs->at[i];
		if (!strcmp(made[i].name, attr.name))
			place = i;
	}
	made[place] = attr;
	*attrs = (struct hlo_attrs){ made, attrs->count + (place == attrs->count) };
	return true;
}

static bool filter(accel_hlo *hlo, struct hlo_attrs *attrs, const char *const *names, bool keep)
{
	struct hlo_attr *made = HLO_NEW(hlo, struct hlo_attr, attrs->count);
	size_t count = 0;

	if (!made)
		return false;
	for (size_t i = 0; i < attrs->count; i++) {
		const char *const *name = names;

		while (*name && strcmp(*name, attrs->at[i].name))
			name++;
		if ((*name != NULL) == keep)
			made[count++] = attrs->at[i];
	}
	*attrs = (struct hlo_attrs){ made, count };
	return true;
}

bool hlo_attrs_keep(accel_hlo *hlo, struct hlo_attrs *attrs, const char *const *names)
{
	return filter(hlo, attrs, names, true);
}

bool hlo_attrs_drop(accel_hlo *hlo, struct hlo_attrs *attrs, const char *const *names)
{
	return filter(hlo, attrs, names, false);
}

/* The next byte of a string that lex_value() has passed; -1 at the closing quote. */
static int next_byte(const char **at)
{
	unsigned char c = (unsigned char)*(*at)++;

	return c == '"' ? -1 : c == '\\' ? lex_escape(at) : c;
}

size_t hlo_unquote(const char *value, char *out)
{
	size_t size = 0;

	if (*value != '"')
		return (size_t)(stpcpy(out, value) - out);
	value++;
	for (int c; (c = next_byte(&value)) >= 0;)
		out[size++] = (char)c;
	out[size] = '\0';
	return size;
}

static bool value_is(struct span value, const char *text)
{
	const char *at = value.at + 1;

	if (*value.at != '"')
		return span_is(value, text);
	for (; *text; text++) {
		if (next_byte(&at) != (unsigned char)*text)
			return false;
	}
	return *at == '"';
}

const char *hlo_attr(const struct hlo_instr *instr, const char *name)
{
	return hlo_attrs_find(instr->attrs, name);
}

bool hlo_attr_is(const struct hlo_instr *instr, const char *name, const char *text)
{
	const char *value = hlo_attr(instr, name);

	return value && value_is((struct span){ value, strlen(value) }, text);
}

accel_status hlo_attr_string(const struct hlo_instr *instr, const char *name, char **text,
			     size_t *size)
{
	const char *value = hlo_attr(instr, name);

	*text = value ? malloc(strlen(value) + 1) : NULL;

	size_t length = *text ? hlo_unquote(value, *text) : 0;

	if (size)
		*size = length;
	return value && !*text ? fail_no_memory() : ACCEL_OK;
}

static bool read_ints(const char *text, int64_t *values, size_t max, size_t *count)
{
	struct lexer lex = { text, text };
	bool list = lex_char(&lex, '{');

	if (list && lex_char(&lex, '}'))
		return !lex_peek(&lex);
	do {
		if (*count == max || !lex_integer(&lex, &values[*count]))
			return false;
		++*count;
	} while (list && lex_char(&lex, ','));
	return (!list || lex_char(&lex, '}')) && !lex_peek(&lex);
}

accel_status hlo_attr_ints(const struct hlo_instr *instr, const char *name, int64_t *values,
			   size_t max, size_t *count)
{
	const char *value = hlo_attr(instr, name);

	*count = 0;
	if (!value || read_ints(value, values, max, count))
		return ACCEL_OK;
	*count = 0;
	return hlo_fail(instr, ACCEL_INVALID_ARGUMENT, "%s=%s: expected at most %zu integer%s",
			name, EXCERPT(value, strlen(value)), max, max == 1 ? "" : "s");
}

bool hlo_frontend_attr_is(const struct hlo_instr *instr, const char *key, const char *text)
{
	const char *attrs = hlo_attr(instr, "frontend_attributes");
	struct lexer lex = { attrs, attrs };

	if (!attrs || !lex_char(&lex, '{'))
		return false;
	do {
		struct span name = lex_word(&lex);
		struct span value;

		if (!lex_char(&lex, '=') || lex_value(&lex, &value))
			return false;
		if (span_is(name, key))
			return value_is(value, text);
	} while (lex_char(&lex, ','));
	return false;
}

bool hlo_is_custom_call(const struct hlo_instr *instr, const char *target)
{
	return instr->opcode == HLO_CUSTOM_CALL && hlo_attr_is(instr, "custom_call_target", target);
}

bool hlo_is_host_start(const struct hlo_instr *instr)
{
	return instr->opcode == HLO_ASYNC_START &&
	       hlo_attr_is(instr, "async_execution_thread", HLO_HOST_THREAD);
}
