/* SPDX-License-Identifier: MIT */
/* Kernels for accelctl's tests. */
#include <accel/kernel.h>
#include <string.h>

/* It is linked into firmware too, which has no files or signals. */
#if __STDC_HOSTED__
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#endif

#define HOSTILE "\x1b[2J\xc2\x9b\xff\"\n"

/* Copies each argument to the result of the same number, and leaves further results alone. */
static accel_status mirror(const accel_call *call)
{
	for (uint32_t i = 0; i < call->arg_count && i < call->result_count; i++) {
		const accel_tensor *arg = &call->args[i];

		if (arg->count)
			memcpy(call->results[i].data, arg->data,
			       arg->count * accel_dtype_size(arg->dtype));
	}
	return ACCEL_OK;
}

static accel_status mirror_shapes(const accel_call *call, accel_shape *results)
{
	for (uint32_t i = 0; i < call->arg_count && i < call->result_count; i++) {
		results[i] = (accel_shape){ call->args[i].dtype, call->args[i].rank };
		for (uint32_t j = 0; j < results[i].rank; j++)
			results[i].dims[j] = call->args[i].dims[j];
	}
	return ACCEL_OK;
}

/* Adds one to its result, so that the result counts the calls. */
static accel_status tally(const accel_call *call)
{
	float *counts = call->results[0].data;

	for (size_t i = 0; i < call->results[0].count; i++)
		counts[i]++;
	return ACCEL_OK;
}

static accel_status complain(const accel_call *call)
{
	return accel_call_fail(call, ACCEL_INTERNAL, "the kernel ran" HOSTILE);
}

#if __STDC_HOSTED__
/* Opens the FIFO that an attribute names and waits for its end, so that a test can act mid-call. */
static accel_status gate(const accel_call *call)
{
	const accel_attr *path = accel_call_attr(call, call->attrs, "fifo");
	int fd = open(path->data, O_RDONLY | O_CLOEXEC);
	char byte;

	if (fd < 0)
		return accel_call_fail(call, ACCEL_NOT_FOUND, "no gate");
	while (read(fd, &byte, 1) > 0)
		continue;
	close(fd);
	return mirror(call);
}

static accel_status chatter(const accel_call *call)
{
	puts("chatter");
	return mirror(call);
}

static accel_status die(const accel_call *call)
{
	raise(SIGKILL);
	return ACCEL_OK;
}

/* clang-format off */
#define HOSTED_KERNELS \
	{ .name = "gate", .execute = gate, .result_shapes = mirror_shapes, .attributes = "fifo" }, \
	{ .name = "chatter", .execute = chatter }, \
	{ .name = "die", .execute = die }
#else
#define HOSTED_KERNELS
#endif

ACCEL_MODULE(
	{ .name = "mirror", .execute = mirror, .result_shapes = mirror_shapes },
	{ .name = "split", .execute = mirror, .result_shapes = mirror_shapes,
	  .signature = "f32 -> f32, f32", .summary = "one in, two out" },
	{ .name = "tally", .execute = tally },
	{ .name = "complain", .execute = complain, .summary = "odd" HOSTILE },
	HOSTED_KERNELS);
/* clang-format on */
