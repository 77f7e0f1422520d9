/* SPDX-License-Identifier: MIT */
/* The status codes of the library, the device protocol and kernels. */
#ifndef ACCEL_STATUS_H
#define ACCEL_STATUS_H

#include <stdint.h>

#ifdef __cplusplus
#define ACCEL_ASSERT_SIZE(type, size) static_assert(sizeof(type) == (size), #type)
#else
#define ACCEL_ASSERT_SIZE(type, size) _Static_assert(sizeof(type) == (size), #type)
#endif

/* Zero is success. Codes up to 16 have XLA's numbers and meanings. */
typedef int32_t accel_status;

enum {
	ACCEL_OK = 0,
	ACCEL_CANCELLED = 1,
	ACCEL_UNKNOWN = 2,
	ACCEL_INVALID_ARGUMENT = 3,
	ACCEL_DEADLINE_EXCEEDED = 4,
	ACCEL_NOT_FOUND = 5,
	ACCEL_ALREADY_EXISTS = 6,
	ACCEL_PERMISSION_DENIED = 7,
	ACCEL_RESOURCE_EXHAUSTED = 8,
	ACCEL_FAILED_PRECONDITION = 9,
	ACCEL_ABORTED = 10,
	ACCEL_OUT_OF_RANGE = 11,
	ACCEL_UNIMPLEMENTED = 12,
	ACCEL_INTERNAL = 13,
	ACCEL_UNAVAILABLE = 14,
	ACCEL_DATA_LOSS = 15,
	ACCEL_UNAUTHENTICATED = 16,

	/* Only the library gives these two. From a kernel they become ACCEL_UNKNOWN. */
	ACCEL_INTERRUPTED = 17,
	ACCEL_DEVICE_LOST = 18,
};

/* Room for a message that crosses from the device to the host, its NUL included. */
#define ACCEL_MESSAGE_SIZE 496

#endif
