/* SPDX-License-Identifier: MIT */
/* accel_relayout() of 64 MiB against memcpy() between the same two blocks from malloc(). */
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE ((size_t)64 << 20)

struct blocks {
	char *rows;
	char *packed;
	char *back;
};

static double gbps_since(uint64_t start)
{
	return (double)SIZE / (double)(measure_now() - start);
}

static void measure(const char *key, const accel_shape *shape, char *to,
		    const accel_layout *to_layout, const char *from,
		    const accel_layout *from_layout, double target)
{
	struct series ours = { 0 };
	struct series theirs = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = measure_now();

		memcpy(to, from, SIZE);
		series_add(&theirs, gbps_since(start));
		start = measure_now();
		must_work(accel_relayout(shape, to, to_layout, from, from_layout));
		series_add(&ours, gbps_since(start));
	}
	report(key, series_median(&ours), "memcpy", series_median(&theirs),
	       target ? AT_LEAST : NO_TARGET, target);
}

static void there_and_back(const struct blocks *b, const char *name, const char *text,
			   double target)
{
	accel_layout layout;
	accel_shape shape;
	char key[64];

	must_work(accel_layout_parse(text, &shape, &layout));
	snprintf(key, sizeof(key), "to_%s_gbps", name);
	measure(key, &shape, b->packed, &layout, b->rows, NULL, target);
	must(memcmp(b->packed, b->rows, SIZE) ? NULL : "the layout moved nothing");
	snprintf(key, sizeof(key), "from_%s_gbps", name);
	measure(key, &shape, b->back, NULL, b->packed, &layout, target);
	must(memcmp(b->back, b->rows, SIZE) ? "the array came back changed" : NULL);
}

static char *faulted_block(void)
{
	uint32_t *block = malloc(SIZE);

	if (!block)
		abort();
	for (size_t i = 0; i < SIZE / sizeof(*block); i++)
		block[i] = (uint32_t)i * 2654435761u;
	return (char *)block;
}

void bench_layout(void)
{
	struct blocks b = { faulted_block(), faulted_block(), faulted_block() };

	there_and_back(&b, "tiled_f32", "f32[4096,4096]{1,0:T(8,128)}", 0.6);
	there_and_back(&b, "tiled_bf16", "bf16[4096,8192]{1,0:T(8,128)(2,1)}", 0.6);
	there_and_back(&b, "tiled_s8", "s8[8192,8192]{1,0:T(32,128)(4,1)}", 0);
	there_and_back(&b, "columns_f32", "f32[4096,4096]{0,1}", 0);
	free(b.rows);
	free(b.packed);
	free(b.back);
}
