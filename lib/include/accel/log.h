/* SPDX-License-Identifier: MIT */
/*
 * The library's log. It is silent unless a function is set here, or $ACCEL_LOG names a level, which
 * sends it to stderr. The two are independent.
 */
#ifndef ACCEL_LOG_H
#define ACCEL_LOG_H

#include <accel/base.h>

/* Each level includes those before it. */
enum {
	ACCEL_LOG_ERROR = 1, /* work was lost */
	ACCEL_LOG_WARNING,   /* it works, but not as well as it should */
	ACCEL_LOG_INFO,	     /* a device opened, restarted or closed */
	ACCEL_LOG_DEBUG,
};

/*
 * `line` is UTF-8 with no control character and no newline, and lasts until this returns. It runs
 * on any thread, and on several at once. The thread may be one that a device needs, so it must not
 * wait for a device or close one.
 */
typedef void accel_log_fn(void *context, uint32_t level, const char *line);

/*
 * Replaces the process's function; NULL sets none. When it returns ACCEL_OK, no other thread is in
 * the previous one. It waits a second for that, and the new one is set either way.
 */
ACCEL_API accel_status accel_log_set(uint32_t level, accel_log_fn *fn, void *context);

#endif
