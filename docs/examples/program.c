/* SPDX-License-Identifier: MIT */
/* Runs y = running_sum(x) + x * x. The sum is a function of this file, and runs on the host. */
#include <accel/accel.h>
#include <accel/kernel.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

static const char text[] = "HloModule example\n"
			   "ENTRY main {\n"
			   "  x = f32[4] parameter(0)\n"
			   "  sums = f32[4] custom-call(x), custom_call_target=\"running_sum\",\n"
			   "         frontend_attributes={_xla_compute_type=\"host\"}\n"
			   "  squares = f32[4] multiply(x, x)\n"
			   "  ROOT y = f32[4] add(sums, squares)\n"
			   "}\n";

static accel_status running_sum(const accel_call *call)
{
	const float *in = call->args[0].data;
	float *out = call->results[0].data;
	float sum = 0;

	for (size_t i = 0; i < call->args[0].count; i++)
		out[i] = sum += in[i];
	return ACCEL_OK;
}

/* Refuses a program that declares a result of another shape than the argument's. */
static accel_status like_argument(const accel_call *call, accel_shape *results)
{
	results[0].rank = call->args[0].rank;
	memcpy(results[0].dims, call->args[0].dims, results[0].rank * sizeof(int64_t));
	return ACCEL_OK;
}

ACCEL_MODULE({ "running_sum", running_sum, "f32 -> f32", .result_shapes = like_argument });

static void check(accel_status status)
{
	if (status)
		errx(1, "%s", accel_error_message());
}

static accel_program *load(accel_device *device)
{
	accel_program *program;
	accel_hlo *hlo;

	check(accel_hlo_parse(text, strlen(text), &hlo));
	check(accel_program_load(
		device,
		ACCEL_DESC(accel_program_desc, .hlo = hlo, .host_kernels = &accel_module_table),
		&program));
	accel_hlo_destroy(hlo);
	return program;
}

int main(void)
{
	accel_program_info info = { sizeof(info) };
	float values[] = { 1, 2, 3, 4 };
	accel_slice operands[2];
	accel_device *device;
	accel_queue *queue;
	accel_fence fence;

	check(accel_device_open(NULL, NULL, &device));
	check(accel_queue_create(device, NULL, &queue));

	accel_program *program = load(device);

	for (size_t i = 0; i < 2; i++) {
		accel_program_operand operand = { sizeof(operand) };
		accel_buffer *buffer;

		check(accel_program_get_operand(program, i, &operand));
		check(accel_buffer_create(device,
					  ACCEL_DESC(accel_buffer_desc, .size = operand.size,
						     .scope = ACCEL_SCOPE_DEVICE),
					  &buffer));
		operands[i] = accel_buffer_slice(buffer);
	}
	check(accel_submit_write(queue, operands[0], values, NULL));
	check(accel_submit_program(queue, program, operands, 2, NULL));
	check(accel_submit_read(queue, values, operands[1], &fence));
	check(accel_wait(fence, 10 * ACCEL_SECOND));

	check(accel_program_get_info(program, &info));
	printf("%zu nodes, %zu on the host: %g %g %g %g\n", info.node_count, info.host_node_count,
	       values[0], values[1], values[2], values[3]); /* 3 nodes, 1 on the host: 2 7 15 26 */

	accel_program_destroy(program);
	accel_buffer_destroy(operands[0].buffer);
	accel_buffer_destroy(operands[1].buffer);
	accel_queue_destroy(queue);
	accel_device_close(device);
	return 0;
}
