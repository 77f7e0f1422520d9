/* SPDX-License-Identifier: MIT */
/* An arena is a mapping of the host's memory, or a buffer on the card with addresses to match. */
#include "ports/opencl/card.h"

#include "common/map.h"

#include <search.h>
#include <stdlib.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static void *regions;

static int compare(const void *left, const void *right)
{
	const struct region *a = left;
	const struct region *b = right;

	if ((uintptr_t)a->base + a->size <= (uintptr_t)b->base)
		return -1;
	return (uintptr_t)b->base + b->size <= (uintptr_t)a->base;
}

struct region region_of(const void *address)
{
	struct region region = { (char *)address, 1, NULL, true };
	struct region **found;

	pthread_rwlock_rdlock(&lock);
	found = tfind(&region, &regions, compare);
	if (found)
		region = **found;
	pthread_rwlock_unlock(&lock);
	return region;
}

static bool enlist(struct region region)
{
	struct region *kept = malloc(sizeof(*kept));
	bool listed;

	if (!kept)
		return false;
	*kept = region;
	pthread_rwlock_wrlock(&lock);
	listed = tsearch(kept, &regions, compare);
	pthread_rwlock_unlock(&lock);
	if (!listed)
		free(kept);
	return listed;
}

/* Drivers allocate at the first use. Using it now makes a full card fail here, and not a kernel. */
static cl_mem allocate(size_t size)
{
	char message[ACCEL_MESSAGE_SIZE];
	cl_event event = NULL;
	cl_int error;
	cl_mem memory = clCreateBuffer(card.context, CL_MEM_READ_WRITE, size, NULL, &error);

	if (!error && !card_is_busy())
		error = clEnqueueFillBuffer(card.queue, memory, "", 1, 0, 1, 0, NULL, &event);
	if (!error && event) {
		error = clWaitForEvents(1, &event);
		clReleaseEvent(event);
	}
	if (!card_check(error, "allocate an arena", message))
		return memory;
	fw_log(card.fw, "%s", message);
	if (memory)
		clReleaseMemObject(memory);
	return NULL;
}

void *memory_map(int fd, size_t size, bool writable)
{
	struct region region = { map_aligned(fd, size, writable && fd >= 0), size, NULL, writable };

	if (!region.base)
		return NULL;
	keep_to_process(region.base, size);
	if (fd < 0) {
		mprotect(region.base, size, PROT_NONE);
		region.memory = allocate(size);
	}
	if ((fd >= 0 || region.memory) && enlist(region))
		return region.base;
	if (region.memory)
		clReleaseMemObject(region.memory);
	munmap(region.base, size);
	errno = ENOMEM;
	return NULL;
}

void memory_unmap(void *memory, size_t size)
{
	struct region key = { memory, size };
	struct region *region;

	pthread_rwlock_wrlock(&lock);
	region = *(struct region **)tfind(&key, &regions, compare);
	tdelete(&key, &regions, compare);
	pthread_rwlock_unlock(&lock);
	if (region->memory)
		clReleaseMemObject(region->memory);
	free(region);
	munmap(memory, size);
}
