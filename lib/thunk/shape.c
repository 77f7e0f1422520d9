/* SPDX-License-Identifier: MIT */
#include "thunk/shape.h"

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

static void skip_space(const char **at)
{
	*at += strspn(*at, " \t\r\n");
}

static bool take(const char **at, char c)
{
	skip_space(at);
	if (**at != c)
		return false;
	++*at;
	return true;
}

/* False if there are no digits. A value beyond INT64_MAX reads as UINT64_MAX. */
static bool take_number(const char **at, uint64_t *value)
{
	skip_space(at);

	const char *start = *at;

	for (*value = 0; **at >= '0' && **at <= '9'; ++*at) {
		uint64_t digit = (uint64_t)(**at - '0');

		*value = *value > (INT64_MAX - digit) / 10 ? UINT64_MAX : *value * 10 + digit;
	}
	return *at != start;
}

static accel_status parse_dtype(const char **at, accel_dtype *dtype)
{
	skip_space(at);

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

	if (take(at, '?')) {
		take_number(at, &value);
		if (value >= ACCEL_MAX_DIMS)
			return malformed("the dimensions given at submit are ?0 to ?%d",
					 ACCEL_MAX_DIMS - 1);
		*dim = ACCEL_DIM(value);
		return ACCEL_OK;
	}
	if (take(at, '-'))
		return malformed("a dimension cannot be negative; ? is one given at submit");
	if (!take_number(at, &value))
		return malformed("expected a dimension: a whole number, or ?");
	if (value > INT64_MAX)
		return malformed("too large: a dimension does not fit in 63 bits");
	*dim = (int64_t)value;
	return ACCEL_OK;
}

static accel_status parse_dims(const char **at, accel_shape *shape)
{
	if (!take(at, '['))
		return malformed("expected '[' after the type, as in f32[4,3] or f32[]");
	if (take(at, ']'))
		return ACCEL_OK;
	do {
		if (shape->rank == ACCEL_MAX_RANK)
			return malformed("the limit is %d dimensions", ACCEL_MAX_RANK);

		accel_status status = parse_dim(at, &shape->dims[shape->rank++]);

		if (status)
			return status;
	} while (take(at, ','));
	return take(at, ']') ? ACCEL_OK : malformed("expected ',' or ']' after a dimension");
}

/* XLA lists the axes from the fastest to the slowest. */
static bool take_row_major(const char **at, uint32_t rank)
{
	uint64_t axis;

	while (rank--) {
		if (!take_number(at, &axis) || axis != rank || (rank && !take(at, ',')))
			return false;
	}
	return take(at, '}');
}

static accel_status parse(const char *at, accel_shape *shape)
{
	accel_status status = parse_dtype(&at, &shape->dtype) ?: parse_dims(&at, shape);

	if (status)
		return status;
	if (take(&at, '{') && !take_row_major(&at, shape->rank))
		return malformed("only the row-major layout is supported, as in f32[4,3]{1,0}");
	skip_space(&at);
	if (*at)
		return malformed("unexpected \"%s\" after the shape", EXCERPT(at, strlen(at)));
	return check(shape);
}

accel_status accel_shape_parse(const char *text, accel_shape *shape)
{
	accel_shape parsed = { 0 };

	if (shape)
		*shape = parsed;
	if (!text || !shape)
		return malformed("accel_shape_parse: %s is NULL", text ? "shape" : "text");
	if (parse(text, &parsed))
		return malformed("shape \"%s\": %s", EXCERPT(text, strlen(text)), error_message());
	*shape = parsed;
	return ACCEL_OK;
}
