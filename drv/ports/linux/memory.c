/* SPDX-License-Identifier: MIT */
/* Mapping an arena, whose handle is the memory itself. */
#include "ports/linux/linux.h"

#include "common/map.h"

void *memory_map(int fd, size_t size, bool writable)
{
	void *memory = map_aligned(fd, size, writable);

	if (!memory)
		return NULL;
	keep_to_process(memory, size);
	return memory;
}

void memory_unmap(void *memory, size_t size)
{
	munmap(memory, size);
}
