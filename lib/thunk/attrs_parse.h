/* SPDX-License-Identifier: MIT */
/* The parts of the attribute parser. docs/attributes.md has the grammar. */
#ifndef THUNK_ATTRS_PARSE_H
#define THUNK_ATTRS_PARSE_H

#include "thunk/attrs_dict.h"
#include "transport/error.h"

#include <locale.h>

struct parser {
	const char *start;
	const char *at;
	const char *end;
	locale_t c_locale;
	size_t used; /* the size of the blob so far */

	/* The keys that lead to the value being read. */
	const char *keys[ACCEL_MAX_ATTR_DEPTH];
	unsigned depth;
};

/* Some of the text. */
struct span {
	const char *at;
	size_t size;
};

/* attrs_scan.c. The scan_*() functions first skip space and comments. */

/* The byte at a place, and the next one to be read; -1 at the end. */
int byte_at(const struct parser *p, const char *at);
int scan_peek(struct parser *p);

/* These move on only if they match. A word is a bare identifier; its size is 0 if none is next. */
bool scan_char(struct parser *p, char c);
struct span scan_word(struct parser *p);
bool scan_keyword(struct parser *p, const char *keyword);

/* Reads the quoted string that is next. If out is NULL, it only checks and measures it. */
accel_status scan_string(struct parser *p, char *out, size_t *size);

bool span_is(struct span span, const char *text);

/* The value of a digit, up to 15 for 'f'; 16 for anything else. */
unsigned digit_value(int c);

/* Puts the key and the place in front of this thread's error message. */
__attribute__((cold)) void parser_locate(const struct parser *p, const char *at);
__attribute__((cold)) void parser_expected(struct parser *p, const char *what);

#define located(p, at, status) (parser_locate(p, at), (accel_status)(status))
#define refuse(p, at, ...) (error_set(__VA_ARGS__), located(p, at, ACCEL_INVALID_ARGUMENT))

/* Says what should be next, and what is. */
#define expected(p, what) (parser_expected(p, what), (accel_status)ACCEL_INVALID_ARGUMENT)

/* attrs_number.c */

struct number_type {
	const char *name;
	accel_dtype dtype;
	uint64_t lowest; /* the magnitude of an integer type's least value */
	uint64_t highest;
};

struct number {
	struct span text;
	const char *digits; /* after any sign and 0x */
	bool negative;
	enum {
		NUMBER_DECIMAL,
		NUMBER_HEX,
		NUMBER_FLOAT,
	} form;
};

/* Moves on only if a number is next. */
bool scan_number(struct parser *p, struct number *number);

accel_status parse_type(struct parser *p, const struct number_type **type);
const struct number_type *default_type(const struct number *number);

/* Checks that number suits type, and writes it as element index of values. */
accel_status store_number(const struct parser *p, const struct number *number,
			  const struct number_type *type, void *values, size_t index);
void store_bits(uint64_t bits, accel_dtype dtype, void *values, size_t index);

/* attrs_dense.c. Each reads what follows its keyword. */

accel_status parse_array(struct parser *p, struct attr *attr);
accel_status parse_dense(struct parser *p, struct attr *attr);

/* attrs_parse.c */

/* attr_allocate() for the value at a place in the text. */
accel_status parser_allocate(struct parser *p, const char *at, struct attr *attr, unsigned kind,
			     accel_dtype dtype, uint64_t count);

#endif
