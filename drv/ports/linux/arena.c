/* SPDX-License-Identifier: MIT */
/* An arena is a memfd, mapped whole. */
#include "ports/linux/linux.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct port_arena {
	char *base;
	uint64_t size;
};

/* Touching a mapping past the end of its file is a SIGBUS. */
static bool will_hold(int fd, uint64_t size)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat info;

	return seals >= 0 && seals & F_SEAL_SHRINK && !fstat(fd, &info) &&
	       (uint64_t)info.st_size >= size && size == (size_t)size;
}

accel_status port_arena_open(struct port *port, uint64_t size, struct port_arena **arena,
			     char *message)
{
	void *base;

	if (port->handles_lost)
		return need_handles(port, 1, message);
	if (!will_hold(port->handles[0], size))
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "the arena is not a sealed memfd of %llu bytes",
			       (unsigned long long)size);
	base = shared_map(port->handles[0], size);
	if (!base)
		return fail_errno(message, "map an arena");
	*arena = port_alloc(sizeof(**arena));
	if (!*arena) {
		shared_unmap(base, size);
		return fw_no_memory(message);
	}
	**arena = (struct port_arena){ base, size };
	return ACCEL_OK;
}

void port_arena_close(struct port_arena *arena)
{
	shared_unmap(arena->base, arena->size);
	port_free(arena);
}

void *port_arena_resolve(struct port_arena *arena, uint64_t offset, uint64_t size)
{
	return offset <= arena->size && size <= arena->size - offset ? arena->base + offset : NULL;
}
