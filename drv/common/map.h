/* SPDX-License-Identifier: MIT */
/* How an arena is mapped, by the host and by a device that is a process. */
#ifndef COMMON_MAP_H
#define COMMON_MAP_H

#include <accel/process.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

static inline bool fd_is_dmabuf(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == DMA_BUF_MAGIC;
}

/* As F_GET_SEALS, for which a dma-buf counts as sealed at its size. */
static inline int fd_seals(int fd)
{
	return fd_is_dmabuf(fd) ? F_SEAL_SHRINK | F_SEAL_GROW : fcntl(fd, F_GET_SEALS);
}

/*
 * An fd of -1 gives private memory. NULL, with errno, on failure. Nothing is faulted in.
 */
static inline void *map_aligned_at(int fd, uint64_t offset, size_t size, bool writable)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	size_t pages = size + -size % (size_t)sysconf(_SC_PAGESIZE);
	size_t room = pages + ACCEL_ARENA_ALIGNMENT;
	char *area = mmap(NULL, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t before = -(uintptr_t)area % ACCEL_ARENA_ALIGNMENT;

	if (area == MAP_FAILED)
		return NULL;
	if (mmap(area + before, size, PROT_READ | (writable ? PROT_WRITE : 0), flags | MAP_FIXED,
		 fd, (off_t)offset) == MAP_FAILED) {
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

static inline void *map_aligned(int fd, size_t size, bool writable)
{
	return map_aligned_at(fd, 0, size, writable);
}

#endif
