/* SPDX-License-Identifier: MIT */
/*
 * array<i64: 1, 2> and dense<[1, 2]> : tensor<2xi64>. The elements are read twice: first to
 * find their number, or the type after them, and then to store them.
 */
#include "thunk/attrs_parse.h"

#include <inttypes.h>
#include <string.h>

struct tensor {
	const struct number_type *type;
	uint32_t rank;
	int64_t dims[ACCEL_MAX_RANK];
	struct attr *attr;
	size_t stored;
};

static accel_status parse_element_type(struct parser *p, const struct number_type **type)
{
	scan_peek(p);

	const char *start = p->at;
	accel_status status = parse_type(p, type);

	if (!status && (*type)->dtype == ACCEL_PRED)
		return refuse(p, start, "arrays of i1 are not supported; use i8, with 0 and 1");
	return status;
}

static accel_status parse_element(struct parser *p, struct tensor *t)
{
	struct number number;

	if (!scan_number(p, &number))
		return expected(p, "a number");
	return store_number(p, &number, t->type, t->attr->data, t->stored++);
}

static accel_status count_elements(struct parser *p, uint64_t *count)
{
	struct number number;

	do {
		if (!scan_number(p, &number))
			return expected(p, "a number");
		++*count;
	} while (scan_char(p, ','));
	return scan_peek(p) == '>' ? ACCEL_OK : expected(p, "',' or '>'");
}

accel_status parse_array(struct parser *p, struct attr *attr)
{
	struct tensor t = { .attr = attr };
	uint64_t count = 0;

	if (!scan_char(p, '<'))
		return expected(p, "'<', as in array<i64: 1, 2>");

	accel_status status = parse_element_type(p, &t.type);

	if (status)
		return status;
	if (!scan_char(p, ':') && scan_peek(p) != '>')
		return expected(p, "':' after the type, as in array<i64: 1, 2>");

	const char *start = p->at;

	if (scan_peek(p) != '>')
		status = count_elements(p, &count);
	if (!status)
		status = parser_allocate(p, start, attr, ACCEL_ATTR_ARRAY, t.type->dtype, count);
	for (p->at = start; !status && !scan_char(p, '>'); scan_char(p, ','))
		status = parse_element(p, &t);
	return status;
}

/* Moves past the '>' that ends the elements. */
static accel_status skip_elements(struct parser *p)
{
	struct number number;
	size_t size;

	if (scan_peek(p) == '"') {
		accel_status status = scan_string(p, NULL, &size);

		if (status)
			return status;
		return scan_char(p, '>') ? ACCEL_OK : expected(p, "'>'");
	}
	/* Bools get as far as the type, whose message has the remedy. */
	while (scan_char(p, ',') || scan_char(p, '[') || scan_char(p, ']') ||
	       scan_number(p, &number) || scan_keyword(p, "true") || scan_keyword(p, "false"))
		continue;
	return scan_char(p, '>') ? ACCEL_OK : expected(p, "a number, a list or '>'");
}

/* Not scan_number(): 0x2xf32 is not hex. */
static accel_status parse_dim(struct parser *p, struct tensor *t)
{
	const char *start = p->at;
	int64_t dim = 0;

	if (t->rank == ACCEL_MAX_RANK) {
		error_set("a tensor is limited to %d dimensions", ACCEL_MAX_RANK);
		return located(p, start, ACCEL_RESOURCE_EXHAUSTED);
	}
	for (; digit_value(byte_at(p, p->at)) < 10; p->at++) {
		if (__builtin_mul_overflow(dim, 10, &dim) ||
		    __builtin_add_overflow(dim, digit_value(*p->at), &dim))
			return refuse(p, start, "the dimension does not fit in 63 bits");
	}
	t->dims[t->rank++] = dim;
	return scan_char(p, 'x') ? ACCEL_OK : expected(p, "'x' after a dimension");
}

static accel_status parse_tensor_type(struct parser *p, struct tensor *t)
{
	accel_status status = ACCEL_OK;

	if (!scan_char(p, ':') || !(scan_keyword(p, "tensor") || scan_keyword(p, "vector")) ||
	    !scan_char(p, '<'))
		return expected(p, "a type, as in dense<[1, 2]> : tensor<2xi32>");
	while (!status && digit_value(scan_peek(p)) < 10)
		status = parse_dim(p, t);
	if (status)
		return status;
	if (scan_peek(p) == '?' || scan_peek(p) == '*')
		return refuse(p, p->at, "every dimension of the tensor must be a number");
	status = parse_element_type(p, &t->type);
	if (status)
		return status;
	return scan_char(p, '>') ? ACCEL_OK : expected(p, "'>'");
}

