/* SPDX-License-Identifier: MIT */
/* Space, words and strings of attribute text, and the place of an error in it. */
#include "thunk/attrs_parse.h"
#include "thunk/excerpt.h"

#include <stdio.h>
#include <string.h>

/* A message has room for the innermost keys only. */
#define SHOWN_KEYS 4

int byte_at(const struct parser *p, const char *at)
{
	return at < p->end ? (unsigned char)*at : -1;
}

int scan_peek(struct parser *p)
{
	for (bool comment = false; p->at < p->end; p->at++) {
		char c = *p->at;

		if (c == '\n' || c == '\r')
			comment = false;
		else if (c == '/' && byte_at(p, p->at + 1) == '/')
			comment = true;
		else if (!comment && c != ' ' && c != '\t' && c != '\0')
			break;
	}
	return byte_at(p, p->at);
}

bool scan_char(struct parser *p, char c)
{
	if (scan_peek(p) != c)
		return false;
	p->at++;
	return true;
}

/* <ctype.h> would follow the host's locale. */
static bool starts_word(int c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool continues_word(int c)
{
	return starts_word(c) || digit_value(c) < 10 || c == '$' || c == '.';
}

unsigned digit_value(int c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : 16;
}

struct span scan_word(struct parser *p)
{
	bool found = starts_word(scan_peek(p));
	const char *start = p->at;

	while (found && continues_word(byte_at(p, p->at)))
		p->at++;
	return (struct span){ start, (size_t)(p->at - start) };
}

bool span_is(struct span span, const char *text)
{
	return span.size == strlen(text) && !memcmp(span.at, text, span.size);
}

bool scan_keyword(struct parser *p, const char *keyword)
{
	struct span word = scan_word(p);

	if (span_is(word, keyword))
		return true;
	p->at = word.at;
	return false;
}

/* The byte that the text after a backslash stands for, or -1. */
static int unescape(struct parser *p)
{
	int c = byte_at(p, p->at);

	if (c == '\\' || c == '"' || c == 'n' || c == 't') {
		p->at++;
		return c == 'n' ? '\n' : c == 't' ? '\t' : c;
	}
	if (digit_value(c) == 16 || digit_value(byte_at(p, p->at + 1)) == 16)
		return -1;
	p->at += 2;
	return (int)(digit_value(c) << 4 | digit_value(p->at[-1]));
}

accel_status scan_string(struct parser *p, char *out, size_t *size)
{
	scan_peek(p);

	const char *start = p->at++;

	for (*size = 0;; ++*size) {
		int c = byte_at(p, p->at);

		if (c < 0 || c == '\n')
			return refuse(p, start, "this string is not closed on its line");
		p->at++;
		if (c == '"')
			return ACCEL_OK;
		if (c == '\\')
			c = unescape(p);
		if (c < 0)
			return refuse(p, p->at - 1,
				      "unknown escape; there are \\\\, \\\", \\n, \\t, and two hex "
				      "digits for any byte, as in \\0D");
		if (out)
			out[*size] = (char)c;
	}
}

static bool ends_line(const struct parser *p, const char *at)
{
	return *at == '\n' || (*at == '\r' && byte_at(p, at + 1) != '\n');
}

static bool has_several_lines(const struct parser *p)
{
	for (const char *at = p->start; at + 1 < p->end; at++) {
		if (ends_line(p, at))
			return true;
	}
	return false;
}

/* Both count from 1, and columns count characters, as an editor does. */
static void format_place(const struct parser *p, const char *place, char *out, size_t size)
{
	size_t line = 1;
	size_t column = 1;

	for (const char *at = p->start; at < place; at++) {
		column += (*at & 0xc0) != 0x80;
		if (ends_line(p, at)) {
			line++;
			column = 1;
		}
	}
	if (line > 1 || has_several_lines(p))
		snprintf(out, size, "line %zu, column %zu", line, column);
	else
		snprintf(out, size, "column %zu", column);
}

void parser_locate(const struct parser *p, const char *at)
{
	unsigned first = p->depth > SHOWN_KEYS ? p->depth - SHOWN_KEYS : 0;
	char path[SHOWN_KEYS * EXCERPT_SIZE + 1];
	char place[64];
	char *end = path;

	format_place(p, at, place, sizeof(place));
	for (unsigned i = first; i < p->depth; i++)
		end += sprintf(end, "%s%s", i > first ? "." : "",
			       EXCERPT(p->keys[i], strlen(p->keys[i])));
	if (p->depth)
		error_set("attribute \"%s%s\", %s: %s", first ? "..." : "", path, place,
			  error_message());
	else
		error_set("attributes, %s: %s", place, error_message());
}

/* A word, a number, a run of non-ASCII characters, or else one byte. */
static size_t token_size(const struct parser *p)
{
	const char *end = p->at;

	while (continues_word(byte_at(p, end)) || byte_at(p, end) >= 0x80)
		end++;
	return (size_t)(end - p->at) ?: 1;
}

void parser_expected(struct parser *p, const char *what)
{
	int c = scan_peek(p);

	if (c < 0)
		error_set("expected %s, but the text ends", what);
	else if (c == '\'')
		error_set("expected %s, not a single quote; strings take double quotes", what);
	else
		error_set("expected %s, not '%s'", what, EXCERPT(p->at, token_size(p)));
	parser_locate(p, p->at);
}
