/* SPDX-License-Identifier: MIT */
/* accel_relayout() and the engine under it, against the model. */
#include "common/reorder.h"

#include "harness/arrays.h"
#include "thunk/shape.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define GUARD 128
#define WAYS 5

/* Numbers the elements in row-major order from 1, and returns what is then at a position. */
static uint64_t element_at(const char *text, uint64_t position)
{
	static uint16_t rows[2000];
	static uint16_t packed[4096];
	accel_layout layout;
	accel_shape shape;
	uint64_t padded;

	CHECK_OK(accel_layout_parse(text, &shape, &layout));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		rows[i] = (uint16_t)(i + 1);
	memset(packed, 0xff, sizeof(packed));
	CHECK_OK(accel_relayout(&shape, packed, &layout, rows, NULL));
	if (packed[position])
		CHECK_EQ(model_position(&shape, &layout, packed[position] - 1u, &padded), position);
	return packed[position];
}

TEST(reorder, worked_examples)
{
	static const uint64_t places[] = { 0, 1, 4, 5, 8, 2, 3, 6, 7, 10, 12, 13, 16, 17, 20 };
	const char *pairs = "bf16[10,200]{1,0:T(8,128)(2,1)}";

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		CHECK_EQ(element_at("u16[3,5]{1,0:T(2,2)}", places[i]), i + 1);
	CHECK_EQ(element_at("u16[3,5]{1,0:T(2,2)}", 23), 0);
	CHECK_EQ(element_at("u16[3,5]{0,1:T(2,2)}", 14), 2 * 5 + 3 + 1);
	CHECK_EQ(element_at(pairs, 3077), 9 * 200 + 130 + 1);
	CHECK_EQ(element_at(pairs, 1), 200 + 1);
	CHECK_EQ(element_at(pairs, 2), 1 + 1);
	CHECK_EQ(element_at(pairs, 256), 400 + 1);
	CHECK_EQ(element_at("u16[]{:T(128)}", 0), 1);
	CHECK_EQ(element_at("u16[]{:T(128)}", 127), 0);
}

struct trial {
	accel_shape shape;
	accel_layout to;
	accel_layout from;
};

/* In pieces that end anywhere, each through memory of just its size, as staging would. */
static void convert_in_ranges(const struct trial *t, char *to, char *from)
{
	unsigned int flags = test_random() & (BOX_STREAM | BOX_PORTABLE);
	struct reorder r;

	CHECK(reorder_layouts(&r, accel_dtype_size(t->shape.dtype), t->shape.rank, t->shape.dims,
			      &t->to, &t->from));
	for (uint64_t at = 0, size; at < r.packed.size; at += size) {
		size = 1 + test_random() % r.packed.size;
		size = size < r.packed.size - at ? size : r.packed.size - at;

		char *chunk = model_random_bytes(size);

		if (r.flags & REORDER_UNPACK) {
			reorder_range(&r, memcpy(chunk, from + at, size), to, at, size, flags);
		} else {
			reorder_range(&r, chunk, from, at, size, flags);
			memcpy(to + at, chunk, size);
		}
		free(chunk);
	}
}

static void convert_with(const struct trial *t, char *to, char *from, unsigned int flags)
{
	struct reorder r;

	CHECK(reorder_layouts(&r, accel_dtype_size(t->shape.dtype), t->shape.rank, t->shape.dims,
			      &t->to, &t->from));
	r.flags |= flags;
	reorder_part(&r, to, from, 0, r.packed.size);
}

static void convert(const struct trial *t, char *to, char *from, unsigned int way)
{
	if (!way)
		CHECK_OK(accel_relayout(&t->shape, to, &t->to, from, &t->from));
	else if (way <= (BOX_STREAM | BOX_PORTABLE))
		convert_with(t, to, from, way);
	else
		convert_in_ranges(t, to, from);
}

