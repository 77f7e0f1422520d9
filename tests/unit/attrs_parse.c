/* SPDX-License-Identifier: MIT */
/* What the parser accepts. attrs_refuse.c has what it does not. */
#include "unit/attrs_dump.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check_text(const char *text, const char *want)
{
	accel_attrs *attrs;

	CHECK_OK(accel_attrs_parse(text, strlen(text), &attrs));
	CHECK_DUMP(attrs, want);
	accel_attrs_destroy(attrs);
}

static void check_value(const char *value, const char *want)
{
	char text[256];
	char dump[256];

	snprintf(text, sizeof(text), "{k = %s}", value);
	snprintf(dump, sizeof(dump), "{k=%s}", want);
	check_text(text, dump);
}

TEST(attrs_parse, dictionaries)
{
	check_text("", "{}");
	check_text(" \n// nothing", "{}");
	check_text("{ }", "{}");
	check_text("{lower = true, algorithm = 0 : ui8}", "{algorithm=u8:0,lower=pred:1}");
	check_text("{b={y={z=1},x={}},a={w=false},}", "{a={w=pred:0},b={x={},y={z=s64:1}}}");
	check_text("{_a.b$1 = 1, true = 2, \"a b\\21\" = 3}",
		   "{_a.b$1=s64:1,a b!=s64:3,true=s64:2}");
	check_text("\xef\xbb\xbf// é \"\r\n{\r\n\ta = 1, // }\r\tb = \"//\"\r\n}\r\n",
		   "{a=s64:1,b=\"//\"}");
}

TEST(attrs_parse, size_bounds_the_text)
{
	accel_attrs *attrs;

	CHECK_OK(accel_attrs_parse(NULL, 0, &attrs));
	CHECK_DUMP(attrs, "{}");
	accel_attrs_destroy(attrs);
	CHECK_OK(accel_attrs_parse("{a = 1}\0and more", 8, &attrs));
	CHECK_DUMP(attrs, "{a=s64:1}");
	accel_attrs_destroy(attrs);
}

TEST(attrs_parse, integers)
{
	check_value("007", "s64:7");
	check_value("- 3", "s64:-3");
	check_value("+3", "s64:3");
	check_value("-0 : ui8", "u8:0");
	check_value("-128 : i8", "s8:-128");
	check_value("255 : i8", "s8:-1");
	check_value("127 : si8", "s8:127");
	check_value("-0x8000:i16", "s16:-32768");
	check_value("0xfFfF : ui16", "u16:65535");
	check_value("4294967295 : i32", "s32:-1");
	check_value("4294967295 : ui32", "u32:4294967295");
	check_value("-9223372036854775808", "s64:-9223372036854775808");
	check_value("18446744073709551615 : ui64", "u64:18446744073709551615");
	check_value("3 : index", "s64:3");
	check_value("-1 : i1", "pred:1");
}

TEST(attrs_parse, floats)
{
	check_value("1.000000e-05 : f32", "f32:3727c5ac");
	check_value("1e-5 : f32", "f32:3727c5ac");
	check_value("1.", "f64:3ff0000000000000");
	check_value("-.5E+1", "f64:c014000000000000");
	check_value("-0.0 : f32", "f32:80000000");
	check_value("1.0e-45 : f32", "f32:1");
	check_value("1.0e-46 : f32", "f32:0");
	check_value("1.0e39 : f32", "f32:7f800000");
	check_value("1.0e99999999999999999999", "f64:7ff0000000000000");
	check_value("-inf : f32", "f32:ff800000");
	check_value("nan", "f64:7ff8000000000000");
	check_value("0x7F800001 : f32", "f32:7f800001");
	check_value("0x0000FFF0000000000001 : f64", "f64:fff0000000000001");
}

/* 1 + 2^-24 lies halfway between two floats, and a double cannot tell these three apart. */
TEST(attrs_parse, floats_round_once)
{
	check_value("1.000000059604644775390625 : f32", "f32:3f800000");
	check_value("1.00000005960464477539062500001 : f32", "f32:3f800001");
	check_value("1.00000005960464477539062499999 : f32", "f32:3f800000");
}

TEST(attrs_parse, printed_floats_come_back_exactly)
{
	for (int i = 0; i < 5000; i++) {
		uint64_t wide = test_random();
		uint32_t narrow = (uint32_t)test_random();
		char text[128];
		char want[128];
		double d;
		float f;

		memcpy(&d, &wide, sizeof(d));
		memcpy(&f, &narrow, sizeof(f));
		if (isnan(d) || isnan(f))
			continue;
		snprintf(text, sizeof(text), "{d = %.*e, f = %.*e : f32}", DBL_DECIMAL_DIG - 1, d,
			 FLT_DECIMAL_DIG - 1, f);
		snprintf(want, sizeof(want), "{d=f64:%llx,f=f32:%x}", (unsigned long long)wide,
			 narrow);
		check_text(text, want);
	}
}

