/* SPDX-License-Identifier: MIT */
#include "thunk/shape.h"

#include "harness/test.h"

#include <string.h>

static void check_reads_as(const char *text, const char *want)
{
	accel_shape shape;

	CHECK_OK(accel_shape_parse(text, &shape));
	if (strcmp(SHAPE_TEXT(&shape), want))
		FAIL("%s reads as %s, want %s", text, SHAPE_TEXT(&shape), want);
}

static void check_refused(const char *text, const char *part)
{
	accel_shape shape = { ACCEL_F32, 1 };

	CHECK_FAILS(accel_shape_parse(text, &shape), ACCEL_INVALID_ARGUMENT, part);
	CHECK(!shape.dtype && !shape.rank);
}

static uint64_t size_of(const char *text)
{
	accel_shape shape;
	uint64_t size;

	CHECK_OK(accel_shape_parse(text, &shape));
	CHECK_OK(accel_shape_size(&shape, &size));
	return size;
}

TEST(shape, parses_xla_notation)
{
	accel_shape shape;

	CHECK_OK(accel_shape_parse("bf16[4,?,?15]", &shape));
	CHECK(!memcmp(&shape, &(accel_shape){ ACCEL_BF16, 3, { 4, ACCEL_DIM(0), ACCEL_DIM(15) } },
		      sizeof(shape)));
	check_reads_as("s32[]", "s32[]");
	check_reads_as("token[]", "token[]");
	check_reads_as("f32[]{}", "f32[]");
	check_reads_as("u8[?0,007]", "u8[?,7]");
	check_reads_as(" f32 [ 4, 3 ] { 1, 0 }\r\n", "f32[4,3]");
}

TEST(shape, refusals_name_the_text_and_the_cause)
{
	check_refused("", "expected an element type");
	check_refused("float32[4]", "shape \"float32[4]\": expected an element type");
	check_refused("i32[4]", "the types are pred, s8");
	check_refused("(f32[4], f32[4])", "expected an element type");
	check_refused("f32", "expected '['");
	check_refused("f32[4", "expected ',' or ']'");
	check_refused("f32[4x3]", "expected ',' or ']'");
	check_refused("f32[4,]", "expected a dimension");
	check_refused("f32[-1]", "cannot be negative");
	check_refused("f32[?16]", "?0 to ?15");
	check_refused("f32[4,3]{0,1}", "row-major");
	check_refused("f32[4,3]{1}", "each dimension once");
	check_refused("f32[4]\x1b", "unexpected \"\\1B\"");
	check_refused("token[1]", "no dimensions");
	check_refused("u8[0,9223372036854775808]", "63 bits");
	check_refused("u8[184467440737095516160]", "63 bits");
	check_refused("f32[2305843009213693952]", "63 bits");
	check_refused("u8[4294967296,?,4294967296]", "63 bits");
	check_refused("u8[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]",
		      "32 dimensions");
	check_refused(NULL, "text is NULL");
	CHECK_FAILS(accel_shape_parse("f32[]", NULL), ACCEL_INVALID_ARGUMENT, "shape is NULL");
}

TEST(shape, sizes)
{
	const accel_status bad = ACCEL_INVALID_ARGUMENT;
	uint64_t size = 1;

	CHECK_EQ(size_of("c128[]"), 16);
	CHECK_EQ(size_of("f32[4,3]"), 48);
	CHECK_EQ(size_of("token[]"), 0);
	CHECK_EQ(size_of("u8[9223372036854775807]"), INT64_MAX);
	CHECK_EQ(size_of("f64[9223372036854775807,9223372036854775807,0]"), 0);

	CHECK_FAILS(accel_shape_size(&(accel_shape){ ACCEL_F32, 2, { 0, ACCEL_DIM(1) } }, &size),
		    bad, "f32[0,?1] has no size");
	CHECK_EQ(size, 0);
	CHECK_FAILS(accel_shape_size(&(accel_shape){ 13 }, &size), bad, "dtype13[]");
	CHECK_FAILS(accel_shape_size(&(accel_shape){ ACCEL_S8, 33 }, &size), bad, "s8[rank 33]");
	CHECK_FAILS(accel_shape_size(&(accel_shape){ ACCEL_S8, 1, { -17 } }, &size), bad,
		    "s8[-17]: dimension 0 is negative");
	CHECK_FAILS(accel_shape_size(NULL, &size), bad, "shape is NULL");
	CHECK_FAILS(accel_shape_size(&(accel_shape){ ACCEL_S8 }, NULL), bad, "size is NULL");
}

TEST(shape, text_fits_or_is_cut)
{
	accel_shape shape = { UINT32_MAX, ACCEL_MAX_RANK };
	char text[5] = "x";

	for (int i = 0; i < ACCEL_MAX_RANK; i++)
		shape.dims[i] = INT64_MIN;
	CHECK_CONTAINS(SHAPE_TEXT(&shape), "808]");
	CHECK(!strcmp(accel_shape_format(&shape, text, 0), "") && text[0] == 'x');
	CHECK(!strcmp(accel_shape_format(&shape, text, sizeof(text)), "dtyp"));
}

TEST(shape, random_shapes_come_back_from_their_text)
{
	for (int i = 0; i < 2000; i++) {
		accel_shape shape = { ACCEL_PRED + test_random() % ACCEL_F64,
				      test_random() % (ACCEL_MAX_RANK + 1) };
		accel_shape back;

		for (uint32_t d = 0; d < shape.rank; d++)
			shape.dims[d] =
				(int64_t)(test_random() % (ACCEL_MAX_DIMS + 4)) - ACCEL_MAX_DIMS;
		CHECK_OK(accel_shape_parse(SHAPE_TEXT(&shape), &back));
		CHECK(!memcmp(&shape, &back, sizeof(shape)));
	}
}
