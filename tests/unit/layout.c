/* SPDX-License-Identifier: MIT */
/* Layouts as text, and their sizes. */
#include "harness/arrays.h"

#include <string.h>

#define BAD ACCEL_INVALID_ARGUMENT

static void check_reads_as(const char *text, const char *want, uint64_t want_size)
{
	char got[ACCEL_LAYOUT_TEXT_SIZE];
	accel_layout layout;
	accel_shape shape;
	uint64_t size;

	CHECK_OK(accel_layout_parse(text, &shape, &layout));
	if (strcmp(accel_layout_format(&shape, &layout, got, sizeof(got)), want ?: text))
		FAIL("%s reads as %s", text, got);
	CHECK_OK(accel_layout_size(&shape, &layout, &size));
	CHECK_EQ(size, want_size);
}

static void check_refused(const char *text, const char *part)
{
	accel_layout layout = { .tile_count = 1 };
	accel_shape shape = { ACCEL_F32 };

	CHECK_FAILS(accel_layout_parse(text, &shape, &layout), BAD, part);
	CHECK(!shape.dtype && !layout.tile_count);
}

TEST(layout, reads_and_writes_xla_text)
{
	accel_layout layout;
	accel_shape shape;

	CHECK_OK(accel_layout_parse("f32[3,5]{0,1:T(*,2)(4)S(5)}", &shape, &layout));
	CHECK(!memcmp(&layout,
		      &(accel_layout){ { 0, 1 }, 5, 2, { { 2, { -1, 2 } }, { 1, { 4 } } } },
		      sizeof(layout)));
	check_reads_as("f32[3,5]{1,0:T(2,2)S(5)}", NULL, 96);
	check_reads_as("f32[3,5]{0,1:T(2,2)}", NULL, 96);
	check_reads_as("bf16[10,200]{1,0:T(8,128)(2,1)}", NULL, 8192);
	check_reads_as("s32[]{:T(128)}", NULL, 512);
	check_reads_as("s32[]{:S(5)}", NULL, 4);
	check_reads_as("u8[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}", NULL, 12432);
	check_reads_as("u8[3]{0:T(3)(2)}", NULL, 4);
	check_reads_as("f32[0,5]{1,0:T(8,128)}", NULL, 0);
	check_reads_as("token[]", NULL, 0);
	check_reads_as("f32[]{}", "f32[]", 4);
	check_reads_as("f32[3,5]", "f32[3,5]{1,0}", 60);
	check_reads_as(" f32[3,5] { 0 , 1 : T ( 2 , 2 ) S ( 0 ) }\r\n", "f32[3,5]{0,1:T(2,2)}", 96);
	check_reads_as("f32[3,5]{1,0:D(D,D)L(1)E(32)M(0)}", "f32[3,5]{1,0}", 60);
}

TEST(layout, refusals_name_the_cause)
{
	check_refused("f32[3,5]{0,0}", "shape \"f32[3,5]{0,0}\": the order must list each");
	check_refused("f32[3,5]{1}", "each dimension once");
	check_refused("f32[3,5]{2,1,0}", "each dimension once");
	check_refused("f32[3,5]{1,0,2}", "each dimension once");
	check_refused("f32[3,5]{257,0}", "each dimension once");
	check_refused("f32[]{0}", "each dimension once");
	check_refused("f32[3]{0", "expected ':' or '}'");
	check_refused("f32[3]{0:", "expected T(...)");
	check_refused("f32[3]{0:T}", "expected a tile");
	check_refused("f32[3]{0:T(2", "expected ',' or ')'");
	check_refused("f32[3]{0:T()}", "from 1 to 2147483647");
	check_refused("f32[3]{0:T(0)}", "from 1 to 2147483647");
	check_refused("f32[3]{0:T(-1,2)}", "from 1 to 2147483647");
	check_refused("f32[3]{0:T(4294967298)}", "from 1 to 2147483647");
	check_refused("f32[3]{0:T(2,*)}", "cannot end in *");
	check_refused("f32[3]{0:T(2)T(2)}", "one T");
	check_refused("f32[3]{0:T(1)(1)(1)(1)(1)}", "limit is 4 tiles");
	check_refused("f32[3]{0:T(1,1,1,1,1,1,1,1,1)}", "from 1 to 8 dimensions");
	check_refused("f32[3]{0:S(4294967296)}", "memory space");
	check_refused("s8[3]{0:E(4)}", "E(n)");
	check_refused("f32[3]{0:L(8)}", "L(n)");
	check_refused("f32[3]{0:M(8)}", "M(n)");
	check_refused("f32[3,5]{1,0:D(D,C)}", "sparse dimensions");
	check_refused("f32[3]{0:#(u32)}", "sparse indices");
	check_refused("f32[3]{0:SC(0:1)}", "SC(...)");
	check_refused("f32[3]{0:P(f32[3]{0})}", "P(...)");
	check_refused("f32[3]{0}{0}", "unexpected \"{0}\"");
	check_refused(NULL, "text is NULL");
	CHECK_FAILS(accel_layout_parse("f32[]", &(accel_shape){ 0 }, NULL), BAD, "layout is NULL");
	CHECK_FAILS(accel_shape_parse("f32[3]{0:T(2)}", &(accel_shape){ 0 }), BAD, "row-major");
	CHECK_FAILS(accel_shape_parse("f32[3]{0:S(5)}", &(accel_shape){ 0 }), BAD, "row-major");
}

