/* SPDX-License-Identifier: MIT */
/* The peer: PoCL, with its kernel built and its arguments set once, one work-item and no events. */
#include "bench/bench.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define POCL_BURST 10000

struct pocl {
	cl_context context;
	cl_command_queue queue;
	cl_program program;
	cl_kernel kernel;
	cl_mem buffers[3];
	cl_mem large;
};

static void check(cl_int error)
{
	must(error ? "an OpenCL call failed" : NULL);
}

static cl_device_id find_device(void)
{
	cl_platform_id platforms[16];
	cl_device_id device = NULL;
	cl_uint count = 0;

	clGetPlatformIDs(16, platforms, &count);
	for (cl_uint i = 0; i < count && i < 16; i++) {
		char name[256] = "";

		clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof(name), name, NULL);
		if (!strcmp(name, "Portable Computing Language"))
			clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
	}
	must(device ? NULL : "PoCL is not installed; run `make setup bench`");
	return device;
}

static void build(struct pocl *pocl, const char *source)
{
	cl_int error;

	pocl->program = clCreateProgramWithSource(pocl->context, 1, &source, NULL, &error);
	check(error);
	check(clBuildProgram(pocl->program, 0, NULL, NULL, NULL, NULL));
	check(clCreateKernelsInProgram(pocl->program, 1, &pocl->kernel, NULL));
}

struct pocl *pocl_open(void)
{
	static struct pocl pocl;
	cl_device_id device;
	cl_int error;

	/*
	 * Its threaded device, which like ours runs beside the caller. With one thread it is faster
	 * on an empty kernel than with one for each CPU. PoCL 4 renamed the variable.
	 */
	setenv("POCL_MAX_PTHREAD_COUNT", "1", 0);
	setenv("POCL_CPU_MAX_CU_COUNT", "1", 0);
	device = find_device();
	pocl.context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error);
	pocl.queue = clCreateCommandQueue(pocl.context, device, 0, &error);
	check(error);
	build(&pocl, "kernel void empty(global float *a, global float *b, global float *c) {}");
	for (cl_uint i = 0; i < 3; i++) {
		pocl.buffers[i] =
			clCreateBuffer(pocl.context, CL_MEM_READ_WRITE, 1024, NULL, &error);
		check(error);
		check(clSetKernelArg(pocl.kernel, i, sizeof(cl_mem), &pocl.buffers[i]));
	}
	must(pocl_trip(&pocl));
	return &pocl;
}

static cl_int enqueue(const struct pocl *pocl)
{
	size_t one = 1;

	return clEnqueueNDRangeKernel(pocl->queue, pocl->kernel, 1, NULL, &one, &one, 0, NULL,
				      NULL);
}

const char *pocl_trip(void *context)
{
	const struct pocl *pocl = context;

	return enqueue(pocl) || clFinish(pocl->queue) ? "an OpenCL launch failed" : NULL;
}

double pocl_pipelined(struct pocl *pocl)
{
	uint64_t start = measure_now();

	for (int i = 0; i < POCL_BURST; i++)
		check(enqueue(pocl));
	check(clFinish(pocl->queue));
	return (double)(measure_now() - start) / POCL_BURST;
}

double pocl_write(struct pocl *pocl, const void *data, size_t size)
{
	cl_int error = CL_SUCCESS;
	uint64_t start;

	if (!pocl->large)
		pocl->large = clCreateBuffer(pocl->context, CL_MEM_READ_WRITE, size, NULL, &error);
	check(error);
	start = measure_now();
	check(clEnqueueWriteBuffer(pocl->queue, pocl->large, CL_TRUE, 0, size, data, 0, NULL,
				   NULL));
	return (double)(measure_now() - start);
}

void pocl_load(struct pocl *pocl, const char *path)
{
	FILE *file = fopen(path, "re");
	char source[4096] = "";

	must(file && fread(source, 1, sizeof(source) - 1, file) ? NULL : "cannot read the kernel");
	fclose(file);
	clReleaseKernel(pocl->kernel);
	clReleaseProgram(pocl->program);
	build(pocl, source);
}

void pocl_bind(struct pocl *pocl, size_t size, int32_t number)
{
	void *zeros = calloc(1, size);

	must(zeros ? NULL : "out of memory");
	pocl_write(pocl, zeros, size);
	free(zeros);
	check(clSetKernelArg(pocl->kernel, 0, sizeof(cl_mem), &pocl->large));
	check(clSetKernelArg(pocl->kernel, 1, sizeof(number), &number));
}

void pocl_chain(struct pocl *pocl, int count, size_t items)
{
	for (int i = 0; i < count; i++)
		check(clEnqueueNDRangeKernel(pocl->queue, pocl->kernel, 1, NULL, &items, NULL, 0,
					     NULL, NULL));
	check(clFinish(pocl->queue));
}

void pocl_read(struct pocl *pocl, void *data, size_t size)
{
	check(clEnqueueReadBuffer(pocl->queue, pocl->large, CL_TRUE, 0, size, data, 0, NULL, NULL));
}

void pocl_close(struct pocl *pocl)
{
	if (pocl->large)
		clReleaseMemObject(pocl->large);
	pocl->large = NULL;
	for (int i = 0; i < 3; i++)
		clReleaseMemObject(pocl->buffers[i]);
	clReleaseKernel(pocl->kernel);
	clReleaseProgram(pocl->program);
	clReleaseCommandQueue(pocl->queue);
	clReleaseContext(pocl->context);
}