static void check_trial(const struct trial *t)
{
	size_t size = model_size(&t->shape, &t->to);
	void *rows = model_random_bytes(model_count(&t->shape) * accel_dtype_size(t->shape.dtype));
	char *from = model_pack(&t->shape, &t->from, rows, 0xee);
	char *want = model_pack(&t->shape, &t->to, rows, 0);
	char *area = malloc(size + GUARD);

	CHECK(area);
	for (unsigned int i = 0; i < WAYS; i++) {
		char *to = area + (test_random() % 4 ? test_random() % 4 * 16 : test_random() % 64);

		memset(area, 0xdd, size + GUARD);
		convert(t, to, from, i);
		if (memcmp(to, want, size))
			FAIL("way %u from %s to %s", i, LAYOUT_TEXT(&t->shape, &t->from),
			     LAYOUT_TEXT(&t->shape, &t->to));
		memset(to, 0xdd, size);
		CHECK(area[0] == (char)0xdd && !memcmp(area, area + 1, size + GUARD - 1));
	}
	free(area);
	free(want);
	free(from);
	free(rows);
}

TEST(reorder, random_layouts_match_the_model)
{
	for (int i = 0; i < 1500; i++) {
		struct trial t = { model_random_shape() };

		t.to = model_random_layout(&t.shape);
		t.from = model_random_layout(&t.shape);
		check_trial(&t);
	}
}

static void check_both_ways(const char *a, const char *b)
{
	static const accel_dtype types[] = { ACCEL_U8, ACCEL_U16, ACCEL_U32, ACCEL_U64,
					     ACCEL_C128 };
	struct trial t;

	CHECK_OK(accel_layout_parse(a, &t.shape, &t.to));
	CHECK_OK(accel_layout_parse(b, &t.shape, &t.from));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		t.shape.dtype = types[i];
		check_trial(&t);
		check_trial(&(struct trial){ t.shape, t.from, t.to });
	}
}

TEST(reorder, each_fast_path_with_each_size)
{
	check_both_ways("u8[16,256]{1,0:T(8,128)}", "u8[16,256]");
	check_both_ways("u8[19,301]{1,0:T(8,128)}", "u8[19,301]");
	check_both_ways("u8[16,384]{1,0:T(8,128)(2,1)}", "u8[16,384]");
	check_both_ways("u8[19,301]{1,0:T(8,128)(2,1)}", "u8[19,301]");
	check_both_ways("u8[16,384]{1,0:T(8,128)(4,1)}", "u8[16,384]");
	check_both_ways("u8[19,301]{1,0:T(8,128)(4,1)}", "u8[19,301]");
	check_both_ways("u8[16,1100]{1,0:T(4,550)(2,1)}", "u8[16,1100]");
	check_both_ways("u8[16,320]{1,0:T(8,10)(2,1)}", "u8[16,320]");
	check_both_ways("u8[16,320]{1,0:T(8,10)(4,1)}", "u8[16,320]");
	check_both_ways("u8[320,128]{0,1}", "u8[320,128]");
	check_both_ways("u8[301,77]{0,1}", "u8[301,77]");
	check_both_ways("u8[70,9,3]{2,0,1}", "u8[70,9,3]");
	check_both_ways("u8[130,40]{0,1:T(8,128)(2,1)}", "u8[130,40]{1,0:T(8,128)}");
	check_both_ways("u8[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}", "u8[2,7,8,11,10]{0,1,2,3,4}");
}

/* A row of each length, so that each way for a piece or a vector to end comes up. */
TEST(reorder, broadcasts_with_each_kind_of_store)
{
	static const char values[16] = "0123456789abcdef";
	static char got[2 * 1200 + 64];
	struct reorder r;

	for (int64_t width = 1; width <= 8; width *= 2) {
		for (int64_t size = width; size < 1200; size += width) {
			const int64_t dims[] = { 2, size / width };
			char *to = (char *)memset(got, 0, sizeof(got)) + test_random() % 64;

			r.flags = test_random() & (BOX_STREAM | BOX_PORTABLE);
			CHECK(indexing_packed(&r.packed, (uint64_t)width, 2, dims, NULL));
			indexing_strided(&r.other, (uint64_t)width, 2, dims, (int64_t[]){ 1, 0 });
			reorder_part(&r, to, values, 0, r.packed.size);
			for (int64_t i = 0; i <= 2 * size; i++) {
				if (to[i] !=
				    (i < 2 * size ? values[i / size * width + i % width] : 0))
					FAIL("byte %d of rows of %d", (int)i, (int)size);
			}
		}
	}
}

