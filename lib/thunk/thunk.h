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
	uint64_t watchdog_ns; /* 0: the device's */
	accel_module *module;
	char *target;
	char *config;
	size_t config_size;
	accel_shape *shapes; /* the arguments', then the results' */
	uint64_t sizes[];    /* of each, in bytes, if dim_count is 0 */
};

/* False if the values of its ACCEL_DIM()s give it no size. */
static inline bool thunk_operand_size(const accel_thunk *thunk, size_t index, const int64_t *values,
				      uint64_t *size)
{
	const accel_shape *shape = &thunk->shapes[index];
	int64_t dims[ACCEL_MAX_RANK];

	*size = thunk->sizes[index];
	if (!thunk->dim_count)
		return true;
	for (uint32_t i = 0; i < shape->rank; i++)
		dims[i] = shape->dims[i] < 0 ? values[-1 - shape->dims[i]] : shape->dims[i];
	return accel_array_size(shape->dtype, shape->rank, dims, size);
}

/* As object_find(). */
accel_thunk *thunk_find(const accel_device *device, uint32_t id);

/* Drops a graph's hold, under the device's lock. */
void thunk_drop(accel_thunk *thunk);

#endif
