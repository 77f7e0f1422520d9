/* SPDX-License-Identifier: MIT */
/* `make demo`: a kernel from a module and a built-in one, chained on a queue and then checked. */
#include <accel/accel.h>
#include <err.h>
#include <stdio.h>

#define N 256
#define COUNT ((size_t)N * N)

enum {
	A,
	B,
	PRODUCT,
	SCALED,
	BUFFER_COUNT
};

static void check(accel_status status)
{
	if (status)
		errx(1, "%s", accel_error_message());
}

static void verify(float *const *data)
{
	for (size_t i = 0; i < COUNT; i++) {
		float sum = 0;

		for (size_t k = 0; k < N; k++)
			sum += data[A][i / N * N + k] * data[B][k * N + i % N];
		if (data[PRODUCT][i] != sum || data[SCALED][i] != sum / 2)
			errx(1, "element %zu is wrong", i);
	}
	printf("matmul (built in) of %d x %d: correct\nscale (from a module): correct\n", N, N);
}

static void run(accel_device *device, accel_module *module, accel_buffer *const *buffers)
{
	const accel_shape shapes[2] = { { ACCEL_F32, 2, { N, N } }, { ACCEL_F32, 2, { N, N } } };
	accel_thunk *matmul;
	accel_thunk *scale;
	accel_queue *queue;
	accel_fence fence;

	check(accel_thunk_create(device,
				 ACCEL_DESC(accel_thunk_desc, .target = "matmul", .args = shapes,
					    .arg_count = 2, .result_count = 1),
				 &matmul));
	check(accel_thunk_create(device,
				 ACCEL_DESC(accel_thunk_desc, .module = module, .target = "scale",
					    .config = "{by = 0.5}", .args = shapes, .arg_count = 1,
					    .result_count = 1),
				 &scale));
	check(accel_queue_create(device, NULL, &queue));

	/* A queue runs in order, and a failure aborts what follows, so one wait covers both. */
	check(accel_submit(queue, matmul, &buffers[A], 3, NULL));
	check(accel_submit(queue, scale, &buffers[PRODUCT], 2, &fence));
	check(accel_wait(fence, 10 * ACCEL_SECOND));

	accel_queue_destroy(queue);
	accel_thunk_destroy(scale);
	accel_thunk_destroy(matmul);
}

int main(int argc, char **argv)
{
	accel_buffer *buffers[BUFFER_COUNT];
	float *data[BUFFER_COUNT];
	accel_device *device;
	accel_module *module;

	if (argc != 2)
		errx(2, "usage: demo scale.so");
	check(accel_device_open(NULL, NULL, &device));
	check(accel_module_load(device, argv[1], &module));
	for (int i = 0; i < BUFFER_COUNT; i++) {
		check(accel_buffer_create(
			device, ACCEL_DESC(accel_buffer_desc, .size = COUNT * sizeof(float)),
			&buffers[i]));
		data[i] = accel_buffer_data(buffers[i]);
	}
	/* Small whole numbers, so that the sums are exact. */
	for (size_t i = 0; i < COUNT; i++) {
		data[A][i] = (float)(i % 7) - 3;
		data[B][i] = (float)(i % 11) - 5;
	}
	run(device, module, buffers);
	verify(data);

	for (int i = 0; i < BUFFER_COUNT; i++)
		accel_buffer_destroy(buffers[i]);
	accel_module_destroy(module);
	accel_device_close(device);
	return 0;
}
