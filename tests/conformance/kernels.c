/* SPDX-License-Identifier: MIT */
#include "kernels.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_OPERANDS 3
#define GUARD_SIZE 64
#define GUARD_BYTE 0xff

accel_status kernel_run_at(struct fixture *f, accel_thunk *thunk, accel_buffer *buffer,
			   const uint64_t *offsets, const int64_t *dims)
{
	accel_thunk_info info = { sizeof(info) };
	accel_slice slices[MAX_OPERANDS];
	accel_fence fence;

	CHECK_OK(accel_thunk_get_info(thunk, &info));

	accel_bindings bindings = { sizeof(bindings), slices, info.arg_count + info.result_count,
				    dims, info.dim_count };

	for (size_t i = 0; i < bindings.slice_count; i++)
		slices[i] =
			(accel_slice){ buffer, offsets[i], accel_buffer_size(buffer) - offsets[i] };

	accel_status status = accel_submit_slices(f->queue, thunk, &bindings, &fence);

	accel_queue_clear(f->queue);
	return status ?: accel_wait(fence, PATIENCE);
}

struct layout {
	uint64_t offsets[MAX_OPERANDS];
	uint64_t sizes[MAX_OPERANDS];
	uint64_t total;
	size_t result; /* its index, and so the number of arguments */
};

static void lay_out(struct layout *layout, const accel_thunk *thunk, size_t in_place_of)
{
	accel_thunk_info info = { sizeof(info) };

	CHECK_OK(accel_thunk_get_info(thunk, &info));
	CHECK(info.arg_count < MAX_OPERANDS);
	*layout = (struct layout){ .total = GUARD_SIZE, .result = info.arg_count };
	for (size_t i = 0; i <= info.arg_count; i++) {
		const accel_shape *shape = i < info.arg_count ? &info.args[i] : info.results;

		CHECK_OK(accel_shape_size(shape, &layout->sizes[i]));
		layout->offsets[i] = layout->total + accel_dtype_size(shape->dtype);
		layout->total += (layout->sizes[i] / GUARD_SIZE + 3) * GUARD_SIZE;
	}
	if (in_place_of)
		layout->offsets[layout->result] = layout->offsets[in_place_of - 1];
}

static void check_only_result_changed(char *memory, const struct layout *layout,
				      const struct kernel_call *call)
{
	for (size_t i = 0; i <= layout->result; i++) {
		char *operand = memory + layout->offsets[i];

		if (i < layout->result && i + 1 != call->in_place_of)
			CHECK(!memcmp(operand, call->args[i], layout->sizes[i]));
		memset(operand, GUARD_BYTE, layout->sizes[i]);
	}
	CHECK_EQ((uint8_t)memory[0], GUARD_BYTE);
	CHECK(!memcmp(memory, memory + 1, layout->total - 1));
}

void kernel_run(struct fixture *f, const struct kernel_call *call, const char *shapes, ...)
{
	struct layout layout;
	char text[256];
	va_list args;

	va_start(args, shapes);
	vsnprintf(text, sizeof(text), shapes, args);
	va_end(args);

	accel_thunk *thunk = fixture_thunk(f, call->target, text, call->config);

	lay_out(&layout, thunk, call->in_place_of);

	accel_buffer *buffer = fixture_buffer(f, NULL, layout.total);
	char *memory = memset(accel_buffer_data(buffer), GUARD_BYTE, layout.total);

	for (size_t i = 0; i < layout.result; i++)
		memcpy(memory + layout.offsets[i], call->args[i], layout.sizes[i]);
	CHECK_OK(kernel_run_at(f, thunk, buffer, layout.offsets, NULL));
	memcpy(call->result, memory + layout.offsets[layout.result], layout.sizes[layout.result]);
	check_only_result_changed(memory, &layout, call);
}

void *kernel_random_bytes(struct fixture *f, size_t size)
{
	uint64_t *words = accel_buffer_data(fixture_buffer(f, NULL, size + sizeof(*words)));

	for (size_t i = 0; i <= size / sizeof(*words); i++)
		words[i] = test_random();
	return words;
}

float *kernel_random_floats(struct fixture *f, size_t count, float limit)
{
	float *values = accel_buffer_data(fixture_buffer(f, NULL, (count + 1) * sizeof(*values)));

	for (size_t i = 0; i < count; i++)
		values[i] = (float)(int32_t)test_random() * 0x1p-31F * limit;
	return values;
}
