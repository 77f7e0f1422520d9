/* SPDX-License-Identifier: MIT */
/* Finding the card, and learning its limits. */
#include "ports/opencl/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PLATFORMS 16
#define TEXT_SIZE 1024

/* More than any device has. OpenCL asks for at least three. */
#define MAX_DIMENSIONS 16

struct card card;
const char *card_number;

/* A platform that has no device, or whose driver is broken, is passed over. */
size_t cards_find(cl_device_id ids[MAX_CARDS])
{
	cl_platform_id platforms[MAX_PLATFORMS];
	cl_uint platform_count = 0;
	cl_uint count = 0;

	if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count))
		return 0;
	for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS && count < MAX_CARDS; i++) {
		cl_uint more = 0;

		if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_CARDS - count,
				    ids + count, &more))
			count += more;
	}
	return count < MAX_CARDS ? count : MAX_CARDS;
}

#define QUERY(id, name, value) clGetDeviceInfo(id, name, sizeof(value), &(value), NULL)

void card_describe(cl_device_id id, char *text, size_t size)
{
	char name[TEXT_SIZE] = "an unnamed device";
	char driver[TEXT_SIZE] = "OpenCL";
	cl_platform_id platform;

	QUERY(id, CL_DEVICE_NAME, name);
	if (!clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL))
		clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(driver), driver, NULL);
	snprintf(text, size, "%.80s (%.44s)", name + strspn(name, " "), driver);
}

static accel_status choose(char *message)
{
	cl_device_id ids[MAX_CARDS];
	size_t count = cards_find(ids);
	char *end;
	unsigned long number = strtoul(card_number, &end, 10);

	if (*end)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "'%s' is not a device's number; `accelctl list` shows those",
			       card_number);
	if (!count)
		return fw_fail(message, ACCEL_NOT_FOUND,
			       "there is no OpenCL device: install your card's OpenCL driver, or "
			       "PoCL for the CPU (on Debian, pocl-opencl-icd)");
	if (number >= count)
		return fw_fail(message, ACCEL_NOT_FOUND,
			       "there is no such device; the last is opencl:%zu", count - 1);
	card.id = ids[number];
	return ACCEL_OK;
}

static accel_status check_fit(char *message)
{
	char version[TEXT_SIZE] = "";
	cl_bool little_endian = CL_FALSE;
	cl_bool compiles = CL_FALSE;
	accel_status status =
		card_check(QUERY(card.id, CL_DEVICE_VERSION, version)
				   ?: QUERY(card.id, CL_DEVICE_ENDIAN_LITTLE, little_endian)
				   ?: QUERY(card.id, CL_DEVICE_COMPILER_AVAILABLE, compiles),
			   "describe the device", message);

	if (status)
		return status;
	if (strverscmp(version, "OpenCL 1.2") < 0)
		return fw_fail(message, ACCEL_FAILED_PRECONDITION,
			       "its driver offers %s, but libaccel needs OpenCL 1.2", version);
	if (!little_endian || !compiles)
		return fw_fail(message, ACCEL_FAILED_PRECONDITION, "%s",
			       compiles ? "it is big-endian" : "its driver has no compiler");
	return ACCEL_OK;
}

static cl_int read_limits(void)
{
	size_t max_items[MAX_DIMENSIONS] = { 1, 1, 1 };
	cl_device_fp_config f32 = 0;
	cl_device_fp_config f64 = 0;
	cl_bool unified = CL_FALSE;
	cl_uint alignment_bits = 0;
	cl_int error = QUERY(card.id, CL_DEVICE_GLOBAL_MEM_SIZE, card.memory_size)
			       ?: QUERY(card.id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, card.max_alloc)
			       ?: QUERY(card.id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits)
			       ?: QUERY(card.id, CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items)
			       ?: QUERY(card.id, CL_DEVICE_SINGLE_FP_CONFIG, f32);

	/* A driver may refuse these, which means no. */
	QUERY(card.id, CL_DEVICE_DOUBLE_FP_CONFIG, f64);
	QUERY(card.id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);

	memcpy(card.max_items, max_items, sizeof(card.max_items));
	card.alignment = alignment_bits / 8 ?: 1;
	card.in_place = unified;
	card.has_f64 = f64;
	card.rounds_division = f32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
	return error;
}

/* Often the only place where a driver says what went wrong. */
static void CL_CALLBACK on_notice(const char *text, const void *details, size_t size, void *unused)
{
	fw_log(card.fw, "the driver says: %s", text);
}

static cl_int create_context(void)
{
	cl_context_properties properties[] = { CL_CONTEXT_PLATFORM, 0, 0 };
	cl_int error = QUERY(card.id, CL_DEVICE_PLATFORM, properties[1]);

	if (!error)
		card.context = clCreateContext(properties, 1, &card.id, on_notice, NULL, &error);
	if (!error)
		card.queue = clCreateCommandQueue(card.context, card.id, 0, &error);
	return error;
}

accel_status port_start(struct port *port, const struct accel_request *hello,
			struct accel_reply *reply)
{
	struct accel_request one_thread = *hello;
	char *message = reply->message;
	accel_status status;

	card.fw = port->fw;
	one_thread.hello.threads = 1;
	/* First, so that a crash is recorded and a driver's own signal handlers precede ours. */
	status = serve_hello(port, &one_thread, reply)
			 ?: choose(message)
			 ?: check_fit(message)
			 ?: card_check(read_limits(), "describe the device", message)
			 ?: card_check(create_context(), "open the device", message);
	if (status)
		return status;
	if (port->flags & ACCEL_HELLO_DISCRETE)
		card.in_place = false;
	fw_use_engine(port->fw, &card_engine);

	reply->hello.capabilities = ACCEL_CAP_DISCRETE_MEMORY | ACCEL_CAP_OPENCL_MODULES |
				    (card.in_place ? ACCEL_CAP_SHARED_MEMORY : 0);
	reply->hello.scratch_size = SCRATCH_SIZE < card.max_alloc ? SCRATCH_SIZE : 0;
	reply->hello.alignment = (uint32_t)card.alignment;
	reply->hello.memory_size = card.memory_size;
	reply->hello.max_arena = card.max_alloc;
	card_describe(card.id, reply->hello.description, sizeof(reply->hello.description));
	return ACCEL_OK;
}
