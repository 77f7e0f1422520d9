/* SPDX-License-Identifier: MIT */
/* transpose, broadcast and relayout. */
#include "harness/arrays.h"
#include "kernels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_SIZE 256
#define TEXT(shape) accel_shape_format(shape, (char[TEXT_SIZE]){ 0 }, TEXT_SIZE)

/* Starts a dictionary, and returns its end. */
static char *write_dimensions(char *config, const int64_t *values, uint32_t count)
{
	config = stpcpy(config, "{dimensions = array<i64");
	for (uint32_t i = 0; i < count; i++)
		config += sprintf(config, "%c %" PRId64, i ? ',' : ':', values[i]);
	return stpcpy(config, ">");
}

/* Dimension i of the argument is dimension places[i] of the result. */
static void check_spread(struct fixture *f, const char *target, const accel_shape *arg,
			 const accel_shape *result, const int64_t *places,
			 const int64_t *dimensions)
{
	size_t width = accel_dtype_size(arg->dtype);
	char *in = model_random_bytes(model_count(arg) * width);
	char *out = model_random_bytes(model_count(result) * width);
	char config[TEXT_SIZE];

	stpcpy(write_dimensions(config, dimensions, arg->rank), "}");
	kernel_run(f, &(struct kernel_call){ target, config, { in }, out }, "%s -> %s", TEXT(arg),
		   TEXT(result));
	fixture_empty(f);
	for (uint64_t n = model_count(result); n--;) {
		int64_t index[ACCEL_MAX_RANK];
		int64_t rest = (int64_t)n;
		int64_t at = 0;

		for (uint32_t i = result->rank; i--; rest /= result->dims[i])
			index[i] = rest % result->dims[i];
		for (uint32_t i = 0; i < arg->rank; i++)
			at = at * arg->dims[i] + index[places[i]] % arg->dims[i];
		if (memcmp(out + n * width, in + (size_t)at * width, width))
			FAIL("%s %s of %s: element %" PRIu64, target, config, TEXT(arg), n);
	}
	free(in);
	free(out);
}

static void shuffle(int64_t *order, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint64_t j = test_random() % (i + 1);

		order[i] = i;
		order[i] = order[j];
		order[j] = i;
	}
}

static void check_transpose(struct fixture *f, const accel_shape *arg, const int64_t *order)
{
	int64_t places[ACCEL_MAX_RANK] = { 0 };
	accel_shape result = *arg;

	for (uint32_t i = 0; i < arg->rank; i++) {
		result.dims[i] = arg->dims[order[i]];
		places[order[i]] = i;
	}
	check_spread(f, "transpose", arg, &result, places, order);
}

TEST(kernels, transpose_any_order_and_type)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (int i = 0; i < 40; i++) {
		accel_shape arg = model_random_shape();
		int64_t order[ACCEL_MAX_RANK];

		shuffle(order, arg.rank);
		check_transpose(&f, &arg, order);
	}
	/* Enough for threads. */
	check_transpose(&f, &(accel_shape){ ACCEL_F32, 2, { 1040, 1031 } }, (int64_t[]){ 1, 0 });
	fixture_close(&f);
}

TEST(kernels, broadcast_any_dimensions_and_type)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (int i = 0; i < 60; i++) {
		accel_shape result = model_random_shape();
		accel_shape arg = { result.dtype, (uint32_t)(test_random() % (result.rank + 1)) };
		int64_t places[ACCEL_MAX_RANK] = { 0 };

		shuffle(places, result.rank);
		for (uint32_t j = 0; j < arg.rank; j++)
			arg.dims[j] = test_random() % 4 ? result.dims[places[j]] : 1;
		check_spread(&f, "broadcast", &arg, &result, places, places);
	}
	for (int64_t place = 0; place < 2; place++)
		check_spread(&f, "broadcast", &(accel_shape){ ACCEL_F32, 1, { 1028 } },
			     &(accel_shape){ ACCEL_F32, 2, { 1028, 1028 } }, &place, &place);
	fixture_close(&f);
}

static const char *braces(const accel_shape *shape, const accel_layout *layout, char *text)
{
	return strchr(accel_layout_format(shape, layout, text, TEXT_SIZE), '{') ?: "{}";
}

static void check_relayout(struct fixture *f, const accel_shape *shape, const accel_layout *to,
			   const accel_layout *from)
{
	size_t width = accel_dtype_size(shape->dtype);
	void *rows = model_random_bytes(model_count(shape) * width);
	void *in = model_pack(shape, from, rows, 0xee);
	void *want = model_pack(shape, to, rows, 0);
	void *out = model_random_bytes(model_size(shape, to));
	char config[3 * TEXT_SIZE];
	char texts[2][TEXT_SIZE];
	uint64_t padded;

	model_position(shape, from, 0, &padded);
	sprintf(write_dimensions(config, shape->dims, shape->rank), ", from = \"%s\", to = \"%s\"}",
		braces(shape, from, texts[0]), braces(shape, to, texts[1]));
	kernel_run(f, &(struct kernel_call){ "relayout", config, { in }, out },
		   "%s[%" PRIu64 "] -> _", accel_dtype_name(shape->dtype), padded);
	fixture_empty(f);
	if (memcmp(out, want, model_size(shape, to)))
		FAIL("relayout %s of %s", config, TEXT(shape));
	free(out);
	free(want);
	free(in);
	free(rows);
}

