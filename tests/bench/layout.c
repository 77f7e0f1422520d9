/* SPDX-License-Identifier: MIT */
/* Converting 64 MiB from malloc(), against copying the same bytes as they are. */
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE ((size_t)64 << 20)
#define PAIRS "bf16[4096,8192]{1,0:T(8,128)(2,1)}"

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

static double gbps_when_done(accel_queue *queue, uint64_t start, accel_status status)
{
	must_work(status ?: accel_queue_drain(queue, ACCEL_FOREVER));
	return gbps_since(start);
}

static void measure_staged(const struct blocks *b, accel_queue *q, accel_slice slice)
{
	struct series in = { 0 }, out = { 0 }, flat_in = { 0 }, flat_out = { 0 };
	accel_layout layout;
	accel_shape shape;
	uint64_t start;

	must_work(accel_layout_parse(PAIRS, &shape, &layout));
	for (int round = 0; round < ROUNDS; round++) {
		start = measure_now();
		series_add(&flat_in,
			   gbps_when_done(q, start, accel_submit_write(q, slice, b->rows, NULL)));
		start = measure_now();
		series_add(&in, gbps_when_done(q, start,
					       accel_submit_write_array(q, &shape, slice, &layout,
									b->rows, NULL)));
		start = measure_now();
		series_add(&flat_out,
			   gbps_when_done(q, start, accel_submit_read(q, b->back, slice, NULL)));
		start = measure_now();
		series_add(&out, gbps_when_done(q, start,
						accel_submit_read_array(q, &shape, b->back, slice,
									&layout, NULL)));
	}
	must(memcmp(b->back, b->rows, SIZE) ? "the array came back changed" : NULL);
	report("staged_to_tiled_gbps", series_median(&in), "a plain write", series_median(&flat_in),
	       NO_TARGET, 0);
	report("staged_from_tiled_gbps", series_median(&out), "a plain read",
	       series_median(&flat_out), NO_TARGET, 0);
}

static void staged(const struct blocks *b)
{
	accel_device *device;
	accel_buffer *buffer;
	accel_queue *queue;

	must_work(accel_device_open("soft:memory=discrete", NULL, &device));
	must_work(accel_queue_create(device, NULL, &queue));
	must_work(accel_buffer_create(
		device, ACCEL_DESC(accel_buffer_desc, .size = SIZE, .scope = ACCEL_SCOPE_DEVICE),
		&buffer));
	measure_staged(b, queue, accel_buffer_slice(buffer));
	accel_buffer_destroy(buffer);
	accel_queue_destroy(queue);
	accel_device_close(device);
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
	there_and_back(&b, "tiled_bf16", PAIRS, 0.6);
	there_and_back(&b, "tiled_s8", "s8[8192,8192]{1,0:T(32,128)(4,1)}", 0);
	there_and_back(&b, "columns_f32", "f32[4096,4096]{0,1}", 0);
	staged(&b);
	free(b.rows);
	free(b.packed);
	free(b.back);
}
