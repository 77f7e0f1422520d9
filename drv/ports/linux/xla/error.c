/* SPDX-License-Identifier: MIT */
#include "ffi.h"

#include <stdlib.h>
#include <string.h>

/* NULL would read as success. */
static XLA_FFI_Error out_of_memory = { ACCEL_RESOURCE_EXHAUSTED, "out of device memory" };
static __thread const XLA_FFI_Error *latest;

XLA_FFI_Error *error_new(accel_status code, const char *format, ...)
{
	XLA_FFI_Error *error = malloc(sizeof(*error));
	va_list args;

	if (!error)
		return &out_of_memory;
	error->code = code;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	latest = error;
	return error;
}

bool error_is_latest(const XLA_FFI_Error *error)
{
	return error == latest;
}

void error_free(XLA_FFI_Error *error)
{
	if (error != &out_of_memory)
		free(error);
}

accel_status error_report(const accel_call *call, XLA_FFI_Error *error)
{
	accel_status status;
	size_t length;

	if (!error)
		return ACCEL_OK;
	/* ffi.h's diagnostics take several lines, and a message is one. */
	length = strlen(error->message);
	while (length && error->message[length - 1] == '\n')
		length--;
	for (char *at = error->message; (at = strchr(at, '\n'));)
		*at = ' ';
	status = accel_call_fail(call, error->code, "%.*s", (int)length, error->message);
	error_free(error);
	return status;
}

XLA_FFI_Error *error_create(XLA_FFI_Error_Create_Args *args)
{
	return error_new((accel_status)args->errc, "%s", args->message ?: "");
}

void error_destroy(XLA_FFI_Error_Destroy_Args *args)
{
	error_free(args->error);
}
