/* SPDX-License-Identifier: MIT */
/* How both sides of the process transport map an arena. */
#ifndef COMMON_MAP_H
#define COMMON_MAP_H

#include <accel/process.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/*
 * An fd of -1 gives private memory. NULL, with errno, on failure. Nothing is faulted in.
 */
static inline void *map_aligned(int fd, size_t size, bool writable)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	size_t pages = size + -size % (size_t)sysconf(_SC_PAGESIZE);
	size_t room = pages + ACCEL_ARENA_ALIGNMENT;
	char *area = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t before = -(uintptr_t)area % ACCEL_ARENA_ALIGNMENT;

	if (area == MAP_FAILED)
		return NULL;
	if (mmap(area + before, size, PROT_READ | (writable ? PROT_WRITE : 0), flags | MAP_FIXED,
		 fd, 0) == MAP_FAILED) {
		int error = errno;

		munmap(area, room);
		errno = error;
		return NULL;
	}
	if (before)
		munmap(area, before);
	munmap(area + before + pages, ACCEL_ARENA_ALIGNMENT - before);
	madvise(area + before, size, MADV_HUGEPAGE);
	return area + before;
}

#endif
