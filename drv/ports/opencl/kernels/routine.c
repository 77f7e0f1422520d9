/* SPDX-License-Identifier: MIT */
/* Finding builtin.cl's routines, and launching them. */
#include "ports/opencl/kernels/routine.h"

#include <stdio.h>
#include <string.h>

/* A power of two, which builtin.cl knows too. */
#define MAX_GROUP 64

static const struct {
	const char *name;
	bool by_rows; /* a work group takes each row; else a work item takes each element */
} kinds[ROUTINE_COUNT] = {
	[ARITHMETIC_ROUTINE] = { "arithmetic" }, [PRODUCT_ROUTINE] = { "product" },
	[WIDEN_ROUTINE] = { "widen" },		 [NARROW_ROUTINE] = { "narrow" },
	[SOFTMAX_ROUTINE] = { "softmax", true }, [RMS_NORM_ROUTINE] = { "rms_norm", true },
	[GATHER_ROUTINE] = { "gather" },	 [RETILE_ROUTINE] = { "retile" },
};

static const struct {
	const char *kernel;
	accel_status (*instantiate)(const accel_call *call, void **state);
} preparations[] = {
	{ "add", arithmetic_prepare },	    { "subtract", arithmetic_prepare },
	{ "multiply", arithmetic_prepare }, { "divide", arithmetic_prepare },
	{ "maximum", arithmetic_prepare },  { "matmul", matmul_prepare },
	{ "softmax", softmax_prepare },	    { "rms_norm", rms_norm_prepare },
	{ "transpose", gather_prepare },    { "broadcast", gather_prepare },
	{ "relayout", relayout_prepare },
};

/* The control thread fills a slot in before any thunk that uses it exists. They are kept. */
static struct kernel routines[ROUTINE_COUNT][ACCEL_DTYPE_LIMIT];
static cl_program program;

#define NUMBER_KERNEL(name, ...) name##_number,
enum {
	BUILTIN_KERNELS(NUMBER_KERNEL) KERNEL_COUNT
};

extern const accel_module_info accel_module_table;

accel_status builtins_open(cl_program built, const accel_module_info **table, char *message)
{
	static accel_kernel kernels[KERNEL_COUNT];
	static const accel_module_info info = { ACCEL_KERNEL_ABI, sizeof(accel_kernel),
						KERNEL_COUNT, kernels };

	*table = &info;
	if (program)
		return ACCEL_OK;
	memcpy(kernels, accel_module_table.kernels, sizeof(kernels));
	for (accel_kernel *kernel = kernels; kernel < kernels + KERNEL_COUNT; kernel++) {
		for (size_t i = 0; i < sizeof(preparations) / sizeof(preparations[0]); i++) {
			if (!strcmp(kernel->name, preparations[i].kernel))
				kernel->instantiate = preparations[i].instantiate;
		}
	}
	program = built;
	return card_check(clRetainProgram(program), "keep the built-in kernels", message);
}

static cl_int set_place(cl_kernel handle, cl_uint index, struct place place)
{
	return clSetKernelArg(handle, index, sizeof(cl_mem), place.memory ? &place.memory : NULL)
		       ?: clSetKernelArg(handle, index + 1, sizeof(cl_ulong),
					 &(cl_ulong){ place.offset });
}

static cl_int enqueue(cl_command_queue queue, struct kernel *kernel, const struct launch *launch,
		      cl_event *event)
{
	size_t count = (size_t)launch->numbers[0] ?: 1;
	size_t group = MAX_GROUP;
	size_t items;
	cl_int error;

	while (group > 1 && (group > kernel->max_group || group > card.max_items[0]))
		group /= 2;
	items = kinds[launch->routine].by_rows ? count * group : round_up(count, group);
	pthread_mutex_lock(&kernel->lock);
	error = set_place(kernel->handle, 0, launch->out)
			?: set_place(kernel->handle, 2, launch->in[0])
			?: set_place(kernel->handle, 4, launch->in[1]);
	error = error
			?: clSetKernelArg(kernel->handle, 6, sizeof(launch->numbers),
					  launch->numbers);
	if (!error)
		error = clEnqueueNDRangeKernel(queue, kernel->handle, 1, NULL, &items, &group, 0,
					       NULL, event);
	pthread_mutex_unlock(&kernel->lock);
	return error;
}

accel_status routine_launch(const accel_call *call, const struct launch *launch)
{
	struct port_stream *stream = fw_call_stream(call);
	cl_int error = enqueue(stream->queue, &routines[launch->routine][launch->dtype], launch,
			       &stream->event);

	return stream_add(stream, error, "launch it", fw_call_message(call));
}

accel_status routine_bind(const accel_call *call, struct range ranges[3])
{
	ranges[0] = range_of(&call->results[0], WRITES);
	ranges[1] = range_of(&call->args[0], READS);
	ranges[2] = call->arg_count > 1 ? range_of(&call->args[1], READS) : (struct range){ 0 };
	return views_bind(fw_call_stream(call), ranges, 1 + call->arg_count, fw_call_message(call));
}

accel_status routine_publish(const accel_call *call, const struct range ranges[3])
{
	return views_publish(fw_call_stream(call), ranges, 1, fw_call_message(call));
}

accel_status routine_run(const accel_call *call, struct launch launch)
{
	struct range ranges[3];
	accel_status status = routine_bind(call, ranges);

	if (status)
		return status;
	launch.out = ranges[0].place;
	for (uint32_t i = 0; i < call->arg_count; i++)
		launch.in[i] = ranges[1 + i].place;
	return routine_launch(call, &launch) ?: routine_publish(call, ranges);
}

accel_status routine_prepare(const accel_call *call, enum routine routine, accel_dtype dtype)
{
	struct kernel *kernel = &routines[routine][dtype];
	char *message = fw_call_message(call);
	accel_status status;
	cl_kernel handle;
	char name[32];
	cl_int error;

	if (kernel->handle)
		return ACCEL_OK;
	if (dtype == ACCEL_F64 && !card.has_f64)
		return fw_fail(message, ACCEL_UNIMPLEMENTED, "this device has no f64 arithmetic");
	snprintf(name, sizeof(name), "%s%s%s", kinds[routine].name, dtype ? "_" : "",
		 accel_dtype_name(dtype) ?: "");
	handle = clCreateKernel(program, name, &error);
	if (error)
		return card_check(error, "create its kernel", message);
	status = kernel_open(kernel, handle, message);
	if (!status && !card_is_busy())
		status = card_check(enqueue(card.queue, kernel, &(struct launch){ routine }, NULL)
					    ?: clFinish(card.queue),
				    "launch it", message);
	if (status) {
		clReleaseKernel(handle);
		kernel->handle = NULL;
	}
	return status;
}
