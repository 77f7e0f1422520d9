/* SPDX-License-Identifier: MIT */
/* A chain of kernels on the opencl device, against the same OpenCL calls made in this process. */
#include "bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SOURCE SOURCE_DIR "/tests/bench/stir.cl"
#define CHAIN 100
#define KERNEL_NS 100e3
#define ITEMS 1024
#define SAMPLES 9

struct chain {
	accel_device *device;
	accel_module *module;
	accel_queue *queue;
	accel_thunk *thunk;
	accel_buffer *buffer;
	struct pocl *pocl;
};

static const char *through_libaccel(void *context)
{
	struct chain *c = context;
	accel_fence fence;

	for (int i = 0; i < CHAIN; i++)
		must_work(accel_submit(c->queue, c->thunk, &c->buffer, 1, &fence));
	must_work(accel_wait(fence, 30 * ACCEL_SECOND));
	return NULL;
}

static const char *directly(void *context)
{
	pocl_chain(((struct chain *)context)->pocl, CHAIN, ITEMS);
	return NULL;
}

static double chain_ms(trip_fn *run, struct chain *c)
{
	double samples[SAMPLES];

	must(measure_trips(run, c, samples, SAMPLES));
	return measure_percentile(samples, SAMPLES, 0.5) / 1e6;
}

/* How many turns of its loop make the kernel take KERNEL_NS on this machine. */
static int32_t calibrate(struct chain *c)
{
	int32_t turns = 100;

	pocl_load(c->pocl, SOURCE);
	for (int i = 0; i < 4; i++) {
		pocl_bind(c->pocl, ITEMS * sizeof(uint32_t), turns);
		turns = (int32_t)ceil(turns * KERNEL_NS * CHAIN / 1e6 / chain_ms(directly, c));
	}
	pocl_bind(c->pocl, ITEMS * sizeof(uint32_t), turns);
	return turns;
}

static void set_up(struct chain *c, int32_t turns)
{
	accel_shape shape = { ACCEL_U32, 1, { ITEMS } };
	char config[32];

	snprintf(config, sizeof(config), "{turns = %d}", turns);
	must_work(accel_device_open("opencl", NULL, &c->device));
	must_work(accel_queue_create(c->device, NULL, &c->queue));
	must_work(accel_module_load(c->device, SOURCE, &c->module));
	must_work(accel_thunk_create(c->device,
				     ACCEL_DESC(accel_thunk_desc, c->module, "stir",
						.results = &shape, .result_count = 1,
						.config = config),
				     &c->thunk));
	must_work(accel_buffer_create(
		c->device,
		ACCEL_DESC(accel_buffer_desc, .shape = &shape, .scope = ACCEL_SCOPE_DEVICE),
		&c->buffer));
	must_work(accel_submit_fill(c->queue, accel_buffer_slice(c->buffer), "", 1, NULL));
}

static void compare_results(struct chain *c)
{
	uint32_t ours[ITEMS];
	uint32_t theirs[ITEMS];
	accel_fence fence;

	must_work(accel_submit_read(c->queue, ours, accel_buffer_slice(c->buffer), &fence));
	must_work(accel_wait(fence, 30 * ACCEL_SECOND));
	pocl_read(c->pocl, theirs, sizeof(theirs));
	must(memcmp(ours, theirs, sizeof(ours)) || !ours[1] ? "the two chains differ" : NULL);
}

void bench_opencl(void)
{
	struct chain c = { .pocl = pocl_open() };
	struct series ours = { 0 };
	struct series theirs = { 0 };

	set_up(&c, calibrate(&c));
	for (int round = 0; round < ROUNDS; round++) {
		series_add(&ours, chain_ms(through_libaccel, &c));
		series_add(&theirs, chain_ms(directly, &c));
	}
	compare_results(&c);
	report("opencl_chain_ms", series_median(&ours), "OpenCL, direct", series_median(&theirs),
	       AT_MOST, 1.1);

	accel_buffer_destroy(c.buffer);
	accel_thunk_destroy(c.thunk);
	accel_module_destroy(c.module);
	accel_queue_destroy(c.queue);
	accel_device_close(c.device);
	pocl_close(c.pocl);
}
