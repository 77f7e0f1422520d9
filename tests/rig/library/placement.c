/* SPDX-License-Identifier: MIT */
/* Where pages and threads really are. The caller keeps to node 0, and the device is on node 1. */
#include "harness/placed.h"
#include "rig/library/guest.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static accel_residency pages = { sizeof(pages) };

static void stay_on_node_0(void)
{
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	CHECK(!sched_setaffinity(0, sizeof(first), &first));
}

static void check_all_on(int node)
{
	CHECK(pages.on_node[node] > 0);
	CHECK_EQ(pages.on_node[node] + pages.absent, pages.size);
}

/* Node N has CPU N. Returns how many threads of the process have a name that starts so. */
static size_t check_threads_on(pid_t pid, const char *prefix, int node)
{
	DIR *tasks = opendir(with("/proc/%d/task", pid));
	size_t count = 0;

	CHECK(tasks);
	for (const struct dirent *task; (task = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);

		if (!tid || strncmp(status_field(tid, "Name"), prefix, strlen(prefix)) != 0)
			continue;
		CHECK(!strcmp(status_field(tid, "Cpus_allowed_list"), with("%d\n", node)));
		count++;
	}
	closedir(tasks);
	return count;
}

static void check_placed(const char *name, int node)
{
	struct fixture f;
	pid_t pid;

	fixture_open_named(&f, name, NULL);
	stay_on_node_0();
	CHECK_EQ(device_placement(f.device).device_node, DEVICE_NODE);
	use_staging(&f);
	CHECK_OK(accel_numa_locate_staging(f.device, &pages));
	CHECK(pages.size > 0 && pages.on_node[node] == pages.size);
	CHECK_OK(accel_numa_locate_rings(f.queue, &pages));
	check_all_on(node);
	CHECK_OK(accel_numa_locate_slice(accel_buffer_slice(fixture_buffer(&f, NULL, 8 * MIB)),
					 &pages));
	CHECK_EQ(pages.on_node[node], 8 * MIB);

	CHECK_EQ(check_threads_on(getpid(), "accel-service", node), 1);
	CHECK(check_threads_on(getpid(), "accel-callback", node) > 0);
	pid = device_info(f.device).pid;
	if (pid)
		CHECK(check_threads_on(pid, "", DEVICE_NODE) > 1);
	fixture_close(&f);
}

TEST_IN_CHILD(placement, follows_the_pci_devices_node)
{
	check_placed(DRM ",memory=discrete", DEVICE_NODE);
}

TEST_IN_CHILD(placement, follows_it_strictly)
{
	check_placed(DRM ",memory=discrete,numa_mode=strict", DEVICE_NODE);
}

TEST_IN_CHILD(placement, goes_to_another_node_if_asked)
{
	check_placed(DRM ",memory=discrete,numa=0", 0);
}

TEST_IN_CHILD(placement, follows_the_node_that_soft_is_given)
{
	check_placed("soft:memory=discrete,node=1", DEVICE_NODE);
}

TEST(placement, interleaving_gives_arenas_to_the_nodes_in_turn)
{
	uint64_t on_first = 0;
	struct fixture f;

	fixture_open_named(&f, DRM ",numa=interleave", NULL);
	for (int i = 0; i < 4; i++) {
		accel_buffer *buffer = fixture_create(&f, MIB, 0, ACCEL_BUFFER_EXPORTABLE);

		CHECK_OK(accel_numa_locate_slice(WHOLE(buffer), &pages));
		on_first += pages.on_node[0];
	}
	CHECK_EQ(on_first, 2 * MIB);
	fixture_close(&f);
}
