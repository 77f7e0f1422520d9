/* SPDX-License-Identifier: MIT */
/* The value of a constant. */
#include "program/hlo_lex.h"

#include <inttypes.h>
#include <stdlib.h>

#define malformed(lex, what) (lex_describe(lex, what), (accel_status)ACCEL_INVALID_ARGUMENT)

struct reader {
	struct lexer lex;
	locale_t c_locale;
	char *out;
};

struct format {
	unsigned fraction; /* bits */
	unsigned exponent;
};

static struct format float_format(accel_dtype dtype)
{
	switch (dtype) {
	case ACCEL_F16:
		return (struct format){ 10, 5 };
	case ACCEL_BF16:
		return (struct format){ 7, 8 };
	case ACCEL_F32:
		return (struct format){ 23, 8 };
	case ACCEL_F64:
		return (struct format){ 52, 11 };
	default:
		return (struct format){ 0 };
	}
}

/* Rounds a double that is not negative to the nearest, ties to even. Overflow is the caller's. */
static uint64_t narrow(double value, struct format to)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	if (to.fraction == 52)
		return bits;

	int exponent = (int)(bits >> 52) - 1023 + (1 << (to.exponent - 1)) - 1;
	uint64_t digits = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
	unsigned lost = 52 - to.fraction + (unsigned)(exponent < 1 ? 1 - exponent : 0);

	if (lost > 54)
		return 0;
	digits += (UINT64_C(1) << (lost - 1)) - 1 + (digits >> lost & 1);
	/* The leading one, and any carry out of the fraction, add to the exponent. */
	return (digits >> lost) + (exponent > 1 ? (uint64_t)(exponent - 1) << to.fraction : 0);
}

static accel_status out_of_range(const char *start, const char *end, accel_dtype dtype)
{
	return fail(ACCEL_INVALID_ARGUMENT, "%s is out of range for %s",
		    EXCERPT(start, (size_t)(end - start)), accel_dtype_name(dtype));
}

/* XLA writes a NaN's fraction unless it is the usual one: nan(0x7f). */
static accel_status read_nan(struct reader *r, struct format format, uint64_t *fraction)
{
	char *end;

	*fraction = UINT64_C(1) << (format.fraction - 1);
	if (strncmp(r->lex.at, "(0x", 3))
		return ACCEL_OK;
	*fraction = strtoull_l(r->lex.at + 1, &end, 16, r->c_locale);
	if (*end != ')' || !*fraction || *fraction >> format.fraction)
		return fail(ACCEL_INVALID_ARGUMENT, "a NaN's payload must be 1 to %u bits in hex",
			    format.fraction);
	r->lex.at = end + 1;
	return ACCEL_OK;
}

static accel_status read_float(struct reader *r, accel_dtype dtype, uint64_t *bits)
{
	struct format format = float_format(dtype);
	uint64_t infinity = ((UINT64_C(1) << format.exponent) - 1) << format.fraction;
	uint64_t sign = (uint64_t)lex_char(&r->lex, '-') << (format.exponent + format.fraction);
	const char *start = r->lex.at;
	char *end;

	*bits = infinity;
	if (lex_keyword(&r->lex, "nan")) {
		if (read_nan(r, format, bits))
			return ACCEL_INVALID_ARGUMENT;
		*bits |= infinity;
	} else if (!lex_keyword(&r->lex, "inf")) {
		if (!is_digit(start[*start == '.']))
			return malformed(&r->lex, "a number");
		/* An f32 is not read by way of a double, which would round twice. */
		*bits = narrow(dtype == ACCEL_F32 ? strtof_l(start, &end, r->c_locale)
						  : strtod_l(start, &end, r->c_locale),
			       format);
		if (*bits >= infinity)
			return out_of_range(start - !!sign, end, dtype);
		r->lex.at = end;
	}
	*bits |= sign;
	return ACCEL_OK;
}

static accel_status read_integer(struct lexer *lex, accel_dtype dtype, uint64_t *bits)
{
	bool is_signed = dtype >= ACCEL_S8 && dtype <= ACCEL_S64;
	unsigned width = dtype == ACCEL_PRED ? 1 : 8 * accel_dtype_size(dtype) - is_signed;
	uint64_t highest = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
	bool negative = lex_peek(lex) == '-';
	const char *start = lex->at;
	bool huge = false;

	*bits = dtype == ACCEL_PRED && lex_keyword(lex, "true");
	if (*bits || (dtype == ACCEL_PRED && lex_keyword(lex, "false")))
		return ACCEL_OK;
	if (!is_digit(start[negative]))
		return malformed(lex, dtype == ACCEL_PRED ? "true or false" : "an integer");
	for (lex->at += negative; is_digit(*lex->at); lex->at++) {
		huge |= __builtin_mul_overflow(*bits, 10, bits);
		huge |= __builtin_add_overflow(*bits, *lex->at - '0', bits);
	}
	if (huge || *bits > (!negative ? highest : is_signed ? highest + 1 : 0))
		return out_of_range(start, lex->at, dtype);
	if (negative)
		*bits = -*bits;
	return ACCEL_OK;
}

