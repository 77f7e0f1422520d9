/* SPDX-License-Identifier: MIT */
/* The built-in f32 matmul against OpenBLAS in this process, with its own threads on every CPU. */
#include "bench/bench.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define N 1024
#define COUNT ((size_t)N * N)
#define BYTES (COUNT * sizeof(float))
#define CALLS 7

/* OpenBLAS's threads spin for 110 ms after a call, and would take CPUs from the device. */
#define SETTLE_NS (200 * ACCEL_MILLISECOND)

struct matmul {
	accel_device *device;
	accel_queue *queue;
	accel_thunk *thunk;
	accel_buffer *buffers[3];
	float *direct[3];
};

static const char *on_device(void *context)
{
	struct matmul *m = context;
	accel_fence fence;

	must_work(accel_submit(m->queue, m->thunk, m->buffers, 3, &fence));
	must_work(accel_wait(fence, 30 * ACCEL_SECOND));
	return NULL;
}

static const char *directly(void *context)
{
	struct matmul *m = context;

	cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, m->direct[0], N,
		    m->direct[1], N, 0, m->direct[2], N);
	return NULL;
}

static double gflops(trip_fn *multiply, struct matmul *m)
{
	double samples[CALLS];

	measure_rest(SETTLE_NS);
	must(measure_trips(multiply, m, samples, CALLS));
	return 2.0 * N * N * N / measure_percentile(samples, CALLS, 0.5);
}

static void set_up(struct matmul *m)
{
	static const accel_shape shapes[2] = { { ACCEL_F32, 2, { N, N } },
					       { ACCEL_F32, 2, { N, N } } };

	must_work(accel_device_open(NULL, NULL, &m->device));
	must_work(accel_queue_create(m->device, NULL, &m->queue));
	must_work(accel_thunk_create(m->device,
				     ACCEL_DESC(accel_thunk_desc, .target = "matmul",
						.args = shapes, .arg_count = 2, .result_count = 1),
				     &m->thunk));
	for (int i = 0; i < 3; i++) {
		must_work(accel_buffer_create(
			m->device, ACCEL_DESC(accel_buffer_desc, .size = BYTES), &m->buffers[i]));
		/* The peer gets huge pages, as it would from NumPy. */
		m->direct[i] = aligned_alloc(2 << 20, BYTES);
		if (!m->direct[i])
			abort();
		madvise(m->direct[i], BYTES, MADV_HUGEPAGE);
		for (size_t j = 0; j < COUNT; j++)
			m->direct[i][j] = (float)((j * 2654435761u >> (8 + i)) % 17) - 8;
		memcpy(accel_buffer_data(m->buffers[i]), m->direct[i], BYTES);
	}
}

void bench_matmul(void)
{
	struct series ours = { 0 };
	struct series theirs = { 0 };
	struct matmul m;
	const float *product;

	set_up(&m);
	for (int round = 0; round < ROUNDS; round++) {
		series_add(&ours, gflops(on_device, &m));
		series_add(&theirs, gflops(directly, &m));
	}
	/* Small whole numbers, so any order of summing gives the same. */
	product = accel_buffer_data(m.buffers[2]);
	for (size_t i = 0; i < COUNT; i++)
		must(product[i] == m.direct[2][i] ? NULL : "the two products differ");
	report("matmul_1024_gflops", series_median(&ours), "OpenBLAS, direct",
	       series_median(&theirs), AT_LEAST, 0.95);

	for (int i = 0; i < 3; i++) {
		accel_buffer_destroy(m.buffers[i]);
		free(m.direct[i]);
	}
	accel_thunk_destroy(m.thunk);
	accel_queue_destroy(m.queue);
	accel_device_close(m.device);
	measure_rest(SETTLE_NS);
}
