/* SPDX-License-Identifier: MIT */
#include "hlo_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *data;
static uint64_t size;

static accel_status decode(const char *shape, const char *literal)
{
	free(data);
	return hlo_literal(parsed("e { k = %s constant(%s) }", shape, literal)->entry->root, &data,
			   &size);
}

#define CHECK_DECODES(shape, literal, type, ...)                                        \
	do {                                                                            \
		const type want[] = { __VA_ARGS__ };                                    \
                                                                                        \
		CHECK_OK(decode(shape, literal));                                       \
		CHECK(size == sizeof(want) && !memcmp(data, (const void *)want, size)); \
	} while (0)

TEST(hlo_literal, decodes_every_type)
{
	CHECK_DECODES("pred[4]", "{true, false, 1, 0}", uint8_t, 1, 0, 1, 0);
	CHECK_DECODES("s8[2]", "{-128, 127}", int8_t, -128, 127);
	CHECK_DECODES("u16[]", "65535", uint16_t, 65535);
	CHECK_DECODES("s64[]", "-9223372036854775808", int64_t, INT64_MIN);
	CHECK_DECODES("u64[]", "18446744073709551615", uint64_t, UINT64_MAX);
	CHECK_DECODES("s32[2,2]{0,1}", "{ /*i0=0*/ { 1, 2 },\n { 3, 4 } }", int32_t, 1, 2, 3, 4);
	CHECK_DECODES("f32[4]", "{-0, 1.4013e-45, 3.40282347e+38, 7.038531e-26}", uint32_t,
		      0x80000000, 1, 0x7f7fffff, 0x15ae43fd);
	CHECK_DECODES("f32[4]", "{inf, -inf, -nan, nan(0x1)}", uint32_t, 0x7f800000, 0xff800000,
		      0xffc00000, 0x7f800001);
	CHECK_DECODES("f64[3]", "{0.1, .5, 5e-324}", double, 0.1, 0.5, 5e-324);
	CHECK_DECODES("f16[4]", "{65519, nan, 1e-30, 0.1}", uint16_t, 0x7bff, 0x7e00, 0, 0x2e66);
	CHECK_DECODES("bf16[3]", "{1, -inf, 3.141}", uint16_t, 0x3f80, 0xff80, 0x4049);
	CHECK_DECODES("c64[2]", "{(1, -2), (0.5, inf)}", float, 1, -2, 0.5f, INFINITY);
	CHECK_DECODES("c128[]", "(0.1, 3)", double, 0.1, 3);
	CHECK_DECODES("(s8[], (u8[2], ()))", "( 1, ( {2, 3}, () ) )", uint8_t, 1, 2, 3);
	CHECK(!decode("f32[2,0]", "{ {}, {} }") && !size);
}

static double half_value(unsigned bits)
{
	return bits < 1024 ? ldexp(bits, -24) : ldexp(1024 + bits % 1024, (int)(bits / 1024) - 25);
}

TEST(hlo_literal, rounds_each_f16_tie_to_even)
{
	char text[128];

	for (uint16_t bits = 0; bits < 0x7bff; bits++) {
		double tie = (half_value(bits) + half_value(bits + 1)) / 2;

		snprintf(text, sizeof(text), "{%.17g, %.17g, %.17g}", nextafter(tie, 0), tie,
			 nextafter(tie, INFINITY));
		CHECK_DECODES("f16[3]", text, uint16_t, bits, bits + bits % 2, bits + 1);
	}
}

TEST(hlo_literal, refuses_what_does_not_fit_its_shape)
{
	static const char *const cases[][3] = {
		{ "f32[99]", "{...}", "1:5: k: the constant's elements were left out" },
		{ "f32[4000000000,4000000000]", "{}", "too few elements" },
		{ "f32[4000000000]", "{1}", "too few elements" },
		{ "f32[3]", "{1, 2}", "needs 3 elements, but has fewer" },
		{ "f32[1]", "{1, 2}", "needs 1 elements, but has more" },
		{ "f32[]", "1,5", "expected the end of the constant, not ','" },
		{ "f32[]", "1e39", "1e39 is out of range for f32" },
		{ "f16[]", "-65520", "-65520 is out of range for f16" },
		{ "f16[]", "nan(0x400)", "1 to 10 bits" },
		{ "f32[]", "one", "expected a number, not 'one'" },
		{ "s8[]", "128", "out of range for s8" },
		{ "u32[]", "-1", "out of range for u32" },
		{ "u64[]", "18446744073709551616", "out of range for u64" },
		{ "s32[]", "1.5", "not '.5'" },
		{ "pred[]", "2", "out of range for pred" },
		{ "c64[]", "1", "expected '('" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_FAILS(decode(cases[i][0], cases[i][1]), ACCEL_INVALID_ARGUMENT, cases[i][2]);
		CHECK(!data && !size);
	}
	CHECK_FAILS(decode("s4[]", "1"), ACCEL_UNIMPLEMENTED, "shape s4[] is not supported");
}
