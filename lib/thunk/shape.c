/* SPDX-License-Identifier: MIT */
#include "thunk/shape.h"

#include "common/layout.h"
#include "common/scan.h"
#include "thunk/excerpt.h"
#include "transport/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define malformed(...) fail(ACCEL_INVALID_ARGUMENT, __VA_ARGS__)

static bool is_dynamic(int64_t dim)
{
	return dim < 0 && dim > ACCEL_DIM(ACCEL_MAX_DIMS);
}

static accel_status check(const accel_shape *shape)
{
	int64_t fixed[ACCEL_MAX_RANK];
	uint64_t size;

	if (!accel_dtype_name(shape->dtype))
		return malformed("no element type has the number %u", shape->dtype);
	if (shape->rank > ACCEL_MAX_RANK)
		return malformed("the limit is %d dimensions", ACCEL_MAX_RANK);
	if (shape->dtype == ACCEL_TOKEN && shape->rank)
		return malformed("a token has no dimensions");
	for (uint32_t i = 0; i < shape->rank; i++) {
		fixed[i] = is_dynamic(shape->dims[i]) ? 1 : shape->dims[i];
		if (fixed[i] < 0)
			return malformed(
				"dimension %u is negative, and not an ACCEL_DIM() below %d", i,
				ACCEL_MAX_DIMS);
	}
	if (!accel_array_size(shape->dtype, shape->rank, fixed, &size))
		return malformed("too large: its size in bytes does not fit in 63 bits");
	return ACCEL_OK;
}

accel_status shape_check(const accel_shape *shape)
{
	if (check(shape))
		return malformed("shape %s: %s", SHAPE_TEXT(shape), error_message());
	return ACCEL_OK;
}

accel_status accel_shape_size(const accel_shape *shape, uint64_t *size)
{
	uint64_t bytes;

	if (size)
		*size = 0;
	if (!shape || !size)
		return malformed("accel_shape_size: %s is NULL", shape ? "size" : "shape");

	accel_status status = shape_check(shape);

	if (status)
		return status;
	if (!accel_array_size(shape->dtype, shape->rank, shape->dims, &bytes))
		return malformed("shape %s has no size until a submit gives its dimensions",
				 SHAPE_TEXT(shape));
	*size = bytes;
	return ACCEL_OK;
}

static char *format_dims(const accel_shape *shape, char *out)
{
	if (shape->rank > ACCEL_MAX_RANK)
		return out + sprintf(out, "rank %u", shape->rank);
	for (uint32_t i = 0; i < shape->rank; i++) {
		int64_t dim = shape->dims[i];

		if (i)
			*out++ = ',';
		if (dim == ACCEL_DIM(0))
			*out++ = '?';
		else if (is_dynamic(dim))
			out += sprintf(out, "?%" PRId64, ACCEL_DIM(0) - dim);
		else
			out += sprintf(out, "%" PRId64, dim);
	}
	return out;
}

/* Messages show malformed shapes too, so any bits must give some text. */
const char *accel_shape_format(const accel_shape *shape, char *text, size_t size)
{
	char dims[ACCEL_MAX_RANK * sizeof("-9223372036854775808")];

	if (!text || !size)
		return "";
	if (!shape) {
		snprintf(text, size, "(null)");
		return text;
	}
	*format_dims(shape, dims) = '\0';
	if (accel_dtype_name(shape->dtype))
		snprintf(text, size, "%s[%s]", accel_dtype_name(shape->dtype), dims);
	else
		snprintf(text, size, "dtype%u[%s]", shape->dtype, dims);
	return text;
}

/* The longest order and tiles, and a NUL. */
_Static_assert(ACCEL_MAX_RANK * sizeof("255") + sizeof("{:TS(4294967295)}") +
			       ACCEL_MAX_TILES *
				       (1 + ACCEL_MAX_TILE_RANK * sizeof("-2147483648")) <=
		       ACCEL_LAYOUT_TEXT_SIZE - ACCEL_SHAPE_TEXT_SIZE,
	       "a layout's text must fit");

static char *format_tile(const accel_tile *tile, char *out)
{
	*out++ = '(';
	for (uint32_t i = 0; i < tile->rank && i < ACCEL_MAX_TILE_RANK; i++) {
		if (i)
			*out++ = ',';
		if (tile->dims[i] == ACCEL_TILE_FOLD)
			*out++ = '*';
		else
			out += sprintf(out, "%" PRId32, tile->dims[i]);
	}
	*out++ = ')';
	return out;
}

const char *layout_braces(const accel_layout *layout, uint32_t rank,
			  char text[ACCEL_LAYOUT_TEXT_SIZE])
{
	char *out = text;

	*out++ = '{';
	for (uint32_t i = 0; rank <= ACCEL_MAX_RANK && i < rank; i++)
		out += sprintf(out, "%s%u", i ? "," : "", layout_dimension(layout, rank, i));
	if (layout && (layout->tile_count || layout->memory_space)) {
		out = stpcpy(out, layout->tile_count ? ":T" : ":");
		for (uint32_t i = 0; i < layout->tile_count && i < ACCEL_MAX_TILES; i++)
			out = format_tile(&layout->tiles[i], out);
		if (layout->memory_space)
			out += sprintf(out, "S(%u)", layout->memory_space);
	}
	stpcpy(out, "}");
	return text;
}

