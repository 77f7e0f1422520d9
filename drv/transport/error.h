/* SPDX-License-Identifier: MIT */
/* How the host side reports a failure: return fail(status, "what, and why"). */
#ifndef TRANSPORT_ERROR_H
#define TRANSPORT_ERROR_H

#include <accel/status.h>

#define ERROR_SIZE 1024

/* This thread's latest message. */
const char *error_message(void);

/* Sets it. error_message() may be among the arguments, to add context. */
__attribute__((cold, format(printf, 1, 2))) void error_set(const char *format, ...);

/* Sets it, followed by errnum's text, and returns the status that suits errnum. */
__attribute__((cold, format(printf, 2, 3))) accel_status error_set_errno(int errnum,
									 const char *format, ...);

/* Macros, so that compilers and analysers see that the result is not ACCEL_OK. */
#define fail(status, ...) (error_set(__VA_ARGS__), (accel_status)(status))
#define fail_errno(errnum, ...) (error_set_errno(errnum, __VA_ARGS__) ?: ACCEL_UNKNOWN)
#define fail_no_memory() fail(ACCEL_RESOURCE_EXHAUSTED, "out of host memory")

#endif