static void write_file(const char *name, const char *text)
{
	FILE *file = fopen(name, "w");

	CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

/* Most machines have no such locale installed, so this compiles one. */
static void parse_with_a_decimal_comma(void)
{
	CHECK_EQ(chdir(test_path("")), 0);
	write_file("map", "CHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
	write_file("source", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
			     "grouping -1\nEND LC_NUMERIC\n");
	CHECK(system("localedef -c -f ./map -i ./source ./comma >log 2>&1") != -1);
	CHECK_EQ(setenv("LOCPATH", test_path(""), 1), 0);
	if (!setlocale(LC_NUMERIC, "comma"))
		test_skip("localedef is missing, or could not compile a locale");
	CHECK(strtod("1,5", NULL) == 1.5);
	check_text("{a = 1.5, b = array<f32: 1.5,2.5>}",
		   "{a=f64:3ff8000000000000,b=f32[3fc00000,40200000]}");
}

TEST(attrs_parse, floats_ignore_the_locale)
{
	test_in_child(parse_with_a_decimal_comma);
}

TEST(attrs_parse, strings)
{
	check_value("\"\"", "\"\"");
	check_value("\"é, {x}\"", "\"é, {x}\"");
	check_value("\"\\\\ \\\" \\n \\t \\00 \\c3\\A9\"", "\"\\ \" \\0A \\09 \\00 é\"");
}

TEST(attrs_parse, arrays)
{
	check_value("array<i64>", "s64[]");
	check_value("array < i8 : -128, 255, 0x7f >", "s8[-128,-1,127]");
	check_value("array<ui16: 65535>", "u16[65535]");
	check_value("array<f32: 1.0, -2e0, 0x7FC00000>", "f32[3f800000,c0000000,7fc00000]");
}

TEST(attrs_parse, dense_elements)
{
	check_value("dense<[1, 2]> : tensor<2xui32>", "u32[1,2]");
	check_value("dense<[[1, 2, 3], [4, 5, -6]]> : tensor<2 x 3 x i16>", "s16[1,2,3,4,5,-6]");
	check_value("dense<[1.0]> : vector<1xf64>", "f64[3ff0000000000000]");
	check_value("dense<7> : tensor<i8>", "s8[7]");
	check_value("dense<-7> : tensor<7x1xi32>", "s32[-7,-7,-7,-7,-7,-7,-7]");
	check_value("dense<7> : tensor<0x10xi32>", "s32[]");
	check_value("dense<> : tensor<9000000000000000000x9000000000000000000x0xf32>", "f32[]");
	check_value("dense<[[], []]> : tensor<2x0xi32>", "s32[]");
	check_value("dense<\"0x0100fFFF\"> : tensor<2xi16>", "s16[1,-1]");
	check_value("dense<\"0x0000803F\"> : tensor<3xf32>", "f32[3f800000,3f800000,3f800000]");
	check_value("dense<\"0x\"> : tensor<0xi64>", "s64[]");
}

/* Each mutant sits in a block of its own size, so that a sanitizer sees a read past the end. */
TEST(attrs_parse, damaged_text_is_read_or_refused_with_its_place)
{
	static const char whole[] =
		"{a = -1.5e3 : f32, \"b\\41\" = \"x\\n\", // c\n"
		"d = {e = array<i8: 1, 0x2>, f = true}, g = dense<[[1], [2]]> : tensor<2x1xi32>, "
		"h = dense<\"0x0102\"> : tensor<2xui8>, i = dense<1.0> : tensor<3xf64>}";

	for (int i = 0; i < 20000; i++) {
		size_t size = i % 2 ? strlen(whole) : 1 + test_random() % strlen(whole);
		char *text = malloc(size);
		accel_attrs *attrs;

		CHECK(text);
		memcpy(text, whole, size);
		for (uint64_t edits = test_random() % 3; edits; edits--)
			text[test_random() % size] = whole[test_random() % sizeof(whole)];

		accel_status status = accel_attrs_parse(text, size, &attrs);

		free(text);
		if (status) {
			CHECK_FAILS(status, ACCEL_INVALID_ARGUMENT, "column ");
			CHECK(!attrs);
		} else {
			CHECK_EQ(attrs_dump(attrs)[0], '{');
		}
		accel_attrs_destroy(attrs);
	}
}
