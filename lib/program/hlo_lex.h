/* SPDX-License-Identifier: MIT */
/* The tokens of HLO text. The lex_*() functions first skip space and comments. */
#ifndef PROGRAM_HLO_LEX_H
#define PROGRAM_HLO_LEX_H

#include "program/hlo_edit.h"
#include "thunk/attrs_parse.h"

struct place {
	const char *at;
	uint32_t line;
	uint32_t column;
};

/* The text ends with its only NUL. */
struct lexer {
	const char *start;
	const char *at;
	struct place place; /* the latest that was asked for */
};

#define SPAN_TEXT(span) EXCERPT((span).at, (span).size)

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Counts from 1, and columns in characters. Quick while `at` only moves on. */
struct place lex_place(struct lexer *lex, const char *at);

/* The next byte; NUL at the end. */
char lex_peek(struct lexer *lex);

/* These move on only if they match. A span's size is 0 if nothing does. */
bool lex_char(struct lexer *lex, char c);
bool lex_keyword(struct lexer *lex, const char *keyword);
struct span lex_word(struct lexer *lex);
struct span lex_name(struct lexer *lex); /* a word, after any % */
bool lex_integer(struct lexer *lex, int64_t *value);

/* Moves past the opening bracket that is next, and all up to its partner. */
accel_status lex_brackets(struct lexer *lex);

/* Moves past an attribute's value, of whatever kind. */
accel_status lex_value(struct lexer *lex, struct span *value);

/* The byte that the escape after a backslash stands for, or -1. Moves *at past it. */
int lex_escape(const char **at);

/* Puts "LINE:COLUMN: " in front of this thread's error message. */
__attribute__((cold)) void lex_locate(struct lexer *lex, const char *at);

/* Sets it to what should be next, and what is. */
__attribute__((cold)) void lex_describe(struct lexer *lex, const char *what);

#define lex_fail(lex, at, ...) \
	(error_set(__VA_ARGS__), lex_locate(lex, at), (accel_status)ACCEL_INVALID_ARGUMENT)
#define lex_expected(lex, what) \
	(lex_describe(lex, what), lex_locate(lex, (lex)->at), (accel_status)ACCEL_INVALID_ARGUMENT)

#endif