TEST(layout, size_checks_a_struct)
{
	const accel_shape shape = { ACCEL_F32, 2, { 3, 5 } };
	const accel_shape huge = { ACCEL_U8, 1, { INT64_MAX } };
	const accel_tile vast = { 3, { INT32_MAX, INT32_MAX, INT32_MAX } };
	uint64_t size;

	CHECK_OK(accel_layout_size(&shape, NULL, &size));
	CHECK_EQ(size, 60);
	CHECK_OK(accel_layout_size(
		&shape, &(accel_layout){ .tile_count = 1, .tiles = { { 1, { 4 } } } }, &size));
	CHECK_EQ(size, 96);
	CHECK_OK(accel_layout_size(&huge, NULL, &size));
	CHECK_EQ(size, INT64_MAX);
	CHECK_FAILS(accel_layout_size(&huge,
				      &(accel_layout){ .tile_count = 1, .tiles = { { 1, { 2 } } } },
				      &size),
		    BAD, "63 bits");
	CHECK_EQ(size, 0);
	CHECK_FAILS(accel_layout_size(&shape, &(accel_layout){ .tile_count = 1, .tiles = { vast } },
				      &size),
		    BAD, "63 bits");
	CHECK_FAILS(accel_layout_size(&shape, &(accel_layout){ { 1, 1 } }, &size), BAD,
		    "f32[3,5]{1,1}: the order");
	CHECK_FAILS(accel_layout_size(&shape, &(accel_layout){ .tile_count = 1 }, &size), BAD,
		    "from 1 to 8");
	CHECK_FAILS(accel_layout_size(&shape, &(accel_layout){ .tile_count = 5 }, &size), BAD,
		    "4 tiles");
	CHECK_FAILS(
		accel_layout_size(&(accel_shape){ ACCEL_F32, 1, { ACCEL_DIM(0) } }, NULL, &size),
		BAD, "no size");
	CHECK_FAILS(accel_layout_size(NULL, NULL, &size), BAD, "shape is NULL");
}

TEST(layout, any_bits_have_a_text_that_fits)
{
	char text[ACCEL_LAYOUT_TEXT_SIZE + 1];
	accel_shape shape = { UINT32_MAX, ACCEL_MAX_RANK };
	accel_layout layout;

	memset(shape.dims, 0x80, sizeof(shape.dims));
	memset(&layout, 0x80, sizeof(layout));
	accel_layout_format(&shape, &layout, text, sizeof(text));
	CHECK(strlen(text) < ACCEL_LAYOUT_TEXT_SIZE);
	CHECK_CONTAINS(text, "S(2155905152)}");
	CHECK(!strcmp(accel_layout_format(&(accel_shape){ ACCEL_U8, 1, { 2 } }, NULL, text, 7),
		      "u8[2]{"));
}

TEST(layout, random_ones_survive_text)
{
	for (int i = 0; i < 2000; i++) {
		accel_shape shape = model_random_shape();
		accel_layout layout = model_random_layout(&shape);
		char text[ACCEL_LAYOUT_TEXT_SIZE];

		accel_layout_format(&shape, &layout, text, sizeof(text));
		check_reads_as(text, NULL, model_size(&shape, &layout));
	}
}
