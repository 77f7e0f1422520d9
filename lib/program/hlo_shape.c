/* SPDX-License-Identifier: MIT */
#include "program/hlo.h"

#include <string.h>

bool hlo_shape_compatible(const struct hlo_shape *a, const struct hlo_shape *b)
{
	if (a == b)
		return true;
	if (a->is_tuple != b->is_tuple || a->count != b->count || a->rank != b->rank)
		return false;
	if (!a->is_tuple)
		return !strcmp(a->type, b->type) &&
		       !memcmp(a->dims, b->dims, a->rank * sizeof(*a->dims));
	for (size_t i = 0; i < a->count; i++) {
		if (!hlo_shape_compatible(a->elements[i], b->elements[i]))
			return false;
	}
	return true;
}

static char *append(char *at, const char *end, const char *text)
{
	return mempcpy(at, text, strnlen(text, (size_t)(end - at)));
}

static char *format(const struct hlo_shape *shape, char *at, const char *end)
{
	if (!shape->is_tuple)
		return append(at, end, shape->text);
	at = append(at, end, "(");
	for (size_t i = 0; i < shape->count && at < end; i++)
		at = format(shape->elements[i], append(at, end, i ? ", " : ""), end);
	return append(at, end, ")");
}

const char *hlo_shape_format(const struct hlo_shape *shape, char out[static HLO_SHAPE_TEXT_SIZE])
{
	const char *end = out + HLO_SHAPE_TEXT_SIZE - sizeof("...");
	char *at = format(shape, out, end);

	*(char *)mempcpy(at, "...", at == end ? 3 : 0) = '\0';
	return out;
}