const char *accel_layout_format(const accel_shape *shape, const accel_layout *layout, char *text,
				size_t size)
{
	char braces[ACCEL_LAYOUT_TEXT_SIZE];

	if (!text || !size || !shape)
		return accel_shape_format(shape, text, size);
	layout_braces(layout, shape->rank, braces);
	/* XLA would read the "{}" of a plain scalar as the start of something else. */
	snprintf(text, size, "%s%s", SHAPE_TEXT(shape), strcmp(braces, "{}") ? braces : "");
	return text;
}

static accel_status parse_dtype(const char **at, accel_dtype *dtype)
{
	scan_space(at);

	size_t length = strcspn(*at, "[( \t\r\n");

	for (*dtype = 0; *dtype < ACCEL_DTYPE_LIMIT; ++*dtype) {
		const char *name = accel_dtype_name(*dtype);

		if (name && strlen(name) == length && !memcmp(name, *at, length)) {
			*at += length;
			return ACCEL_OK;
		}
	}
	return malformed("expected an element type and dimensions, as in f32[4,3]; the types are "
			 "pred, s8, s16, s32, s64, u8, u16, u32, u64, f16, bf16, f32, f64, c64, "
			 "c128 and token");
}

static accel_status parse_dim(const char **at, int64_t *dim)
{
	uint64_t value;

	if (scan_char(at, '?')) {
		scan_number(at, &value);
		if (value >= ACCEL_MAX_DIMS)
			return malformed("the dimensions given at submit are ?0 to ?%d",
					 ACCEL_MAX_DIMS - 1);
		*dim = ACCEL_DIM(value);
		return ACCEL_OK;
	}
	if (scan_char(at, '-'))
		return malformed("a dimension cannot be negative; ? is one given at submit");
	if (!scan_number(at, &value))
		return malformed("expected a dimension: a whole number, or ?");
	if (value > INT64_MAX)
		return malformed("too large: a dimension does not fit in 63 bits");
	*dim = (int64_t)value;
	return ACCEL_OK;
}

static accel_status parse_dims(const char **at, accel_shape *shape)
{
	if (!scan_char(at, '['))
		return malformed("expected '[' after the type, as in f32[4,3] or f32[]");
	if (scan_char(at, ']'))
		return ACCEL_OK;
	do {
		if (shape->rank == ACCEL_MAX_RANK)
			return malformed("the limit is %d dimensions", ACCEL_MAX_RANK);

		accel_status status = parse_dim(at, &shape->dims[shape->rank++]);

		if (status)
			return status;
	} while (scan_char(at, ','));
	return scan_char(at, ']') ? ACCEL_OK : malformed("expected ',' or ']' after a dimension");
}

static accel_status parse(const char *at, accel_shape *shape, accel_layout *layout)
{
	accel_status status = parse_dtype(&at, &shape->dtype) ?: parse_dims(&at, shape);
	const char *fault = NULL;

	if (status)
		return status;
	for (uint32_t i = 0; i < shape->rank; i++)
		layout->minor_to_major[i] = (uint8_t)layout_dimension(NULL, shape->rank, i);
	scan_space(&at);
	if (*at == '{')
		fault = layout_read(&at, shape->dtype, shape->rank, layout);
	if (fault)
		return malformed("%s", fault);
	scan_space(&at);
	if (*at)
		return malformed("unexpected \"%s\" after the shape", EXCERPT(at, strlen(at)));
	return check(shape);
}

static accel_status blame(const char *text)
{
	return malformed("shape \"%s\": %s", EXCERPT(text, strlen(text)), error_message());
}

accel_status accel_layout_parse(const char *text, accel_shape *shape, accel_layout *layout)
{
	accel_shape parsed = { 0 };
	accel_layout placed = { 0 };

	if (shape)
		*shape = parsed;
	if (layout)
		*layout = placed;
	if (!text || !shape || !layout)
		return malformed("accel_layout_parse: %s is NULL", !text   ? "text"
								   : shape ? "layout"
									   : "shape");
	if (parse(text, &parsed, &placed))
		return blame(text);
	*shape = parsed;
	*layout = placed;
	return ACCEL_OK;
}

accel_status accel_shape_parse(const char *text, accel_shape *shape)
{
	accel_shape parsed = { 0 };
	accel_layout layout = { 0 };

	if (shape)
		*shape = parsed;
	if (!text || !shape)
		return malformed("accel_shape_parse: %s is NULL", text ? "shape" : "text");
	if (parse(text, &parsed, &layout))
		return blame(text);
	if (!layout_equal(&layout, NULL, parsed.rank) || layout.memory_space) {
		error_set("only the row-major layout is supported here, as in f32[4,3]{1,0}");
		return blame(text);
	}
	*shape = parsed;
	return ACCEL_OK;
}
