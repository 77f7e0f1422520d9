/* SPDX-License-Identifier: MIT */
#include "transport/error.h"

#include <accel/base.h>

const char *accel_version(void)
{
	return ACCEL_VERSION;
}

const char *accel_error_message(void)
{
	return error_message();
}

const char *accel_status_name(accel_status status)
{
	static const char *const names[] = {
		[ACCEL_OK] = "OK",
		[ACCEL_CANCELLED] = "CANCELLED",
		[ACCEL_UNKNOWN] = "UNKNOWN",
		[ACCEL_INVALID_ARGUMENT] = "INVALID_ARGUMENT",
		[ACCEL_DEADLINE_EXCEEDED] = "DEADLINE_EXCEEDED",
		[ACCEL_NOT_FOUND] = "NOT_FOUND",
		[ACCEL_ALREADY_EXISTS] = "ALREADY_EXISTS",
		[ACCEL_PERMISSION_DENIED] = "PERMISSION_DENIED",
		[ACCEL_RESOURCE_EXHAUSTED] = "RESOURCE_EXHAUSTED",
		[ACCEL_FAILED_PRECONDITION] = "FAILED_PRECONDITION",
		[ACCEL_ABORTED] = "ABORTED",
		[ACCEL_OUT_OF_RANGE] = "OUT_OF_RANGE",
		[ACCEL_UNIMPLEMENTED] = "UNIMPLEMENTED",
		[ACCEL_INTERNAL] = "INTERNAL",
		[ACCEL_UNAVAILABLE] = "UNAVAILABLE",
		[ACCEL_DATA_LOSS] = "DATA_LOSS",
		[ACCEL_UNAUTHENTICATED] = "UNAUTHENTICATED",
		[ACCEL_INTERRUPTED] = "INTERRUPTED",
		[ACCEL_DEVICE_LOST] = "DEVICE_LOST",
	};

	return status >= ACCEL_OK && status <= ACCEL_DEVICE_LOST ? names[status] : "UNRECOGNISED";
}
