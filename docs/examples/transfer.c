/* SPDX-License-Identifier: MIT */
/*
 * Usage: transfer FILE. Doubles the floats in a file on the device: they are loaded as read-only
 * weights, added in a temporary, and come back through a mirror.
 */
#include <accel/accel.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static void must(accel_status status)
{
	if (status)
		errx(1, "%s", accel_error_message());
}

#define ON_DEVICE(array, kind)                                                       \
	ACCEL_DESC(accel_buffer_desc, .shape = (array), .scope = ACCEL_SCOPE_DEVICE, \
		   .flags = (kind))

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;
	accel_buffer *weights, *sum, *result;
	accel_shape shapes[2];
	accel_device *device;
	accel_queue *queue;
	accel_thunk *add;
	accel_fence fence;
	struct stat file;

	if (fd < 0 || fstat(fd, &file))
		errx(2, "usage: transfer FILE, with raw floats in it");
	shapes[0] = shapes[1] = (accel_shape){ ACCEL_F32, 1, { file.st_size / 4 } };
	must(accel_device_open(NULL, NULL, &device));
	must(accel_queue_create(device, NULL, &queue));
	must(accel_thunk_create(device,
				ACCEL_DESC(accel_thunk_desc, .target = "add", .args = shapes,
					   .arg_count = 2, .result_count = 1),
				&add));
	must(accel_buffer_create(device, ON_DEVICE(shapes, ACCEL_BUFFER_READ_ONLY), &weights));
	must(accel_buffer_create(device, ON_DEVICE(shapes, ACCEL_BUFFER_MIRRORED), &result));

	/* Nothing here waits: the queue keeps the order, and one fence covers it all. */
	must(accel_submit_load(queue, accel_buffer_slice(weights),
			       ACCEL_DESC(accel_load_desc, .fd = fd), NULL));
	must(accel_queue_alloc(queue, ON_DEVICE(shapes, ACCEL_BUFFER_WORKSPACE), &sum));
	must(accel_submit(queue, add, (accel_buffer *[]){ weights, weights, sum }, 3, NULL));
	must(accel_submit_copy(queue, accel_buffer_slice(result), accel_buffer_slice(sum), NULL));
	must(accel_queue_free(queue, sum));
	must(accel_submit_sync(queue, accel_buffer_slice(result), ACCEL_TO_HOST, &fence));
	must(accel_wait(fence, ACCEL_FOREVER));

	for (int64_t i = 0; i < shapes[0].dims[0]; i++)
		printf("%g\n", ((const float *)accel_buffer_data(result))[i]);
	accel_buffer_destroy(weights);
	accel_buffer_destroy(result);
	accel_thunk_destroy(add);
	accel_queue_destroy(queue);
	accel_device_close(device);
}