TEST(reorder, at_the_limits_of_rank_and_tiles)
{
	struct trial t = { { ACCEL_U16, ACCEL_MAX_RANK } };

	for (uint32_t i = 0; i < ACCEL_MAX_RANK; i++) {
		t.shape.dims[i] = i % 6 ? 1 : 3;
		t.to.minor_to_major[i] = (uint8_t)i;
		t.from.minor_to_major[i] = (uint8_t)(ACCEL_MAX_RANK - 1 - i);
	}
	t.to.tile_count = t.from.tile_count = ACCEL_MAX_TILES;
	for (uint32_t i = 0; i < ACCEL_MAX_TILES; i++) {
		t.to.tiles[i] = (accel_tile){ ACCEL_MAX_TILE_RANK, { 1, 2, 1, 1, 1, 1, 1, 2 } };
		t.from.tiles[i] =
			(accel_tile){ ACCEL_MAX_TILE_RANK, { -1, -1, -1, -1, -1, -1, 2, 1 } };
	}
	check_trial(&t);
	t.shape.rank = 0;
	check_trial(&t);
}

TEST(reorder, offsets_beyond_32_bits)
{
	const uint64_t last = UINT64_C(70001) * 70001 - 1;
	uint8_t *rows = mmap(NULL, last + 1, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint8_t tile[1024];
	accel_layout layout;
	accel_shape shape;
	struct reorder r;
	uint64_t padded;

	CHECK(rows != MAP_FAILED);
	CHECK_OK(accel_layout_parse("u8[70001,70001]{1,0:T(8,128)(4,1)}", &shape, &layout));
	CHECK(reorder_layouts(&r, 1, 2, shape.dims, &layout, NULL));

	uint64_t start = r.packed.size - sizeof(tile);
	uint64_t place = model_position(&shape, &layout, last, &padded) - start;

	CHECK_EQ(r.packed.size, padded);
	rows[last] = 7;
	reorder_range(&r, memset(tile, 0xff, sizeof(tile)), rows, start, sizeof(tile), 0);
	for (size_t i = 0; i < sizeof(tile); i++)
		CHECK_EQ(tile[i], i == place ? 7 : 0);
	tile[place] = 9;
	reorder_range(&r, tile, rows, start, sizeof(tile), REORDER_UNPACK);
	CHECK_EQ(rows[last], 9);
	munmap(rows, last + 1);
}

TEST(reorder, refusals)
{
	const accel_shape shape = { ACCEL_U8, 2, { 3, 5 } };
	const accel_layout tiled = { .tile_count = 1, .tiles = { { 2, { 2, 2 } } } };
	const accel_status bad = ACCEL_INVALID_ARGUMENT;
	char bytes[64] = { 0 };

	CHECK_OK(accel_relayout(&(accel_shape){ ACCEL_U8, 2, { 3, 0 } }, NULL, &tiled, NULL, NULL));
	CHECK_OK(accel_relayout(&shape, bytes, &tiled, bytes + 24, NULL));
	CHECK_OK(accel_relayout(&shape, bytes + 15, &tiled, bytes, NULL));
	CHECK_FAILS(accel_relayout(&shape, bytes, &tiled, bytes + 23, NULL), bad, "overlap");
	CHECK_FAILS(accel_relayout(&shape, bytes + 14, &tiled, bytes, NULL), bad, "overlap");
	CHECK_FAILS(accel_relayout(&shape, NULL, NULL, bytes, NULL), bad, "to is NULL");
	CHECK_FAILS(accel_relayout(&shape, bytes, NULL, NULL, NULL), bad, "from is NULL");
	CHECK_FAILS(accel_relayout(NULL, bytes, NULL, bytes, NULL), bad, "shape is NULL");
	CHECK_FAILS(accel_relayout(&shape, bytes, NULL, bytes + 32, &(accel_layout){ { 2, 0 } }),
		    bad, "{2,0}");
}
