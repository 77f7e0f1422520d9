/* SPDX-License-Identifier: MIT */
#include "harness/arrays.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 128

/* Bounds and an index, from major to minor. */
struct entries {
	uint32_t count;
	uint64_t bound[MAX_ENTRIES];
	uint64_t index[MAX_ENTRIES];
};

static void push(struct entries *list, uint64_t bound, uint64_t index)
{
	list->bound[list->count] = bound;
	list->index[list->count++] = index;
}

static void apply_tile(struct entries *list, const accel_tile *tile)
{
	struct entries within;
	struct entries among;
	uint64_t bound = 1;
	uint64_t index = 0;

	within.count = 0;
	among.count = 0;
	for (uint32_t i = 0; i < tile->rank; i++) {
		int at = (int)(list->count + i) - (int)tile->rank;
		uint64_t t = (uint64_t)tile->dims[i];

		if (at >= 0) {
			index = index * list->bound[at] + list->index[at];
			bound *= list->bound[at];
		}
		if (tile->dims[i] == ACCEL_TILE_FOLD)
			continue;
		push(&among, (bound + t - 1) / t, index / t);
		push(&within, t, index % t);
		bound = 1;
		index = 0;
	}
	list->count = list->count > tile->rank ? list->count - tile->rank : 0;
	for (uint32_t i = 0; i < among.count; i++)
		push(list, among.bound[i], among.index[i]);
	for (uint32_t i = 0; i < within.count; i++)
		push(list, within.bound[i], within.index[i]);
}

uint64_t model_position(const accel_shape *shape, const accel_layout *layout, uint64_t n,
			uint64_t *padded)
{
	uint64_t index[ACCEL_MAX_RANK];
	uint64_t position = 0;
	struct entries list;

	list.count = 0;
	for (uint32_t i = shape->rank; i--; n /= (uint64_t)shape->dims[i] ?: 1)
		index[i] = n % ((uint64_t)shape->dims[i] ?: 1);
	for (uint32_t i = shape->rank; i--;)
		push(&list, (uint64_t)shape->dims[layout->minor_to_major[i]],
		     index[layout->minor_to_major[i]]);
	for (uint32_t i = 0; i < layout->tile_count; i++)
		apply_tile(&list, &layout->tiles[i]);
	*padded = 1;
	for (uint32_t i = 0; i < list.count; i++) {
		position = position * list.bound[i] + list.index[i];
		*padded *= list.bound[i];
	}
	return position;
}

uint64_t model_count(const accel_shape *shape)
{
	uint64_t count = 1;

	for (uint32_t i = 0; i < shape->rank; i++)
		count *= (uint64_t)shape->dims[i];
	return count;
}

uint64_t model_size(const accel_shape *shape, const accel_layout *layout)
{
	uint64_t padded;

	model_position(shape, layout, 0, &padded);
	return padded * accel_dtype_size(shape->dtype);
}

void *model_pack(const accel_shape *shape, const accel_layout *layout, const void *rows, int pad)
{
	size_t width = accel_dtype_size(shape->dtype);
	size_t size = model_size(shape, layout);
	char *packed = malloc(size + 1);
	uint64_t padded;

	CHECK(packed);
	memset(packed, pad, size);
	for (uint64_t n = model_count(shape); n--;)
		memcpy(packed + model_position(shape, layout, n, &padded) * width,
		       (const char *)rows + n * width, width);
	return packed;
}

#define PICK(array) (array)[test_random() % ARRAY_SIZE(array)]

accel_shape model_random_shape(void)
{
	static const accel_dtype types[] = { ACCEL_U8, ACCEL_BF16, ACCEL_F32, ACCEL_F64,
					     ACCEL_C128 };
	static const int64_t usual[] = { 1, 2, 3, 4, 8, 16, 32, 64, 130, 300 };
	accel_shape shape = { PICK(types), (uint32_t)(test_random() % 5) };

	do {
		for (uint32_t i = 0; i < shape.rank; i++)
			shape.dims[i] =
				test_random() % 2 ? PICK(usual) : (int64_t)(test_random() % 40);
	} while (model_count(&shape) > 6000);
	return shape;
}

static void random_tile(accel_tile *tile)
{
	static const int32_t sizes[] = { 1, 1, 2, 2, 3, 4, 4, 5, 8, 16, 32, ACCEL_TILE_FOLD };

	tile->rank = 1 + (uint32_t)(test_random() % 3);
	for (uint32_t i = 0; i < tile->rank; i++) {
		do
			tile->dims[i] = PICK(sizes);
		while (i + 1 == tile->rank && tile->dims[i] == ACCEL_TILE_FOLD);
	}
}

accel_layout model_random_layout(const accel_shape *shape)
{
	accel_layout layout = { 0 };
	bool shuffled = test_random() % 2;

	for (uint32_t i = 0; i < shape->rank; i++) {
		uint32_t j = shuffled ? (uint32_t)(test_random() % (i + 1)) : i;

		layout.minor_to_major[i] = layout.minor_to_major[j];
		layout.minor_to_major[j] = (uint8_t)(shape->rank - 1 - i);
	}
	do {
		layout.tile_count = test_random() % 3 ? (uint32_t)(test_random() % 5) : 0;
		for (uint32_t i = 0; i < layout.tile_count; i++)
			random_tile(&layout.tiles[i]);
	} while (model_size(shape, &layout) > 200000);
	return layout;
}

void *model_random_bytes(size_t size)
{
	uint64_t *words = malloc(size + sizeof(*words));

	CHECK(words);
	for (size_t i = 0; i <= size / sizeof(*words); i++)
		words[i] = test_random();
	return words;
}
