/* SPDX-License-Identifier: MIT */
/*
 * A thunk: a custom call, prepared. Creating it finds the target, checks the shapes, parses the
 * attributes and instantiates the kernel, so that a submit only has to name it and its buffers.
 * One thunk may run on several queues at once.
 */
#ifndef ACCEL_THUNK_H
#define ACCEL_THUNK_H

#include <accel/base.h>

typedef struct accel_thunk_desc {
	size_t struct_size;
	accel_module *module; /* NULL: the built-in kernels */
	const char *target;   /* a kernel, or a function that the module exports */

	const accel_shape *args;
	size_t arg_count;
	/* NULL: the target's own rule decides, or else each result is like the first argument. */
	const accel_shape *results;
	size_t result_count;

	const char *config;	  /* an MLIR attribute dictionary, or NULL */
	size_t config_size;	  /* 0: config ends at its NUL */
	const accel_attrs *attrs; /* instead of config */

	/* ACCEL_API_*; 0 means 4. With 1 to 3, config is opaque bytes and is not parsed. */
	uint32_t api_version;
	uint32_t flags; /* ACCEL_THUNK_TUPLE_RESULT */

	uint64_t watchdog_ns; /* for one call; may be ACCEL_FOREVER. Default: the device's */
} accel_thunk_desc;

/* All of it lasts as long as the thunk. A call reads its arguments and writes its results. */
typedef struct accel_thunk_info {
	size_t struct_size;
	const char *target;
	const accel_shape *args;
	size_t arg_count;
	const accel_shape *results;
	size_t result_count;
	size_t dim_count; /* how many dimensions each submit supplies */
	const char *config;
	size_t config_size;
	uint32_t api_version; /* 1 to 4 */
	uint32_t flags;	      /* those that were given or are implied */
} accel_thunk_info;

/* Nothing in desc is needed afterwards. An unknown target's message has the nearest name. */
ACCEL_API accel_status accel_thunk_create(accel_device *device, const accel_thunk_desc *desc,
					  accel_thunk **thunk);

/* Never blocks. The kernel's state is destroyed after the work that was submitted with it. */
ACCEL_API void accel_thunk_destroy(accel_thunk *thunk);

ACCEL_API accel_status accel_thunk_get_info(const accel_thunk *thunk, accel_thunk_info *info);

#endif
