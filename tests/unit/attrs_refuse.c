/* SPDX-License-Identifier: MIT */
/* What the parser refuses, and what it says. */
#include "unit/attrs_dump.h"

#include <stdio.h>
#include <stdlib.h>

static void check_fails(const char *text, accel_status status, const char *part)
{
	accel_attrs *attrs = (accel_attrs *)&attrs;

	CHECK_FAILS(accel_attrs_parse(text, strlen(text), &attrs), status, part);
	CHECK(!attrs);
}

static void check_text(const char *text, const char *part)
{
	check_fails(text, ACCEL_INVALID_ARGUMENT, part);
}

/* column counts from the start of the value. */
static void check_value(const char *value, int column, const char *part)
{
	char text[256];
	char place[64];

	snprintf(text, sizeof(text), "{eps = %s}", value);
	snprintf(place, sizeof(place), "attribute \"eps\", column %d: ", 7 + column);
	check_text(text, part);
	CHECK_CONTAINS(accel_error_message(), place);
}

TEST(attrs_refuse, null_arguments)
{
	accel_attrs *attrs;

	CHECK_FAILS(accel_attrs_parse(NULL, 1, &attrs), ACCEL_INVALID_ARGUMENT, "text is NULL");
	CHECK_FAILS(accel_attrs_parse("{}", 2, NULL), ACCEL_INVALID_ARGUMENT, "attrs is NULL");
}

TEST(attrs_refuse, dictionaries)
{
	check_text("eps=1e-5", "attributes, column 1: expected a dictionary in braces, as in {");
	check_text("{a = 1", "\"a\", column 7: expected ',' or '}', but the text ends");
	check_text("{a = 1 b = 2}", "column 8: expected ',' or '}', not 'b'");
	check_text("{a = 1}}", "column 8: expected nothing after the dictionary");
	check_text("{,}", "column 2: expected a key");
	check_text("{\"a\": 1}", "\"a\", column 5: expected '=' after the key, not ':'");
	check_text("{a-b = 1}", "needs double quotes");
	check_text("{flag}", "\"flag\", column 6: the key has no value");
	check_text("{a = 1, \"\\61\" = 2}", "\"a\", column 9: the key appears twice");
	check_text("{\"\" = 1}", "column 2: a key cannot be empty");
	check_text("{\"a\\00\" = 1}", "column 2: a key cannot be empty or hold a NUL");
	check_text("\xff\xfe{", "UTF-16");
}

TEST(attrs_refuse, the_place_is_as_an_editor_shows_it)
{
	check_text("{\r\n a = 1,\r\n b = {c = ?}\r\n}", "\"b.c\", line 3, column 11: ");
	check_text("{a = ?,\nb = 1}", "\"a\", line 1, column 6: ");
	check_text("\xef\xbb\xbf{\"é€\" = ?}\r\n", "\"é€\", column 9: ");
	check_text("{a={b={c={d={e=?}}}}}", "attribute \"...b.c.d.e\", column 16: ");
}

TEST(attrs_refuse, messages_are_plain_text)
{
	char text[4096];
	char *end = stpcpy(text, "{\"");

	check_text("{\"\\1B[2J\\FF\\C2\\9B\" = \x07}", "\"\\1B[2J\\FF\\C2\\9B\"");
	CHECK_CONTAINS(accel_error_message(), "not '\\07'");
	for (int i = 0; i < 1000; i++)
		end = stpcpy(end, "€");
	stpcpy(end, "\" = ?}");
	check_text(text, "€...\", column 1007: expected a value");
}

TEST(attrs_refuse, other_kinds_of_value)
{
	check_value("[1, 2]", 1, "write array<i64: 1, 2>");
	check_value("", 1, "expected a value, not '}'");
	check_value("relu", 1, "a string needs double quotes");
	check_value("'relu'", 1, "strings take double quotes");
	check_value("True", 1, "write true in lower case");
	check_value("tensor<2xf32>", 1, "tensor<...> is not supported");
	check_value("\"abc", 1, "not closed");
	check_value("\"a\\r\"", 3, "unknown escape");
}

TEST(attrs_refuse, numbers)
{
	check_value("1 : f32", 1, "write 1.0");
	check_value("1.5 : i32", 1, "1.5 is not an integer");
	check_value("1.0 : bf16", 7, "the type bf16 is not supported; use i8");
	check_value("1 :", 4, "expected a type");
	check_value("1.0f", 4, "not 'f'");
	check_value("1e", 2, "not 'e'");
	check_value("256 : i8", 1, "256 is out of range for i8 (-128 to 255)");
	check_value("-129 : i8", 1, "out of range");
	check_value("128 : si8", 1, "(-128 to 127)");
	check_value("-1 : ui32", 1, "(0 to 4294967295)");
	check_value("2 : i1", 1, "out of range");
	check_value("18446744073709551616", 1, "out of range for i64");
	check_value("-9223372036854775809", 1, "out of range for i64");
	check_value("0x100000000 : f32", 1, "too wide for f32");
	check_value("-0x1 : f64", 1, "cannot be negated");
}

