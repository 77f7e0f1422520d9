/* SPDX-License-Identifier: MIT */
#include "transport/ram.h"

#include "transport/cgroup.h"
#include "transport/sysfile.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

/* For page tables, which grow with what is mapped, staging, and the device's code and stacks. */
#define MARGIN_SHARE 32
#define MARGIN_BYTES (UINT64_C(32) << 20)

/* Version 2 says "max", and version 1 gives a number just below 2^63. */
#define UNLIMITED (UINT64_C(1) << 62)

static uint64_t less(uint64_t from, uint64_t amount)
{
	return from > amount ? from - amount : 0;
}

static uint64_t statistic(const char *stat, const char *key)
{
	return MIN(sysfile_number(sysfile_field(stat, key), 0), UNLIMITED);
}

/* Not "file" or "cache": those include shared memory, such as arenas, which cannot be dropped. */
static uint64_t reclaimable(const char *stat, bool v1)
{
	if (v1)
		return statistic(stat, "total_active_file") +
		       statistic(stat, "total_inactive_file");
	return statistic(stat, "active_file") + statistic(stat, "inactive_file") +
	       statistic(stat, "slab_reclaimable");
}

static uint64_t room_in(const struct cgroup *cgroup, bool own)
{
	const char *limit_file = cgroup->v1 ? "memory.limit_in_bytes" : "memory.max";
	const char *usage_file = cgroup->v1 ? "memory.usage_in_bytes" : "memory.current";
	uint64_t limit = sysfile_read_number(cgroup->folder, limit_file, UNLIMITED);
	uint64_t used;
	char *stat;

	/* Statistics are slow to gather for a large subtree. */
	if (limit >= UNLIMITED && !(own && cgroup->v1))
		return UNLIMITED;
	stat = sysfile_read(cgroup->folder, "memory.stat");
	/* Version 1 tells of the limits of ancestors that a container's mount hides. */
	limit = MIN(limit, statistic(stat, "hierarchical_memory_limit") ?: UNLIMITED);
	used = less(sysfile_read_number(cgroup->folder, usage_file, 0),
		    reclaimable(stat, cgroup->v1));
	free(stat);
	return less(limit, used);
}

uint64_t memory_less_margin(uint64_t size)
{
	return less(size, size / MARGIN_SHARE + MARGIN_BYTES);
}

uint64_t memory_usable_under(const char *root, uint64_t physical)
{
	uint64_t least = physical;
	struct cgroup cgroup;
	bool found = cgroup_find(root, "memory", &cgroup);

	for (bool own = true; found; own = false) {
		uint64_t room = room_in(&cgroup, own);

		least = MIN(least, room);
		found = cgroup_ascend(&cgroup);
	}
	return memory_less_margin(least);
}

uint64_t memory_usable(void)
{
	struct sysinfo system;

	if (sysinfo(&system))
		return memory_usable_under("", UNLIMITED);
	return memory_usable_under("", (uint64_t)system.totalram * system.mem_unit);
}
