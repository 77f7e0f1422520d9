/* SPDX-License-Identifier: MIT */
/* The header's text: a Python dictionary with the keys descr, fortran_order and shape. */
#include "npy.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define STRING_ROOM 64

struct parser {
	struct npy_reader *reader;
	const char *start;
	const char *at;
};

static void skip_space(struct parser *p)
{
	p->at += strspn(p->at, " \t\n\r\f");
}

static bool take(struct parser *p, const char *token)
{
	skip_space(p);
	if (strncmp(p->at, token, strlen(token)))
		return false;
	p->at += strlen(token);
	return true;
}

static bool expected(struct parser *p, const char *what)
{
	return npy_fail(p->reader, "damaged header: expected %s at column %td", what,
			p->at - p->start + 1);
}

/* No key or numeric type needs an escape, so a backslash is just a character. */
static bool parse_string(struct parser *p, char text[STRING_ROOM])
{
	const char *end;

	take(p, "u");
	if (*p->at != '\'' && *p->at != '"')
		return expected(p, "a string");
	end = strchr(p->at + 1, *p->at);
	if (!end || end - p->at > STRING_ROOM)
		return expected(p, "a short string");
	snprintf(text, STRING_ROOM, "%.*s", (int)(end - p->at - 1), p->at + 1);
	p->at = end + 1;
	return true;
}

static bool parse_descr(struct parser *p)
{
	char descr[STRING_ROOM];

	if (take(p, "[") || take(p, "("))
		return npy_fail(p->reader, "it holds a structured array; save each field alone");
	return parse_string(p, descr) && npy_parse_descr(p->reader, descr);
}

static bool parse_order(struct parser *p)
{
	p->reader->fortran = take(p, "True");
	return p->reader->fortran || take(p, "False") || expected(p, "True or False");
}

static bool parse_integer(struct parser *p, int64_t *value)
{
	if (take(p, "-"))
		return npy_fail(p->reader, "its shape has a negative dimension");
	if (!isdigit((unsigned char)*p->at))
		return expected(p, "a dimension");
	for (*value = 0; isdigit((unsigned char)*p->at); p->at++) {
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, *p->at - '0', value))
			return npy_fail(p->reader, "its shape is too large: a dimension overflows");
	}
	take(p, "L"); /* a long of Python 2 */
	return true;
}

/* NumPy 2's open_memmap() writes "np.int64(3)" when it is given its own kind of integer. */
static bool parse_dimension(struct parser *p, int64_t *value)
{
	if (!take(p, "np.int") && !take(p, "np.uint"))
		return parse_integer(p, value);
	p->at += strspn(p->at, "0123456789");
	if (!take(p, "("))
		return expected(p, "'('");
	return parse_integer(p, value) && (take(p, ")") || expected(p, "')'"));
}

static bool parse_shape(struct parser *p)
{
	accel_shape *shape = &p->reader->shape;
	bool comma = true;

	if (!take(p, "("))
		return expected(p, "a tuple");
	for (shape->rank = 0; !take(p, ")"); shape->rank++) {
		int64_t dim;

		if (!comma)
			return expected(p, "',' or ')'");
		if (!parse_dimension(p, &dim))
			return false;
		if (shape->rank == ACCEL_MAX_RANK)
			return npy_fail(p->reader, "its rank is above the limit of %d dimensions",
					ACCEL_MAX_RANK);
		shape->dims[shape->rank] = dim;
		comma = take(p, ",");
	}
	return true;
}

static const struct {
	const char *name;
	bool (*parse)(struct parser *p);
} keys[] = {
	{ "descr", parse_descr },
	{ "fortran_order", parse_order },
	{ "shape", parse_shape },
	{ NULL, NULL },
};

static bool parse_entry(struct parser *p, unsigned *seen)
{
	char name[STRING_ROOM];

	if (!parse_string(p, name))
		return false;
	if (!take(p, ":"))
		return expected(p, "':'");
	for (unsigned i = 0; keys[i].name; i++) {
		if (!strcmp(name, keys[i].name)) {
			*seen |= 1u << i;
			return keys[i].parse(p);
		}
	}
	return npy_fail(p->reader, "damaged header: unknown key '%s'", name);
}

bool npy_parse_header(struct npy_reader *reader, const char *text, size_t size)
{
	struct parser p = { reader, text, text };
	const accel_shape *shape = &reader->shape;
	unsigned seen = 0;

	if (!take(&p, "{"))
		return expected(&p, "'{'");
	for (bool comma = true; !take(&p, "}"); comma = take(&p, ",")) {
		if (!comma)
			return expected(&p, "',' or '}'");
		if (!parse_entry(&p, &seen))
			return false;
	}
	skip_space(&p);
	if (p.at != text + size)
		return expected(&p, "only padding");
	for (unsigned i = 0; keys[i].name; i++) {
		if (!(seen & 1u << i))
			return npy_fail(reader, "damaged header: no key '%s'", keys[i].name);
	}
	if (!accel_array_size(shape->dtype, shape->rank, shape->dims, &reader->size) ||
	    (size_t)reader->size != reader->size)
		return npy_fail(reader, "its shape is too large: the size in bytes overflows");
	return true;
}
