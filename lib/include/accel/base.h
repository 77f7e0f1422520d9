/* SPDX-License-Identifier: MIT */
/*
 * Conventions of the whole API. See libaccel(7).
 *
 * A call that can fail returns an accel_status and leaves a message for accel_error_message().
 * If it fails, the handle or fence that it would have given is cleared. Every handle may be used
 * from any thread. Handles may be released in any order, also while work uses them, but not during
 * a call that they were passed to. Releasing NULL does nothing.
 *
 * A call that takes an index answers ACCEL_NOT_FOUND past the last. One named for printing makes
 * text that the caller frees with free(); it ends with a NUL that *size omits, and size may be
 * NULL.
 */
#ifndef ACCEL_BASE_H
#define ACCEL_BASE_H

#include <accel/status.h>
#include <accel/types.h>

#define ACCEL_VERSION "0.1.0"

#ifdef __cplusplus
#define ACCEL_API extern "C" __attribute__((visibility("default")))
#else
#define ACCEL_API __attribute__((visibility("default")))

/*
 * A struct that can grow starts with its size, and zero in any other field means the default.
 * This makes one in place: accel_buffer_create(dev, ACCEL_DESC(accel_buffer_desc, .size = n), &b)
 */
#define ACCEL_DESC(type, ...) (&(type){ .struct_size = sizeof(type), __VA_ARGS__ })
#endif

/* Timeouts are relative, in nanoseconds. */
#define ACCEL_MILLISECOND UINT64_C(1000000)
#define ACCEL_SECOND UINT64_C(1000000000)
#define ACCEL_FOREVER UINT64_MAX

typedef struct accel_device accel_device;
typedef struct accel_buffer accel_buffer;
typedef struct accel_queue accel_queue;
typedef struct accel_module accel_module;
typedef struct accel_attrs accel_attrs;
typedef struct accel_thunk accel_thunk;
typedef struct accel_graph accel_graph;
typedef struct accel_event accel_event;

/* The version of the library in use, which may be newer than ACCEL_VERSION. */
ACCEL_API const char *accel_version(void);

/* The message of this thread's latest failure. It lasts until the thread's next failure. */
ACCEL_API const char *accel_error_message(void);

/* "OK", "INVALID_ARGUMENT" and so on. */
ACCEL_API const char *accel_status_name(accel_status status);

#endif
