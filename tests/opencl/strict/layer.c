/* SPDX-License-Identifier: MIT */
/*
 * Preloaded in front of the OpenCL loader, this makes a driver look like a small discrete card, and
 * aborts at whatever the specification forbids on such a card and PoCL would let pass.
 *
 * $STRICT_MISHAP changes how it answers: see opencl/strict/layer.h.
 */
#include "opencl/strict/layer.h"

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

#define REQUIRE(condition) require(condition, __func__, #condition)

static void require(bool holds, const char *function, const char *rule)
{
	if (holds)
		return;
	warnx("%s needs %s", function, rule);
	abort();
}

static bool mishap_is(const char *name)
{
	return !strcmp(getenv("STRICT_MISHAP") ?: "", name);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
		       size_t *needed)
{
	cl_int error = NEXT(clGetDeviceInfo)(device, name, size, value, needed);

	if (error || !value)
		return error;
	if (name == CL_DEVICE_HOST_UNIFIED_MEMORY)
		*(cl_bool *)value = CL_FALSE;
	if (name == CL_DEVICE_MEM_BASE_ADDR_ALIGN)
		*(cl_uint *)value = 8 * STRICT_ALIGNMENT;
	if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
		*(cl_ulong *)value = STRICT_MAX_ALLOC;
	if (name == CL_DEVICE_DOUBLE_FP_CONFIG && mishap_is("no-f64"))
		*(cl_device_fp_config *)value = 0;
	return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
				cl_kernel_work_group_info name, size_t size, void *value,
				size_t *needed)
{
	cl_int error = NEXT(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, needed);

	if (!error && value && name == CL_KERNEL_WORK_GROUP_SIZE)
		*(size_t *)value = STRICT_MAX_GROUP;
	return error;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
		      cl_int *error)
{
	REQUIRE(size > 0 && size <= STRICT_MAX_ALLOC);
	return NEXT(clCreateBuffer)(context, flags, size, host, error);
}

cl_mem clCreateSubBuffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
			 const void *details, cl_int *error)
{
	const cl_buffer_region *region = details;

	REQUIRE(region->size > 0 && region->origin % STRICT_ALIGNMENT == 0);
	return NEXT(clCreateSubBuffer)(whole, flags, type, details, error);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t unit,
			   size_t offset, size_t size, cl_uint count, const cl_event *after,
			   cl_event *event)
{
	REQUIRE(size > 0 && offset % unit == 0 && size % unit == 0);
	return NEXT(clEnqueueFillBuffer)(queue, to, pattern, unit, offset, size, count, after,
					 event);
}

/* Makes the offset one within the buffer that this is part of, and returns that. */
static cl_mem whole_of(cl_mem part, size_t *offset)
{
	cl_mem whole = NULL;
	size_t origin = 0;

	clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &whole, NULL);
	clGetMemObjectInfo(part, CL_MEM_OFFSET, sizeof(origin), &origin, NULL);
	*offset += origin;
	return whole ?: part;
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
			   size_t to_offset, size_t size, cl_uint count, const cl_event *after,
			   cl_event *event)
{
	size_t a = from_offset;
	size_t b = to_offset;
	bool in_one_buffer = whole_of(from, &a) == whole_of(to, &b);

	REQUIRE(size > 0 && (!in_one_buffer || a + size <= b || b + size <= a));
	return NEXT(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, count,
					 after, event);
}

static bool is_doomed(cl_kernel kernel)
{
	char name[64] = "";

	clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
	return !strcmp(name, "doomed");
}

/* CLBlast goes by the device's limit on a group, which is left as it is. */
static bool is_in_clblast(const void *code)
{
	Dl_info info;

	return dladdr(code, &info) && strstr(info.dli_fname, "clblast");
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
			      const size_t *origin, const size_t *items, const size_t *group,
			      cl_uint count, const cl_event *after, cl_event *event)
{
	size_t in_group = 1;

	for (cl_uint i = 0; i < rank; i++) {
		REQUIRE(items[i] > 0 && (!group || items[i] % group[i] == 0));
		in_group *= group ? group[i] : 1;
	}
	REQUIRE(in_group <= STRICT_MAX_GROUP || is_in_clblast(__builtin_return_address(0)));
	/* LLVM's handler in PoCL returns, and counts on the fault to come again. */
	while (mishap_is("crash") && is_doomed(kernel))
		raise(SIGSEGV);
	while (mishap_is("hang") && is_doomed(kernel))
		pause();
	if (mishap_is("refuse") && is_doomed(kernel))
		return CL_OUT_OF_RESOURCES;
	return NEXT(clEnqueueNDRangeKernel)(queue, kernel, rank, origin, items, group, count, after,
					    event);
}

cl_int clFinish(cl_command_queue queue)
{
	REQUIRE(!mishap_is("no-finish"));
	return NEXT(clFinish)(queue);
}

/* The card's clock is an hour off, as a real one may be. */
cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
			       size_t *needed)
{
	bool is_made_up = name == CL_PROFILING_COMMAND_END && mishap_is("brief");
	cl_int error = NEXT(clGetEventProfilingInfo)(
		event, is_made_up ? CL_PROFILING_COMMAND_START : name, size, value, needed);

	if (!error && value)
		*(cl_ulong *)value += UINT64_C(3600000000000) + (is_made_up ? STRICT_BRIEF_NS : 0);
	return error;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
