/* SPDX-License-Identifier: MIT */
/* Memory limits, read from made-up /proc and /sys trees. */
#include "transport/ram.h"
#include "harness/machine.h"

#include <stdio.h>
#include <unistd.h>

#define V2 "30 20 0:26 / /cg rw - cgroup2 cgroup2 rw\n"
#define V1_NO_LIMIT "9223372036854771712\n"
#define PHYSICAL 65536

/* Sizes are in MiB. */
#define CHECK_ROOM(room)                                                        \
	CHECK_EQ(memory_usable_under(test_path("."), (uint64_t)PHYSICAL << 20), \
		 ((uint64_t)(room) << 20) / 32 * 31 - (32 << 20))

static void put_size(const char *name, unsigned long long mebibytes)
{
	char text[32];

	snprintf(text, sizeof(text), "%llu\n", mebibytes << 20);
	put_file(name, text);
}

static void enter_box(void)
{
	put_file("proc/self/cgroup", "0::/pod/box\n");
	put_file("proc/self/mountinfo", V2);
}

TEST(ram, without_a_lower_limit_it_is_physical_memory)
{
	uint64_t real = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

	CHECK_ROOM(PHYSICAL);
	enter_box();
	put_file("cg/pod/box/memory.max", "max\n");
	put_size("cg/pod/box/memory.current", 1000);
	put_file("cg/pod/memory.max", "");
	put_size("cg/memory.max", 100000);
	CHECK_ROOM(PHYSICAL);
	CHECK(memory_usable() > 0 && memory_usable() < real);
}

TEST(ram, the_ancestor_with_the_least_room_counts)
{
	enter_box();
	put_size("cg/pod/box/memory.max", 6000);
	put_size("cg/pod/box/memory.current", 1000);
	CHECK_ROOM(5000);
	/* A higher limit, but a sibling has used most of it. */
	put_size("cg/pod/memory.max", 8000);
	put_size("cg/pod/memory.current", 7500);
	put_size("memory.max", 1);
	CHECK_ROOM(500);
}

TEST(ram, page_cache_is_room_but_shared_memory_is_not)
{
	enter_box();
	put_size("cg/pod/box/memory.max", 1024);
	put_size("cg/pod/box/memory.current", 1024);
	put_file("cg/pod/box/memory.stat",
		 "anon 1048576\nfile 1006632960\nshmem 536870912\ninactive_file 268435456\n"
		 "active_file 134217728\nunevictable 67108864\nslab_reclaimable 8388608\n"
		 "slab_unreclaimable 4194304\n");
	CHECK_ROOM(256 + 128 + 8);
	/* The two files are not read at one instant. */
	put_size("cg/pod/box/memory.current", 100);
	CHECK_ROOM(1024);
}

TEST(ram, a_full_cgroup_leaves_nothing)
{
	enter_box();
	put_size("cg/pod/box/memory.max", 100);
	for (unsigned used = 70; used < 200; used += 30) {
		put_size("cg/pod/box/memory.current", used);
		CHECK_EQ(memory_usable_under(test_path("."), UINT64_MAX), 0);
	}
	put_size("cg/pod/box/memory.max", 0);
	put_size("cg/pod/box/memory.current", 0);
	CHECK_EQ(memory_usable_under(test_path("."), UINT64_MAX), 0);
}

TEST(ram, version_1_counts_descendants_and_hidden_ancestors)
{
	put_file("proc/self/cgroup", "0::/\n5:cpu:/x\n4:memory:/pod/box\n");
	put_file("proc/self/mountinfo", V2 "31 20 0:27 / /cpu rw - cgroup cgroup rw,cpu\n"
					   "32 20 0:28 /pod/box /v1 rw - cgroup none rw,memory\n");
	put_size("cg/memory.max", 1);
	put_file("v1/memory.limit_in_bytes", V1_NO_LIMIT);
	put_file("v1/memory.stat", "hierarchical_memory_limit " V1_NO_LIMIT);
	put_size("v1/memory.usage_in_bytes", 1024);
	CHECK_ROOM(PHYSICAL);
	put_file("v1/memory.stat", "inactive_file 1048576\nactive_file 1048576\n"
				   "hierarchical_memory_limit 8589934592\n"
				   "total_inactive_file 268435456\ntotal_active_file 134217728\n");
	CHECK_ROOM(8192 - 1024 + 256 + 128);
	put_size("v1/memory.limit_in_bytes", 2048);
	CHECK_ROOM(2048 - 1024 + 256 + 128);
}
