/* SPDX-License-Identifier: MIT */
/* A shape with its layout. It must print as it reads, and hold an array without losing a byte. */
#include "fuzz.h"

#define MAX_ARRAY (64u << 10)

static void check_text(const accel_shape *shape, const accel_layout *layout)
{
	char texts[2][ACCEL_LAYOUT_TEXT_SIZE];
	accel_layout layout_again;
	accel_shape shape_again;

	accel_layout_format(shape, layout, texts[0], sizeof(texts[0]));
	REQUIRE(!accel_layout_parse(texts[0], &shape_again, &layout_again));
	accel_layout_format(&shape_again, &layout_again, texts[1], sizeof(texts[1]));
	REQUIRE(!strcmp(texts[0], texts[1]));
}

static void check_relayout(const accel_shape *shape, const accel_layout *layout, uint64_t padded)
{
	uint64_t size;

	REQUIRE(!accel_shape_size(shape, &size) && size <= padded);

	uint8_t *plain = malloc(size);
	uint8_t *tiled = malloc(padded);
	uint8_t *back = calloc(1, size);

	REQUIRE(plain && tiled && back);
	for (size_t i = 0; i < size; i++)
		plain[i] = (uint8_t)(i % 251 + 1);
	REQUIRE(!accel_relayout(shape, tiled, layout, plain, NULL));
	REQUIRE(!accel_relayout(shape, back, NULL, tiled, layout));
	REQUIRE(!memcmp(plain, back, size));
	free(plain);
	free(tiled);
	free(back);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = text_of(data, size);
	accel_layout layout;
	accel_shape shape;
	uint64_t padded;

	refused(accel_shape_parse(text, &shape));
	if (!refused(accel_layout_parse(text, &shape, &layout))) {
		check_text(&shape, &layout);
		if (!refused(accel_layout_size(&shape, &layout, &padded)) && padded <= MAX_ARRAY)
			check_relayout(&shape, &layout, padded);
	}
	free(text);
	return 0;
}
