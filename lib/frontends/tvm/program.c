/* SPDX-License-Identifier: MIT */
#include "tvm/function.h"

struct program {
	struct handle handle;
	accel_program *program;
};

static void program_release(struct handle *handle)
{
	accel_program_destroy(((struct program *)handle)->program);
}

HANDLE_TYPE(program, "accel.Program")

FUNCTION(program_load, HANDLE("device", device), BYTES("text"),
	 HANDLE("each module", module, .repeats = true))
{
	struct device *device = args[0].handle;
	struct program *program = handle_new(&program_type, &device->handle, result);
	accel_module *modules[ACCEL_MAX_OPERANDS];
	accel_program_desc desc = { sizeof(desc), .modules = modules, .module_count = count - 2 };
	accel_hlo *hlo;
	int failed;

	if (!program || check(accel_hlo_parse(args[1].bytes.data, args[1].bytes.size, &hlo)))
		return -1;
	for (size_t i = 2; i < count; i++)
		modules[i - 2] = ((struct module *)args[i].handle)->module;
	desc.hlo = hlo;
	failed = check(accel_program_load(device->device, &desc, &program->program));
	accel_hlo_destroy(hlo);
	return failed;
}

struct operands {
	const accel_program *program;
	size_t first;
};

/* With its layout, unless that is row-major. */
static int operand_text(const void *context, size_t index, TVMFFIAny *item)
{
	const struct operands *operands = context;
	accel_program_operand operand = { sizeof(operand) };
	char text[ACCEL_LAYOUT_TEXT_SIZE];

	if (check(accel_program_get_operand(operands->program, operands->first + index, &operand)))
		return -1;
	if (operand.layout)
		accel_layout_format(operand.shape, operand.layout, text, sizeof(text));
	else
		accel_shape_format(operand.shape, text, sizeof(text));
	return result_text(text, item);
}

static int list_operands(const struct program *program, bool results, TVMFFIAny *result)
{
	accel_program_info info = { sizeof(info) };
	struct operands operands = { program->program };

	if (check(accel_program_get_info(program->program, &info)))
		return -1;
	operands.first = results ? info.parameter_count : 0;
	return result_list(operand_text, &operands,
			   results ? info.result_count : info.parameter_count, result);
}

FUNCTION(program_parameters, HANDLE("program", program))
{
	return list_operands(args[0].handle, false, result);
}

FUNCTION(program_results, HANDLE("program", program))
{
	return list_operands(args[0].handle, true, result);
}

FUNCTION(submit_program, HANDLE("queue", queue), HANDLE("program", program),
	 HANDLE("each operand", buffer, .repeats = true))
{
	struct queue *queue = args[0].handle;
	const struct program *program = args[1].handle;
	struct fence *fence = handle_new(&fence_type, &queue->handle, result);
	accel_slice slices[ACCEL_MAX_OPERANDS];

	if (!fence)
		return -1;
	for (size_t i = 2; i < count; i++)
		slices[i - 2] = ((struct buffer *)args[i].handle)->whole;
	return check(accel_submit_program(queue->queue, program->program, slices, count - 2,
					  &fence->fence));
}