TEST(kernels, relayout_between_any_two)
{
	accel_layout layouts[2];
	accel_shape shape;
	struct fixture f;

	fixture_open(&f, NULL);
	for (int i = 0; i < 40; i++) {
		shape = model_random_shape();
		layouts[0] = model_random_layout(&shape);
		layouts[1] = model_random_layout(&shape);
		check_relayout(&f, &shape, &layouts[0], &layouts[1]);
	}
	/* Enough for threads. */
	CHECK_OK(accel_layout_parse("f64[601,900]", &shape, &layouts[0]));
	CHECK_OK(accel_layout_parse("f64[601,900]{1,0:T(8,128)}", &shape, &layouts[1]));
	check_relayout(&f, &shape, &layouts[0], &layouts[1]);
	check_relayout(&f, &shape, &layouts[1], &layouts[0]);
	fixture_close(&f);
}

#define DIMENSIONS(list) "{dimensions = array<i64: " list ">}"
#define TILED "{dimensions = array<i32: 3, 5>, to = \"{1,0:T(2,2)}\"}"

TEST(kernels, reordering_refuses_what_does_not_fit)
{
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> _", NULL, "dimensions has 0 entries");
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> _", "{dimensions = 1}", "an array of i64");
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> _", "{dimensions = array<i8: 1, 0>}", "i64");
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> _", DIMENSIONS("1, 1"), "lists 1 twice");
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> _", DIMENSIONS("0, 2"), "out of range");
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> _", DIMENSIONS("-1, 0"), "out of range");
	CHECK_REFUSED(&f, "transpose", "f32[2,3] -> f32[2,3]", DIMENSIONS("1, 0"), "give f32[3,2]");
	CHECK_REFUSED(&f, "transpose", "f32[2] -> _", "{dimensions = dense<0> : tensor<33xi64>}",
		      "limit is 32");
	CHECK_REFUSED(&f, "broadcast", "f32[2] -> f32[2,3]", DIMENSIONS("1"), "neither 1 nor");
	CHECK_REFUSED(&f, "broadcast", "f32[0] -> f32[2,3]", DIMENSIONS("1"), "neither 1 nor");
	CHECK_REFUSED(&f, "broadcast", "f32[2] -> f32[2,3]", DIMENSIONS("2"), "out of range");
	CHECK_REFUSED(&f, "broadcast", "f32[2] -> f64[2,3]", DIMENSIONS("0"), "give f32[2,3]");
	CHECK_REFUSED(&f, "relayout", "f32[14] -> _", TILED, "give 15 elements");
	CHECK_REFUSED(&f, "relayout", "f32[3,5] -> f32[3,5]", TILED, "give f32[24]");
	CHECK_REFUSED(&f, "relayout", "f32[3,5] -> u8[96]", TILED, "give f32[24]");
	CHECK_REFUSED(&f, "relayout", "f32[15] -> _", DIMENSIONS("-3, -5"), "negative");
	CHECK_REFUSED(&f, "relayout", "f32[0] -> _", DIMENSIONS("4294967296, 4294967296"),
		      "63 bits");
	CHECK_REFUSED(&f, "relayout", "f32[] -> _", "{from = 1}", "from must be a string");
	CHECK_REFUSED(&f, "relayout", "f32[] -> _", "{to = \"{0}\"}",
		      "to, for 0 dimensions: the order");
	CHECK_REFUSED(&f, "relayout", "f32[] -> _", "{to = \"{}x\"}", "text after");
	fixture_close(&f);
}

TEST(kernels, reordering_checks_each_submit)
{
	static const uint8_t values[64] = { 1, 2, 3, 4, 5, 6 };
	const accel_status bad = ACCEL_INVALID_ARGUMENT;
	const uint64_t apart[] = { 0, 32 };
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *b = fixture_buffer(&f, values, sizeof(values));
	accel_thunk *transpose = fixture_thunk(&f, "transpose", "u8[?,3] -> _", DIMENSIONS("1, 0"));
	accel_thunk *broadcast =
		fixture_thunk(&f, "broadcast", "u8[?] -> u8[2,3]", DIMENSIONS("1"));
	accel_thunk *relayout = fixture_thunk(&f, "relayout", "u8[?] -> u8[?1]", TILED);

	CHECK_FAILS(kernel_run_at(&f, transpose, b, (uint64_t[]){ 0, 5 }, (int64_t[]){ 2 }), bad,
		    "overlaps");
	CHECK_FAILS(kernel_run_at(&f, broadcast, b, apart, (int64_t[]){ 2 }), bad, "neither 1 nor");
	CHECK_FAILS(kernel_run_at(&f, relayout, b, apart, (int64_t[]){ 14, 24 }), bad,
		    "15 elements");
	CHECK_FAILS(kernel_run_at(&f, relayout, b, apart, (int64_t[]){ 15, 23 }), bad, "u8[24]");
	CHECK(!memcmp(accel_buffer_data(b), values, sizeof(values)));

	CHECK_OK(kernel_run_at(&f, transpose, b, apart, (int64_t[]){ 2 }));
	CHECK(!memcmp((char *)accel_buffer_data(b) + 32, "\1\4\2\5\3\6", 7));
	CHECK_OK(kernel_run_at(&f, broadcast, b, apart, (int64_t[]){ 3 }));
	CHECK(!memcmp((char *)accel_buffer_data(b) + 32, "\1\2\3\1\2\3", 7));
	CHECK_OK(kernel_run_at(&f, relayout, b, apart, (int64_t[]){ 15, 24 }));
	CHECK(!memcmp((char *)accel_buffer_data(b) + 32, "\1\2\6\0\3\4\0\0\5", 10));
	fixture_close(&f);
}
