/* SPDX-License-Identifier: MIT */
#include "harness/needs.h"

#include "accelctl/capabilities.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SCRATCH (ARRAY_SIZE(capabilities) - 1)
#define LARGE_MEMORY (SCRATCH + 1)

const char *capability_name(size_t index)
{
	if (index < SCRATCH)
		return capabilities[index].name;
	return index == SCRATCH ? "scratch" : index == LARGE_MEMORY ? "large-memory" : NULL;
}

int capability_index(const char *name)
{
	for (size_t i = 0; capability_name(i); i++) {
		if (!strcmp(name, capability_name(i)))
			return (int)i;
	}
	return -1;
}

uint64_t capabilities_of(accel_device *device)
{
	accel_memory_info memory = memory_info(device);
	uint64_t bits = device_info(device).capabilities;
	uint64_t set = 0;

	for (size_t i = 0; i < SCRATCH; i++)
		set |= (uint64_t)((bits & capabilities[i].bit) != 0) << i;
	set |= (uint64_t)(memory.scratch_size > 0) << SCRATCH;
	set |= (uint64_t)(memory.max_device_buffer >= UINT64_C(8) << 30) << LARGE_MEMORY;
	return set;
}

static void skip_for(struct fixture *f, const char *what)
{
	char reason[128];

	snprintf(reason, sizeof(reason), "the device lacks %s", what);
	fixture_close(f);
	test_skip(reason);
}

void fixture_need(struct fixture *f, const char *capability)
{
	int index = capability_index(capability);

	if (index < 0)
		FAIL("there is no capability '%s'", capability);
	if (!(capabilities_of(f->device) >> index & 1))
		skip_for(f, capability);
}

void fixture_need_memory(struct fixture *f, uint64_t size)
{
	char what[64];

	snprintf(what, sizeof(what), "%" PRIu64 " MiB of memory", (size + (1 << 20) - 1) >> 20);
	if (memory_info(f->device).limit < size)
		skip_for(f, what);
}

void fixture_need_threads(struct fixture *f, uint32_t count)
{
	char what[64];

	snprintf(what, sizeof(what), "%u threads", count);
	if (device_info(f->device).threads < count)
		skip_for(f, what);
}
