/* SPDX-License-Identifier: MIT */
/* Mapping an arena, whose handle is the memory itself. */
#include "ports/linux/linux.h"

#include "common/map.h"

void *memory_map(int fd, size_t size, bool writable)
{
	void *memory = map_aligned(fd, size, writable);

	if (!memory)
		return NULL;
	/* Dumping would fault in every page, and keep the host from hearing of the crash. */
	madvise(memory, size, MADV_DONTDUMP);
	/* A child that a kernel forks could outlive this process, and write beneath the next. */
	madvise(memory, size, MADV_DONTFORK);
	return memory;
}

void memory_unmap(void *memory, size_t size)
{
	munmap(memory, size);
}
