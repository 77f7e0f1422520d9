/* SPDX-License-Identifier: MIT */
#ifndef THUNK_MODULE_H
#define THUNK_MODULE_H

#include "core/device.h"

#include <accel/module.h>

struct accel_module {
	struct object object;
	size_t holds; /* the owner's, and one for each thunk; under the device's lock */
	bool is_builtin;
	char *path;
	int code; /* the snapshot that was loaded */
	struct request list;
	struct block *list_data; /* until that has ended */
	char *listing;
	accel_target_info *targets;
	size_t target_count;
};

/* Takes a hold on the module, or for NULL on the built-in one, which is loaded on first use. */
accel_status module_hold(accel_device *device, accel_module *module, accel_module **held);

/* Under the device's lock. NULL does nothing. */
void module_drop(accel_module *module);

/* Unless it has this target, fails with the nearest name. */
accel_status module_find(const accel_module *module, const char *target, bool *is_function);

#endif
