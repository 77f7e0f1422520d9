/* SPDX-License-Identifier: MIT */
#include "program/hlo_lex.h"

struct place lex_place(struct lexer *lex, const char *at)
{
	struct place place = lex->place;

	if (!place.at || at < place.at)
		place = (struct place){ lex->start, 1, 1 };
	for (const char *end; (end = memchr(place.at, '\n', (size_t)(at - place.at)));)
		place = (struct place){ end + 1, place.line + 1, 1 };
	for (; place.at < at; place.at++)
		place.column += (*place.at & 0xc0) != 0x80;
	return lex->place = place;
}

void lex_locate(struct lexer *lex, const char *at)
{
	struct place place = lex_place(lex, at);

	error_set("%u:%u: %s", place.line, place.column, error_message());
}

/* A comment that is not closed is left for the caller to trip over. */
char lex_peek(struct lexer *lex)
{
	for (;;) {
		const char *at = lex->at;
		const char *end;

		if (*at == ' ' || *at == '\n' || *at == '\t')
			lex->at++;
		else if (at[0] == '/' && at[1] == '/')
			lex->at = strchrnul(at, '\n');
		else if (at[0] == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")))
			lex->at = end + 2;
		else
			return *at;
	}
}

bool lex_char(struct lexer *lex, char c)
{
	if (lex_peek(lex) != c)
		return false;
	lex->at++;
	return true;
}

/* <ctype.h> would follow the host's locale. */
static bool starts_word(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool continues_word(char c)
{
	return starts_word(c) || is_digit(c) || c == '.' || c == '-';
}

struct span lex_word(struct lexer *lex)
{
	bool found = starts_word(lex_peek(lex));
	const char *start = lex->at;

	while (found && continues_word(*lex->at))
		lex->at++;
	return (struct span){ start, (size_t)(lex->at - start) };
}

struct span lex_name(struct lexer *lex)
{
	if (lex_peek(lex) == '%' && starts_word(lex->at[1]))
		lex->at++;
	return lex_word(lex);
}

bool lex_keyword(struct lexer *lex, const char *keyword)
{
	if (lex_peek(lex) != *keyword)
		return false;

	struct span word = lex_word(lex);

	if (span_is(word, keyword))
		return true;
	lex->at = word.at;
	return false;
}

bool lex_integer(struct lexer *lex, int64_t *value)
{
	int sign = lex_peek(lex) == '-' ? -1 : 1;
	const char *at = lex->at + (sign < 0);

	if (!is_digit(*at))
		return false;
	for (*value = 0; is_digit(*at); at++) {
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, sign * (*at - '0'), value))
			return false;
	}
	lex->at = at;
	return true;
}

/* C's escapes, where \x takes every hex digit that follows. */
int lex_escape(const char **at)
{
	static const char letters[] = "abfnrtv\\?'\"";
	static const char bytes[] = "\a\b\f\n\r\t\v\\?'\"";
	const char *letter = **at ? strchr(letters, **at) : NULL;

	if (letter) {
		++*at;
		return bytes[letter - letters];
	}

	unsigned base = **at == 'x' || **at == 'X' ? 16 : 8;
	const char *digits = *at += base == 16;
	unsigned value = 0;

	while (value <= 0xff && digit_value(**at) < base && (base == 16 || *at < digits + 3))
		value = value * base + digit_value(*(*at)++);
	return *at > digits && value <= 0xff ? (int)value : -1;
}

/* Within brackets a string may be JSON's or MLIR's, whose escapes are not ours to check. */
static accel_status skip_string(struct lexer *lex, bool check_escapes)
{
	const char *start = lex->at++;

	for (;;) {
		lex->at += strcspn(lex->at, "\"\\");

		const char *stop = lex->at;

		if (!*stop || (*stop == '\\' && !stop[1]))
			return lex_fail(lex, start, "this string is not closed");
		lex->at++;
		if (*stop == '"')
			return ACCEL_OK;
		if (!check_escapes)
			lex->at++;
		else if (lex_escape(&lex->at) < 0)
			return lex_fail(lex, stop, "unknown escape; write a backslash as \\\\");
	}
}

static char partner(char open)
{
	return (char)(open == '(' ? ')' : open == '[' ? ']' : '}');
}

accel_status lex_brackets(struct lexer *lex)
{
	const char *open[HLO_MAX_NESTING];
	size_t depth = 0;

	do {
		char c = lex_peek(lex);

		if (c == '"') {
			if (skip_string(lex, false))
				return ACCEL_INVALID_ARGUMENT;
			continue;
		}
		if (c == '(' || c == '[' || c == '{') {
			if (depth == HLO_MAX_NESTING)
				return lex_fail(lex, lex->at,
						"brackets nest too deep; the limit is %d",
						HLO_MAX_NESTING);
			open[depth++] = lex->at;
		} else if (!depth || (c == '/' && lex->at[1] == '*')) {
			return lex_expected(lex, "a bracket");
		} else if (!c || c == ')' || c == ']' || c == '}') {
			if (c != partner(*open[--depth]))
				return lex_fail(lex, open[depth], "this '%c' is not closed",
						*open[depth]);
		}
		lex->at++;
		lex->at += depth ? strcspn(lex->at, "\"/()[]{}") : 0;
	} while (depth);
	return ACCEL_OK;
}

/* Space ends a value, except before braces: s32[2]{0} {1, 2}, or mesh['x'=2] {'x'}. */
accel_status lex_value(struct lexer *lex, struct span *value)
{
	accel_status status = ACCEL_OK;

	lex_peek(lex);
	value->at = lex->at;
	while (!status) {
		size_t blanks = strspn(lex->at, " \t");

		if (lex->at[blanks] == '{')
			lex->at += blanks;
		if (*lex->at == '"')
			status = skip_string(lex, true);
		else if (*lex->at == '(' || *lex->at == '[' || *lex->at == '{')
			status = lex_brackets(lex);
		else if (strchr(" \t\n,/)]}", *lex->at) || *lex->at & 0x80)
			break;
		else
			lex->at++;
		if (*value->at == '"')
			break;
	}
	value->size = (size_t)(lex->at - value->at);
	return status ?: value->size ? ACCEL_OK : lex_expected(lex, "a value");
}

void lex_describe(struct lexer *lex, const char *what)
{
	char c = lex_peek(lex);
	const char *end = lex->at + (c == '%');

	while (continues_word(*end) || *end & 0x80)
		end++;
	if (!c)
		error_set("expected %s, but the text ends", what);
	else if (c == '/' && lex->at[1] == '*')
		error_set("this comment is not closed");
	else
		error_set("expected %s, not '%s'", what,
			  EXCERPT(lex->at, (size_t)(end - lex->at) ?: 1));
}
