/* SPDX-License-Identifier: MIT */
/* OpenCL's errors, as statuses and as text. */
#include "ports/opencl/card.h"

#include <stdio.h>
#include <stdlib.h>

#define ROW(error, status)            \
	{                             \
#error, error, status \
	}

/* Those that a user can bring about. Any other is given by its number. */
static const struct {
	const char *name;
	cl_int error;
	accel_status status;
} errors[] = {
	ROW(CL_DEVICE_NOT_AVAILABLE, ACCEL_UNAVAILABLE),
	ROW(CL_COMPILER_NOT_AVAILABLE, ACCEL_UNAVAILABLE),
	ROW(CL_MEM_OBJECT_ALLOCATION_FAILURE, ACCEL_RESOURCE_EXHAUSTED),
	ROW(CL_OUT_OF_RESOURCES, ACCEL_RESOURCE_EXHAUSTED),
	ROW(CL_OUT_OF_HOST_MEMORY, ACCEL_RESOURCE_EXHAUSTED),
	ROW(CL_INVALID_BUFFER_SIZE, ACCEL_RESOURCE_EXHAUSTED),
	ROW(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, ACCEL_UNIMPLEMENTED),
	ROW(CL_BUILD_PROGRAM_FAILURE, ACCEL_INVALID_ARGUMENT),
	ROW(CL_INVALID_WORK_GROUP_SIZE, ACCEL_INVALID_ARGUMENT),
	ROW(CL_INVALID_WORK_ITEM_SIZE, ACCEL_INVALID_ARGUMENT),
	ROW(CL_INVALID_GLOBAL_WORK_SIZE, ACCEL_INVALID_ARGUMENT),
	ROW(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, ACCEL_INTERNAL),
};

accel_status card_check(cl_int error, const char *what, char *message)
{
	if (error == CL_SUCCESS)
		return ACCEL_OK;
	for (size_t i = 0; i < sizeof(errors) / sizeof(errors[0]); i++) {
		if (errors[i].error == error)
			return fw_fail(message, errors[i].status, "OpenCL cannot %s: %s", what,
				       errors[i].name);
	}
	return fw_fail(message, ACCEL_INTERNAL, "OpenCL cannot %s: error %d", what, error);
}

/* OpenCL leaves open whether the context still works, and on a GPU it seldom does. */
void card_fault(cl_int error)
{
	char message[ACCEL_MESSAGE_SIZE] = "";

	card_check(error, "finish a command", message);
	fw_log(card.fw, "%s", message);
	port_log("opencl", message);
	abort();
}
