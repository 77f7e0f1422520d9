/* SPDX-License-Identifier: MIT */
#include "harness/placed.h"

#include <stdio.h>

int last_node_with_memory(void)
{
	accel_numa_node node = { sizeof(node) };
	int last = -1;

	for (size_t i = 0; !accel_numa_list(i, &node); i++) {
		if (node.memory_allowed)
			last = (int)node.id;
	}
	if (last < 0)
		test_skip("the kernel shows no NUMA nodes");
	return last;
}

accel_placement device_placement(accel_device *device)
{
	accel_placement placement = { sizeof(placement) };

	CHECK_OK(accel_device_get_placement(device, &placement));
	return placement;
}

size_t id_count(const accel_id_set *set)
{
	size_t count = 0;

	for (uint32_t id = 0; id < ACCEL_MAX_CPUS; id++)
		count += accel_id_set_has(set, id);
	return count;
}

void use_staging(struct fixture *f)
{
	accel_buffer_desc desc = { sizeof(desc), .size = 1, .scope = ACCEL_SCOPE_DEVICE };
	accel_buffer *buffer;
	accel_fence fence;
	static char byte;

	CHECK_OK(accel_buffer_create(f->device, &desc, &buffer));
	CHECK_OK(accel_submit_read(f->queue, &byte, WHOLE(buffer), &fence));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_OK(accel_buffer_destroy(buffer));
}

const char *with(const char *format, int number)
{
	static char texts[8][128];
	static size_t next;
	char *text = texts[next++ % ARRAY_SIZE(texts)];

	snprintf(text, sizeof(texts[0]), format, number);
	return text;
}
