/* SPDX-License-Identifier: MIT */
/* A context's MMU. Of the guest's RAM, its process maps only the pages that it is sent. */
#include "ports/linux/linux.h"

#include "common/map.h"
#include "ports/pci/shared.h"

static bool read_at(int fd, void *to, size_t size, size_t offset)
{
	return pread(fd, to, size, (off_t)offset) == (ssize_t)size;
}

/* Lays the extents side by side. Returns an errno. */
static int map_extents(int fd, char *base, size_t size, bool writable)
{
	size_t pages = size + -size % (size_t)sysconf(_SC_PAGESIZE);
	struct page_table table;
	struct extent extent;
	size_t done = 0;

	if (!read_at(fd, &table, sizeof(table), 0))
		return EIO;
	if (writable && !table.writable)
		return EACCES;
	for (size_t i = 0; i < table.extent_count && done < pages; i++, done += extent.size) {
		if (!read_at(fd, &extent, sizeof(extent), sizeof(table) + i * sizeof(extent)))
			return EIO;
		if (extent.size > pages - done)
			extent.size = pages - done;
		if (mmap(base + done, extent.size, PROT_READ | (writable ? PROT_WRITE : 0),
			 MAP_SHARED | MAP_FIXED, FIRST_RAM_FD + (int)extent.file,
			 (off_t)extent.offset) == MAP_FAILED)
			return errno;
	}
	return done < pages ? EFAULT : 0;
}

void *memory_map(int fd, size_t size, bool writable)
{
	char *memory = map_aligned(-1, size, writable && fd < 0);
	int error = memory && fd >= 0 ? map_extents(fd, memory, size, writable) : 0;

	if (error) {
		munmap(memory, size);
		errno = error;
	}
	if (error || !memory)
		return NULL;
	madvise(memory, size, MADV_DONTDUMP);
	/* A child that a kernel forks could outlive the context, whose pages are then reused. */
	madvise(memory, size, MADV_DONTFORK);
	return memory;
}

void memory_unmap(void *memory, size_t size)
{
	munmap(memory, size);
}
