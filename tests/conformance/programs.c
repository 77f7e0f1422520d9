/* SPDX-License-Identifier: MIT */
#include "conformance/programs.h"

#include <string.h>

accel_status program_try(struct fixture *f, const char *text, const void *host_kernels,
			 accel_program **program)
{
	accel_status status;
	accel_hlo *hlo;

	CHECK_OK(accel_hlo_parse(text, strlen(text), &hlo));
	status = accel_program_load(
		f->device,
		ACCEL_DESC(accel_program_desc, hlo, &f->module, f->module != NULL, host_kernels),
		program);
	accel_hlo_destroy(hlo);
	return status;
}

accel_program *program_load(struct fixture *f, const char *text, const void *host_kernels)
{
	accel_program *program;

	CHECK_OK(program_try(f, text, host_kernels, &program));
	return program;
}

accel_program_info program_info(const accel_program *program)
{
	accel_program_info info = { sizeof(info) };

	CHECK_OK(accel_program_get_info(program, &info));
	return info;
}

static accel_slice create_operand(struct fixture *f, const accel_program *program, size_t index)
{
	accel_program_operand operand = { sizeof(operand) };
	accel_buffer *buffer;

	CHECK_OK(accel_program_get_operand(program, index, &operand));
	CHECK_OK(accel_buffer_create(
		f->device, ACCEL_DESC(accel_buffer_desc, operand.size, .scope = ACCEL_SCOPE_DEVICE),
		&buffer));
	return accel_buffer_slice(buffer);
}

accel_status program_run(struct fixture *f, accel_program *program, void *const *data)
{
	accel_program_info info = program_info(program);
	size_t count = info.parameter_count + info.result_count;
	accel_slice slices[ACCEL_MAX_PROGRAM_OPERANDS];
	accel_status status;
	accel_fence fence;

	for (size_t i = 0; i < count; i++) {
		slices[i] = create_operand(f, program, i);
		if (i < info.parameter_count)
			CHECK_OK(accel_submit_write(f->queue, slices[i], data[i], NULL));
		else
			CHECK_OK(accel_submit_fill(f->queue, slices[i], "\xa5", 1, NULL));
	}
	status = accel_submit_program(f->queue, program, slices, count, &fence)
			 ?: accel_wait(fence, PATIENCE);
	accel_queue_clear(f->queue);
	for (size_t i = info.parameter_count; !status && i < count; i++) {
		CHECK_OK(accel_submit_read(f->queue, data[i], slices[i], &fence));
		CHECK_OK(accel_wait(fence, PATIENCE));
	}
	for (size_t i = 0; i < count; i++)
		CHECK_OK(accel_buffer_destroy(slices[i].buffer));
	return status;
}

accel_program_info program_once(struct fixture *f, const char *text, void *const *data)
{
	accel_program *program = program_load(f, text, NULL);
	accel_program_info info = program_info(program);

	CHECK_OK(program_run(f, program, data));
	accel_program_destroy(program);
	return info;
}

void text_begin(struct text *text)
{
	text->file = open_memstream(&text->at, &text->size);
	CHECK(text->file);
}

char *text_end(struct text *text)
{
	CHECK_EQ(fclose(text->file), 0);
	return text->at;
}