TEST(attrs_refuse, arrays)
{
	check_value("array(1)", 6, "as in array<i64: 1, 2>");
	check_value("array<1, 2>", 7, "expected a type");
	check_value("array<i32, 1>", 10, "':' after the type");
	check_value("array<i1: true>", 7, "use i8");
	check_value("array<i32: 1,>", 14, "expected a number");
	check_value("array<i32: 1 2>", 14, "expected ',' or '>'");
	check_value("array<ui8: 1, -1>", 15, "out of range");
	check_value("array<f32: 0.5, 1>", 17, "write 1.0");
}

TEST(attrs_refuse, dense_elements)
{
	check_value("dense<[1, 2]>", 14, ": tensor<2xi32>");
	check_value("dense<1, 2> : tensor<2xi32>", 8, "go in a list");
	check_value("dense<[1]> : tensor<2xi32>", 7, "length is 1, but the type says 2");
	check_value("dense<[[1], [2, 3]]> : tensor<2x1xi32>", 13, "longer than the 1");
	check_value("dense<[1]> : tensor<0xi32>", 7, "longer than the 0");
	check_value("dense<[1 2]> : tensor<2xi32>", 10, "expected ',' or ']'");
	check_value("dense<[1, 2]> : tensor<2x1xi32>", 8, "must nest 2 deep");
	check_value("dense<[[1]]> : tensor<1xi32>", 8, "must nest 1 deep");
	check_value("dense<> : tensor<2xi32>", 7, "the type has 2");
	check_value("dense<1> : tensor<?xi32>", 19, "must be a number");
	check_value("dense<1> : tensor<99999999999999999999xi32>", 19, "63 bits");
	check_value("dense<true> : tensor<2xi1>", 24, "use i8");
	check_value("dense<256> : tensor<0xi8>", 7, "out of range");
	check_value("dense<\"01\"> : tensor<1xi8>", 7, "starts with 0x");
	check_value("dense<\"0x0g\"> : tensor<1xi8>", 11, "not a hex digit");
	check_value("dense<\"0x010\"> : tensor<2xi8>", 7, "3 hex digits, but the type needs 4");
}

static char *repeated(const char *before, const char *open, const char *middle, const char *close,
		      size_t count)
{
	char *text = malloc(strlen(before) + strlen(middle) +
			    count * (strlen(open) + strlen(close)) + 1);

	CHECK(text);

	char *end = stpcpy(text, before);

	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, open);
	end = stpcpy(end, middle);
	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, close);
	return text;
}

TEST(attrs_refuse, depth_is_limited)
{
	char *deepest = repeated("", "{a=", "1", "}", ACCEL_MAX_ATTR_DEPTH);
	char *deeper = repeated("", "{a=", "{}", "}", ACCEL_MAX_ATTR_DEPTH);
	char *lists = repeated("{a = dense<", "[", "1> : tensor<1xi8>}", "", 1000000);
	char *rank = repeated("{a = dense<1> : tensor<", "1x", "i8>}", "", ACCEL_MAX_RANK + 1);
	accel_attrs *attrs;

	CHECK_OK(accel_attrs_parse(deepest, strlen(deepest), &attrs));
	CHECK_CONTAINS(attrs_dump(attrs), "{a={a=s64:1}}");
	accel_attrs_destroy(attrs);
	check_fails(deeper, ACCEL_RESOURCE_EXHAUSTED, "column 97: dictionaries may nest only 32");
	check_fails(rank, ACCEL_RESOURCE_EXHAUSTED, "limited to 32 dimensions");
	check_text(lists, "must nest 1 deep");
	free(deepest);
	free(deeper);
	free(lists);
	free(rank);
}

TEST(attrs_refuse, size_is_limited)
{
	const accel_status full = ACCEL_RESOURCE_EXHAUSTED;

	check_fails("{a = dense<0> : tensor<1000000000000xi8>}", full, "\"a\", column 12: ");
	check_fails("{a = dense<0> : tensor<4294967296x4294967296xi8>}", full, "256 MiB");
	check_fails("{a = dense<0> : tensor<2305843009213693952xi64>}", full, "256 MiB");
	/* Each would fit alone. */
	check_fails("{a = {b = dense<0> : tensor<1048576xi8>}, "
		    "c = {d = dense<0> : tensor<267386880xi8>}}",
		    full, "\"c.d\"");
}
