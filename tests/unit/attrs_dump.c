/* SPDX-License-Identifier: MIT */
#include "unit/attrs_dump.h"

#include "thunk/attrs.h"

#include <accel/wire_attrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNWRITTEN 0xa5

static char *blob;
static char *text;

static void dump_number(FILE *out, accel_dtype dtype, const char *value)
{
	unsigned spare = 64 - 8 * accel_dtype_size(dtype);
	unsigned long long bits = 0;

	CHECK(spare < 64);
	memcpy(&bits, value, accel_dtype_size(dtype));
	if (dtype == ACCEL_F32 || dtype == ACCEL_F64)
		fprintf(out, "%llx", bits);
	else if (dtype >= ACCEL_S8 && dtype <= ACCEL_S64)
		fprintf(out, "%lld", (long long)(bits << spare) >> spare);
	else
		fprintf(out, "%llu", bits);
}

static void dump_value(FILE *out, const struct accel_wire_attr *attr)
{
	const char *data = blob + attr->data;

	if (attr->kind == ACCEL_ATTR_STRING) {
		fputc('"', out);
		for (size_t i = 0; i < attr->count; i++)
			fprintf(out, (uint8_t)data[i] < ' ' ? "\\%02X" : "%c", (uint8_t)data[i]);
		fputc('"', out);
	} else if (attr->kind == ACCEL_ATTR_DICT) {
		const struct accel_wire_attr *entries = (const void *)data;

		fputc('{', out);
		for (size_t i = 0; i < attr->count; i++) {
			fprintf(out, "%s%s=", i ? "," : "", blob + entries[i].name);
			dump_value(out, &entries[i]);
		}
		fputc('}', out);
	} else {
		bool array = attr->kind == ACCEL_ATTR_ARRAY;

		fprintf(out, "%s%c", accel_dtype_name(attr->dtype), array ? '[' : ':');
		for (size_t i = 0; i < attr->count; i++) {
			fputs(i ? "," : "", out);
			dump_number(out, attr->dtype, data + i * accel_dtype_size(attr->dtype));
		}
		fputs(array ? "]" : "", out);
	}
}

/* Returns the number of entries. */
static size_t check_table(size_t size)
{
	const struct accel_wire_attr *table = (const void *)blob;
	size_t count = 1;

	CHECK_EQ(table[0].kind, ACCEL_ATTR_DICT);
	CHECK_EQ(blob[table[0].name], '\0');
	for (size_t i = 0; i < count; i++) {
		if (table[i].kind != ACCEL_ATTR_DICT)
			continue;
		CHECK_EQ(table[i].data, count * sizeof(*table));
		CHECK((count + table[i].count) * sizeof(*table) <= size);
		for (size_t j = count + 1; j < count + table[i].count; j++)
			CHECK(strcmp(blob + table[j - 1].name, blob + table[j].name) < 0);
		count += table[i].count;
	}
	return count;
}

static void check_entry(const struct accel_wire_attr *attr, size_t start, size_t size)
{
	bool string = attr->kind == ACCEL_ATTR_STRING;
	bool numeric = attr->kind == ACCEL_ATTR_SCALAR || attr->kind == ACCEL_ATTR_ARRAY;
	size_t bytes = string ? attr->count + 1 : attr->count * accel_dtype_size(attr->dtype);

	CHECK(attr->name >= start && attr->name + strlen(blob + attr->name) < size);
	CHECK_EQ(attr->dtype != 0, numeric);
	CHECK(attr->kind != ACCEL_ATTR_SCALAR || attr->count == 1);
	if (attr->kind == ACCEL_ATTR_DICT)
		return;
	CHECK(attr->data % 8 == 0 && attr->data >= start && attr->data + bytes <= size);
	CHECK(!string || !blob[attr->data + attr->count]);
}

/* Two encodings over different bytes agree only if nothing is left unwritten. */
static void encode(const accel_attrs *attrs, size_t size)
{
	char *again = calloc(size, 1);

	free(blob);
	blob = malloc(size);
	CHECK(blob && again);
	memset(blob, UNWRITTEN, size);
	CHECK_OK(attrs_encode(attrs, blob));
	CHECK_OK(attrs_encode(attrs, again));
	CHECK(!memcmp(blob, again, size));
	free(again);
}

const char *attrs_dump(const accel_attrs *attrs)
{
	size_t size = attrs_encoded_size(attrs);
	size_t length;

	CHECK_EQ(size % 8, 0);
	encode(attrs, size);

	const struct accel_wire_attr *table = (const void *)blob;
	size_t count = check_table(size);

	for (size_t i = 0; i < count; i++)
		check_entry(&table[i], count * sizeof(*table), size);

	free(text);
	text = NULL;

	FILE *out = open_memstream(&text, &length);

	CHECK(out);
	dump_value(out, table);
	CHECK_EQ(fclose(out), 0);
	return text;
}
