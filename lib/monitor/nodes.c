/* SPDX-License-Identifier: MIT */
/* Asking where each page of a large model is would take seconds, so this asks for a few. */
#include "core/device.h"
#include "memory/residency.h"
#include "monitor/report.h"

#include <string.h>

#define SAMPLES 512

/* The arenas that the host maps, end to end, are cut into strides, and each gives one page. */
struct sample {
	uint64_t page_size;
	uint64_t stride; /* in pages */
	size_t count;
	const char *pages[SAMPLES];
};

static const struct dma *mapped_arena(accel_device *device, uint32_t index)
{
	struct object *object = device->ids[OBJECT_ARENA].objects[index];
	const struct dma *dma = object ? &container_of(object, struct arena, object)->dma : NULL;

	return dma && dma->base ? dma : NULL;
}

/* Not the same place in each stride, which could find only one node of an interleaving. */
static uint64_t next_page(const struct sample *sample)
{
	uint64_t hash = (sample->count + 1) * UINT64_C(0x9e3779b97f4a7c15);

	hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 16;
	return sample->count * sample->stride + hash % sample->stride;
}

static void choose(accel_device *device, struct sample *sample)
{
	uint32_t arenas = device->ids[OBJECT_ARENA].issued;
	uint64_t total = 0;
	uint64_t first = 0;

	for (uint32_t i = 0; i < arenas; i++) {
		const struct dma *dma = mapped_arena(device, i);

		total += dma ? dma->size / sample->page_size : 0;
	}
	sample->stride = total / SAMPLES + 1;
	for (uint32_t i = 0; i < arenas; i++) {
		const struct dma *dma = mapped_arena(device, i);
		uint64_t end = first + (dma ? dma->size / sample->page_size : 0);

		for (uint64_t page; dma && (page = next_page(sample)) < end;)
			sample->pages[sample->count++] =
				(const char *)dma->base + (page - first) * sample->page_size;
		first = end;
	}
}

void report_nodes(accel_device *device, uint64_t on_node[static ACCEL_MAX_NUMA_NODES])
{
	struct sample sample = { (uint64_t)sysconf(_SC_PAGESIZE) };
	accel_residency found = { 0 };

	device_lock(device);
	choose(device, &sample);
	device_unlock(device);
	/* An arena may go meanwhile, but only the kernel looks at these addresses. */
	for (size_t i = 0; i < sample.count; i++) {
		if (residency_add(&found, sample.pages[i], sample.page_size))
			return;
	}
	for (int node = 0; node < ACCEL_MAX_NUMA_NODES; node++)
		on_node[node] = found.on_node[node] * sample.stride;
}
