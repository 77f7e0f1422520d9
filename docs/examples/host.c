#include <accel/accel.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	accel_shape shape = { ACCEL_F32, 1, { 3 } };
	accel_device *device;
	accel_module *module;
	accel_buffer *buffer;
	accel_thunk *thunk;
	accel_queue *queue;
	accel_fence fence;

	if (accel_device_open(NULL, NULL, &device) || accel_queue_create(device, NULL, &queue) ||
	    accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = 12), &buffer) ||
	    accel_module_load(device, argc > 1 ? argv[1] : "scale.so", &module) ||
	    accel_thunk_create(device,
			       ACCEL_DESC(accel_thunk_desc, .module = module, .target = "scale",
					  .args = &shape, .arg_count = 1, .result_count = 1,
					  .config = "{by = 2.0}"),
			       &thunk))
		errx(1, "%s", accel_error_message());

	float *x = accel_buffer_data(buffer); /* the device sees the same memory */
	x[0] = 1, x[1] = 2, x[2] = 3;
	if (accel_submit(queue, thunk, (accel_buffer *[]){ buffer, buffer }, 2, &fence) ||
	    accel_wait(fence, ACCEL_SECOND))
		errx(1, "%s", accel_error_message());
	printf("%g %g %g\n", x[0], x[1], x[2]); /* 2 4 6 */
}
