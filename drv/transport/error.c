/* SPDX-License-Identifier: MIT */
#include "transport/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __thread char message[ERROR_SIZE];

const char *error_message(void)
{
	return message;
}

static void set_message(const char *format, va_list args)
{
	char text[ERROR_SIZE];

	vsnprintf(text, sizeof(text), format, args);
	memcpy(message, text, strlen(text) + 1);
}

void error_set(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_message(format, args);
	va_end(args);
}

static accel_status status_of(int errnum)
{
	switch (errnum) {
	case ENOENT:
	case ENOTDIR:
		return ACCEL_NOT_FOUND;
	case EACCES:
	case EPERM:
		return ACCEL_PERMISSION_DENIED;
	case EAGAIN:
	case EFBIG:
	case EMFILE:
	case ENFILE:
	case ENOMEM:
	case ENOSPC:
		return ACCEL_RESOURCE_EXHAUSTED;
	case EISDIR:
	case ELOOP:
	case ENAMETOOLONG:
		return ACCEL_INVALID_ARGUMENT;
	case ENOSYS:
		return ACCEL_UNIMPLEMENTED;
	default:
		return ACCEL_INTERNAL;
	}
}

accel_status error_set_errno(int errnum, const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	set_message(format, args);
	va_end(args);
	error_set("%s: %s", message, strerror_r(errnum, text, sizeof(text)));
	return status_of(errnum);
}
