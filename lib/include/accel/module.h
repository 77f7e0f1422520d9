/* SPDX-License-Identifier: MIT */
/* A module: kernels loaded onto a device. Each module has its own scope of target names. */
#ifndef ACCEL_MODULE_H
#define ACCEL_MODULE_H

#include <accel/base.h>

/* The strings last as long as the module, and are "" where it gave none. */
typedef struct accel_target_info {
	size_t struct_size;
	const char *name;
	const char *signature;
	const char *attributes;
	const char *summary;
	const char *kind; /* "kernel", from ACCEL_MODULE(), or an exported "function" */
} accel_target_info;

/*
 * Loads a snapshot of the file, so that editing it later affects only later loads. The path is
 * not searched for. NULL gives the built-in kernels.
 */
ACCEL_API accel_status accel_module_load(accel_device *device, const char *path,
					 accel_module **module);

/* Never blocks. The code stays on the device until the module's thunks have gone too. */
ACCEL_API void accel_module_destroy(accel_module *module);

ACCEL_API size_t accel_module_target_count(const accel_module *module);
ACCEL_API accel_status accel_module_get_target(const accel_module *module, size_t index,
					       accel_target_info *info);

#endif
