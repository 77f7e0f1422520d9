/* SPDX-License-Identifier: MIT */
/* An arena is a memfd or a dma-buf of the host's, or anonymous memory of this process. */
#include "common/map.h"
#include "ports/linux/linux.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct port_arena {
	char *base;
	uint64_t size;
	bool writable;
};

/* Touching a mapping past the end of its file is a SIGBUS. */
static accel_status check_memfd(int fd, uint64_t size, char *message)
{
	int seals = fd_seals(fd);
	struct stat info = { 0 };

	if ((seals < 0 || fstat(fd, &info)) && errno != EBADF && errno != EINVAL)
		return fail_errno(message, "examine an arena");
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || (uint64_t)info.st_size < size)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "the arena is not a sealed memfd or a dma-buf of %llu bytes",
			       (unsigned long long)size);
	return ACCEL_OK;
}

static accel_status check_memory(const struct port *port, uint32_t kind, uint64_t size,
				 char *message)
{
	if (kind > ACCEL_ARENA_SCRATCH ||
	    size > (kind == ACCEL_ARENA_SCRATCH ? SCRATCH_SIZE : SIZE_MAX / 2))
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "there is no arena of kind %u and %llu bytes", kind,
			       (unsigned long long)size);
	if (kind >= ACCEL_ARENA_PRIVATE)
		return ACCEL_OK;
	if (port->handles_lost)
		return need_handles(port, 1, message);
	return check_memfd(port->handles[0], size, message);
}

accel_status port_arena_open(struct port *port, uint32_t kind, uint64_t size,
			     struct port_arena **arena, char *message)
{
	accel_status status = check_memory(port, kind, size, message);
	bool writable = kind != ACCEL_ARENA_READ_ONLY;
	void *base;

	if (status)
		return status;
	base = memory_map(kind >= ACCEL_ARENA_PRIVATE ? -1 : port->handles[0], size, writable);
	if (!base)
		return fail_errno(message, "map an arena");
	*arena = port_alloc(sizeof(**arena));
	if (!*arena) {
		memory_unmap(base, size);
		return fw_no_memory(message);
	}
	**arena = (struct port_arena){ base, size, writable };
	return ACCEL_OK;
}

void port_arena_close(struct port_arena *arena)
{
	memory_unmap(arena->base, arena->size);
	port_free(arena);
}

void *port_arena_resolve(struct port_arena *arena, uint64_t offset, uint64_t size, bool writes)
{
	if (writes && !arena->writable)
		return NULL;
	return offset <= arena->size && size <= arena->size - offset ? arena->base + offset : NULL;
}