static accel_status read_number(struct reader *r, accel_dtype dtype)
{
	uint64_t bits;
	accel_status status = float_format(dtype).fraction ? read_float(r, dtype, &bits)
							   : read_integer(&r->lex, dtype, &bits);

	if (status)
		return status;
	store_bits(bits, dtype, r->out, 0);
	r->out += accel_dtype_size(dtype);
	return ACCEL_OK;
}

static accel_status take(struct reader *r, char c)
{
	return lex_char(&r->lex, c) ? ACCEL_OK : malformed(&r->lex, ((char[]){ '\'', c, '\'', 0 }));
}

static accel_status read_element(struct reader *r, accel_dtype dtype)
{
	accel_dtype part = dtype == ACCEL_C64 ? ACCEL_F32 : ACCEL_F64;

	if (dtype != ACCEL_C64 && dtype != ACCEL_C128)
		return read_number(r, dtype);
	return take(r, '(') ?: read_number(r, part) ?: take(r, ',') ?: read_number(r, part)
	       ?: take(r, ')');
}

static accel_status read_array(struct reader *r, const struct hlo_shape *shape, uint32_t axis)
{
	if (axis == shape->rank)
		return read_element(r, shape->dtype);

	accel_status status = take(r, '{');
	int64_t count = 0;

	for (; !status && count < shape->dims[axis] && lex_peek(&r->lex) != '}'; count++) {
		status = read_array(r, shape, axis + 1);
		if (!status && lex_peek(&r->lex) != '}')
			status = take(r, ',');
	}
	if (!status && (count < shape->dims[axis] || !lex_char(&r->lex, '}')))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "dimension %u of %s needs %" PRId64 " elements, but has %s", axis,
			    HLO_SHAPE_TEXT(shape), shape->dims[axis],
			    count < shape->dims[axis] ? "fewer" : "more");
	return status;
}

static accel_status read_value(struct reader *r, const struct hlo_shape *shape)
{
	if (!shape->is_tuple)
		return read_array(r, shape, 0);

	accel_status status = take(r, '(');

	for (size_t i = 0; !status && i < shape->count; i++)
		status = (i ? take(r, ',') : ACCEL_OK) ?: read_value(r, shape->elements[i]);
	return status ?: take(r, ')');
}

/* Adds to *size. Each element takes at least one of the *room bytes of text. */
static accel_status measure(const struct hlo_shape *shape, size_t *room, uint64_t *size)
{
	uint32_t width = accel_dtype_size(shape->dtype);
	accel_status status = ACCEL_OK;
	uint64_t bytes;

	for (size_t i = 0; !status && i < shape->count; i++)
		status = measure(shape->elements[i], room, size);
	if (shape->is_tuple)
		return status;
	if (!width || shape->dynamic)
		return fail(ACCEL_UNIMPLEMENTED, "a constant of shape %s is not supported",
			    HLO_SHAPE_TEXT(shape));
	if (!accel_array_size(shape->dtype, shape->rank, shape->dims, &bytes) ||
	    bytes / width > *room)
		return fail(ACCEL_INVALID_ARGUMENT, "the constant has too few elements for %s",
			    HLO_SHAPE_TEXT(shape));
	*room -= bytes / width;
	*size += bytes;
	return ACCEL_OK;
}

static accel_status decode(const struct hlo_instr *instr, void **data, uint64_t *size)
{
	struct reader r = { .lex = { instr->literal, instr->literal } };
	size_t room = strlen(instr->literal);

	if (strstr(instr->literal, "{...}"))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "the constant's elements were left out of the text; use "
			    "lower(x).as_text(\"hlo\") in JAX, or dump with "
			    "--xla_dump_large_constants");

	accel_status status = measure(instr->shape, &room, size);

	if (status)
		return status;
	*data = r.out = malloc(*size ?: 1);
	r.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
	status = r.out && r.c_locale ? read_value(&r, instr->shape) : fail_no_memory();
	if (r.c_locale)
		freelocale(r.c_locale);
	return status ?: lex_peek(&r.lex) ? malformed(&r.lex, "the end of the constant") : ACCEL_OK;
}

accel_status hlo_literal(const struct hlo_instr *instr, void **data, uint64_t *size)
{
	*data = NULL;
	*size = 0;

	accel_status status = decode(instr, data, size);

	if (status) {
		free(*data);
		*data = NULL;
		*size = 0;
		hlo_blame(instr);
	}
	return status;
}
