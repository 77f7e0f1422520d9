/* SPDX-License-Identifier: MIT */
/* Number literals and their types. */
#include "thunk/attrs_parse.h"
#include "thunk/excerpt.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(number) EXCERPT((number)->text.at, (number)->text.size)
#define SIGN_BIT(width) (UINT64_C(1) << ((width)-1))

/*
 * The first two are those of a number without a type. MLIR's iN has no sign: it takes the values
 * of both siN and uiN, and keeps the bits.
 */
static const struct number_type types[] = {
	{ "f64", ACCEL_F64, 0, UINT64_MAX },
	{ "i64", ACCEL_S64, SIGN_BIT(64), UINT64_MAX },
	{ "i32", ACCEL_S32, SIGN_BIT(32), UINT32_MAX },
	{ "i16", ACCEL_S16, SIGN_BIT(16), UINT16_MAX },
	{ "i8", ACCEL_S8, SIGN_BIT(8), UINT8_MAX },
	{ "si64", ACCEL_S64, SIGN_BIT(64), INT64_MAX },
	{ "si32", ACCEL_S32, SIGN_BIT(32), INT32_MAX },
	{ "si16", ACCEL_S16, SIGN_BIT(16), INT16_MAX },
	{ "si8", ACCEL_S8, SIGN_BIT(8), INT8_MAX },
	{ "ui64", ACCEL_U64, 0, UINT64_MAX },
	{ "ui32", ACCEL_U32, 0, UINT32_MAX },
	{ "ui16", ACCEL_U16, 0, UINT16_MAX },
	{ "ui8", ACCEL_U8, 0, UINT8_MAX },
	{ "f32", ACCEL_F32, 0, UINT32_MAX },
	{ "i1", ACCEL_PRED, SIGN_BIT(1), 1 },
	{ "index", ACCEL_S64, SIGN_BIT(64), INT64_MAX },
};

const struct number_type *default_type(const struct number *number)
{
	return &types[number->form == NUMBER_FLOAT ? 0 : 1];
}

accel_status parse_type(struct parser *p, const struct number_type **type)
{
	struct span word = scan_word(p);

	if (!word.size)
		return expected(p, "a type such as i32 or f32");
	for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++) {
		*type = &types[i];
		if (span_is(word, types[i].name))
			return ACCEL_OK;
	}
	return refuse(p, word.at,
		      "the type %s is not supported; use i8, i16, i32, i64, ui8, ui16, ui32, ui64, "
		      "f32 or f64",
		      EXCERPT(word.at, word.size));
}

static bool take_digits(struct parser *p, unsigned base)
{
	const char *start = p->at;

	while (digit_value(byte_at(p, p->at)) < base)
		p->at++;
	return p->at != start;
}

static bool take_one_of(struct parser *p, char a, char b)
{
	if (p->at == p->end || (*p->at != a && *p->at != b))
		return false;
	p->at++;
	return true;
}

static bool take_hex(struct parser *p, struct number *number)
{
	if (!take_one_of(p, '0', '0') || !take_one_of(p, 'x', 'X') || !take_digits(p, 16)) {
		p->at = number->digits;
		return false;
	}
	number->form = NUMBER_HEX;
	number->digits += 2;
	return true;
}

static bool take_decimal(struct parser *p, struct number *number)
{
	bool whole = take_digits(p, 10);
	bool point = take_one_of(p, '.', '.');
	bool fraction = take_digits(p, 10);
	const char *end = p->at;

	if (take_one_of(p, 'e', 'E')) {
		take_one_of(p, '+', '-');
		if (!take_digits(p, 10))
			p->at = end;
	}
	number->form = point || p->at != end ? NUMBER_FLOAT : NUMBER_DECIMAL;
	return whole || fraction;
}

bool scan_number(struct parser *p, struct number *number)
{
	*number = (struct number){ .negative = scan_peek(p) == '-', .form = NUMBER_FLOAT };
	number->text.at = p->at;
	take_one_of(p, '+', '-');
	scan_peek(p);
	number->digits = p->at;
	if (!scan_keyword(p, "inf") && !scan_keyword(p, "nan") && !take_hex(p, number) &&
	    !take_decimal(p, number)) {
		p->at = number->text.at;
		return false;
	}
	number->text.size = (size_t)(p->at - number->text.at);
	return true;
}

/* False if it does not fit in 64 bits. */
static bool magnitude(const struct number *number, uint64_t *value)
{
	unsigned base = number->form == NUMBER_HEX ? 16 : 10;

	*value = 0;
	for (const char *at = number->digits; at < number->text.at + number->text.size; at++) {
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit_value(*at), value))
			return false;
	}
	return true;
}

static accel_status integer_bits(const struct parser *p, const struct number *number,
				 const struct number_type *type, uint64_t *bits)
{
	if (number->form == NUMBER_FLOAT)
		return refuse(p, number->text.at, "%s is not an integer, as %s requires",
			      TEXT(number), type->name);
	if (!magnitude(number, bits) || *bits > (number->negative ? type->lowest : type->highest))
		return refuse(p, number->text.at,
			      "%s is out of range for %s (%s%" PRIu64 " to %" PRIu64 ")",
			      TEXT(number), type->name, type->lowest ? "-" : "", type->lowest,
			      type->highest);
	if (number->negative && type->dtype != ACCEL_PRED)
		*bits = -*bits;
	return ACCEL_OK;
}

static accel_status pattern_bits(const struct parser *p, const struct number *number,
				 const struct number_type *type, uint64_t *bits)
{
	if (number->negative)
		return refuse(p, number->text.at,
			      "a float's bit pattern cannot be negated; set its top bit instead");
	if (!magnitude(number, bits) || *bits > type->highest)
		return refuse(p, number->text.at, "the bit pattern %s is too wide for %s",
			      TEXT(number), type->name);
	return ACCEL_OK;
}

static accel_status float_bits(const struct parser *p, const struct number *number,
			       const struct number_type *type, uint64_t *bits)
{
	if (number->form == NUMBER_HEX)
		return pattern_bits(p, number, type, bits);
	if (number->form == NUMBER_DECIMAL)
		return refuse(p, number->text.at, "an %s needs a decimal point; write %s.0",
			      type->name, TEXT(number));

	const char *end = number->text.at + number->text.size;
	char *digits = strndup(number->digits, (size_t)(end - number->digits));

	if (!digits)
		return fail_no_memory();
	/* An f32 is not read by way of a double, which would round twice. */
	if (type->dtype == ACCEL_F32) {
		union {
			float value;
			uint32_t bits;
		} f32 = { strtof_l(digits, NULL, p->c_locale) };

		*bits = f32.bits | (uint64_t)number->negative << 31;
	} else {
		union {
			double value;
			uint64_t bits;
		} f64 = { strtod_l(digits, NULL, p->c_locale) };

		*bits = f64.bits | (uint64_t)number->negative << 63;
	}
	free(digits);
	return ACCEL_OK;
}

void store_bits(uint64_t bits, accel_dtype dtype, void *values, size_t index)
{
	size_t size = accel_dtype_size(dtype);
	size_t low = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(bits) - size : 0;

	memcpy((char *)values + index * size, (char *)&bits + low, size);
}

accel_status store_number(const struct parser *p, const struct number *number,
			  const struct number_type *type, void *values, size_t index)
{
	bool is_float = type->dtype == ACCEL_F32 || type->dtype == ACCEL_F64;
	uint64_t bits;
	accel_status status = (is_float ? float_bits : integer_bits)(p, number, type, &bits);

	if (!status)
		store_bits(bits, type->dtype, values, index);
	return status;
}
