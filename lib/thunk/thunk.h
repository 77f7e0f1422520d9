/* SPDX-License-Identifier: MIT */
#ifndef THUNK_THUNK_H
#define THUNK_THUNK_H

#include "core/device.h"

#include <accel/thunk.h>

struct accel_thunk {
	struct object object;
	struct usage usage;
	uint32_t arg_count;
	uint32_t operand_count;
	uint32_t dim_count;
	uint32_t api_version;
	uint32_t flags;
	accel_module *module;
	char *target;
	char *config;
	size_t config_size;
	accel_shape *shapes; /* the arguments', then the results' */
	uint64_t sizes[];    /* of each, in bytes, if dim_count is 0 */
};

/* Drops a graph's hold, under the device's lock. */
void thunk_drop(accel_thunk *thunk);

#endif