static accel_status parse_list(struct parser *p, struct tensor *t, uint32_t axis)
{
	int64_t count = 0;

	if (axis == t->rank && scan_peek(p) != '[')
		return parse_element(p, t);
	if (axis == t->rank || !scan_char(p, '['))
		return refuse(p, p->at, "the lists must nest %u deep, one for each dimension",
			      t->rank);

	const char *start = p->at - 1;

	for (; count < t->dims[axis] && scan_peek(p) != ']'; count++) {
		if (count && !scan_char(p, ','))
			return expected(p, "',' or ']'");

		accel_status status = parse_list(p, t, axis + 1);

		if (status)
			return status;
	}
	if (count < t->dims[axis])
		return refuse(p, start,
			      "this list's length is %" PRId64 ", but the type says %" PRId64,
			      count, t->dims[axis]);
	if (scan_char(p, ']'))
		return ACCEL_OK;
	if (count && scan_peek(p) != ',')
		return expected(p, "']'");
	return refuse(p, start, "this list is longer than the %" PRId64 " that the type says",
		      count);
}

static void fill(struct attr *attr, const void *element)
{
	size_t size = attr_data_size(attr);
	size_t done = accel_dtype_size(attr->dtype);

	if (size)
		memcpy(attr->data, element, done);
	for (; done < size; done *= 2)
		memcpy((char *)attr->data + done, attr->data,
		       done < size - done ? done : size - done);
}

static accel_status parse_splat(struct parser *p, struct tensor *t)
{
	uint64_t element;
	struct number number;

	if (!scan_number(p, &number))
		return expected(p, "a number or a list");

	accel_status status = store_number(p, &number, t->type, &element, 0);

	if (!status)
		fill(t->attr, &element);
	return status;
}

static uint64_t little_endian(const char *hex, size_t size)
{
	uint64_t bits = 0;

	while (size--)
		bits = bits << 8 | digit_value(hex[2 * size]) << 4 | digit_value(hex[2 * size + 1]);
	return bits;
}

/* The bytes of every element, or of one that is repeated. skip_elements() saw the last quote. */
static accel_status parse_blob(struct parser *p, struct tensor *t)
{
	const char *start = p->at;
	size_t each = accel_dtype_size(t->type->dtype);
	size_t length = 0;
	uint64_t element;

	if (start[1] != '0' || start[2] != 'x')
		return refuse(p, start, "a string of elements must be hex that starts with 0x");

	const char *hex = start + 3;

	while (digit_value(hex[length]) < 16)
		length++;
	if (hex[length] != '"')
		return refuse(p, hex + length, "this is not a hex digit");
	p->at = hex + length + 1;

	if (length == 2 * each) {
		store_bits(little_endian(hex, each), t->type->dtype, &element, 0);
		fill(t->attr, &element);
		return ACCEL_OK;
	}
	if (length != 2 * attr_data_size(t->attr))
		return refuse(p, start,
			      "there are %zu hex digits, but the type needs %zu, or %zu for one "
			      "repeated element",
			      length, 2 * attr_data_size(t->attr), 2 * each);
	for (size_t i = 0; i < t->attr->count; i++)
		store_bits(little_endian(hex + 2 * each * i, each), t->type->dtype, t->attr->data,
			   i);
	return ACCEL_OK;
}

static accel_status parse_elements(struct parser *p, struct tensor *t)
{
	switch (scan_peek(p)) {
	case '[':
		return parse_list(p, t, 0);
	case '"':
		return parse_blob(p, t);
	case '>':
		if (t->attr->count)
			return refuse(p, p->at, "there are no elements, but the type has %zu",
				      t->attr->count);
		return ACCEL_OK;
	default:
		return parse_splat(p, t);
	}
}

accel_status parse_dense(struct parser *p, struct attr *attr)
{
	struct tensor t = { .attr = attr };
	uint64_t count;

	if (!scan_char(p, '<'))
		return expected(p, "'<', as in dense<[1, 2]> : tensor<2xi32>");

	const char *start = p->at;
	accel_status status = skip_elements(p) ?: parse_tensor_type(p, &t);
	const char *end = p->at;

	if (status)
		return status;
	if (!accel_array_size(ACCEL_U8, t.rank, t.dims, &count))
		count = UINT64_MAX;
	p->at = start;
	status = parser_allocate(p, start, attr, ACCEL_ATTR_ARRAY, t.type->dtype, count);
	if (!status)
		status = parse_elements(p, &t);
	if (status)
		return status;
	if (!scan_char(p, '>'))
		return expected(p, "'>' (several elements go in a list, as in dense<[1, 2]>)");
	p->at = end;
	return ACCEL_OK;
}
