/* SPDX-License-Identifier: MIT */
/* Placement as the kernel sees it, on this machine's nodes, on made-up ones, and when denied. */
#include "faults/system.h"
#include "harness/machine.h"
#include "harness/placed.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FAKE_NODE 1000

/* Each mapping whose line contains part has this policy, as numa_maps writes it. */
static void check_policy(pid_t pid, const char *part, const char *policy)
{
	FILE *maps = fopen(with("/proc/%d/numa_maps", pid), "re");
	size_t count = 0;
	char line[4096];

	CHECK(maps);
	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, part) && ++count)
			CHECK_CONTAINS(line, policy);
	}
	fclose(maps);
	CHECK(count > 0);
}

/* Makes an arena of each kind, and starts the threads that come on demand. */
static void open_and_use(struct fixture *f, const char *name)
{
	accel_buffer *value;
	char discrete[128];

	snprintf(discrete, sizeof(discrete), "%s%cmemory=discrete", name,
		 strchr(name, ':') ? ',' : ':');
	fixture_open_named(f, discrete, NULL);
	value = fixture_buffer(f, &(int32_t){ 21 }, 4);
	CHECK_OK(fixture_run(f, fixture_thunk(f, "add", "s32[] s32[] -> _", NULL),
			     BUFFERS(value, value, value)));
	CHECK_EQ(*(int32_t *)accel_buffer_data(value), 42);
	use_staging(f);
}

TEST(numa, every_arena_and_the_device_have_the_policy)
{
	static const char *const cases[][3] = {
		{ "soft:node=%d", " prefer:%d ", " prefer:%d " },
		{ "soft:node=%d,numa_mode=strict", " bind:%d ", " bind:%d " },
		{ "soft:node=%d,numa=interleave", " interleave:", " prefer:%d " },
		{ "soft:numa=%d", " prefer:%d ", " default " },
		{ "soft", " default ", " default " },
	};
	int node = last_node_with_memory();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fixture f;

		EVENTUALLY(!count_mappings(getpid(), "memfd:accel"));
		open_and_use(&f, with(cases[i][0], node));
		check_policy(getpid(), "memfd:accel", with(cases[i][1], node));
		check_policy(device_info(f.device).pid, " stack", with(cases[i][2], node));
		fixture_close(&f);
	}
}

static void check_unbound(const char *why)
{
	accel_placement placement;
	accel_device *device;
	struct fixture f;

	open_and_use(&f, with("soft:node=%d", last_node_with_memory()));
	placement = device_placement(f.device);
	CHECK_CONTAINS(placement.unbound_reason, why);
	CHECK_EQ(id_count(&placement.memory_nodes), 0);
	check_policy(getpid(), "memfd:accel", " default ");
	fixture_close(&f);
	CHECK_FAILS(
		accel_device_open(with("soft:node=%d,numa_mode=strict", last_node_with_memory()),
				  NULL, &device),
		ACCEL_FAILED_PRECONDITION, why);
	CHECK_CONTAINS(accel_error_message(), "strict NUMA placement");
}

TEST_IN_CHILD(numa, memory_policy_calls_denied)
{
	accel_residency pages = { .struct_size = sizeof(pages) };
	int errors = memfd_create("stderr", MFD_CLOEXEC);
	struct fixture f;

	CHECK_EQ(dup2(errors, STDERR_FILENO), STDERR_FILENO);
	deny_syscall(SYS_mbind, EPERM);
	deny_syscall(SYS_set_mempolicy, EPERM);
	deny_syscall(SYS_get_mempolicy, EPERM);
	deny_syscall(SYS_move_pages, EPERM);
	check_unbound("denied");
	fixture_open(&f, NULL);
	CHECK_FAILS(accel_numa_locate_rings(f.queue, &pages), ACCEL_PERMISSION_DENIED,
		    "move_pages");
	fixture_close(&f);
	CHECK_EQ(lseek(errors, 0, SEEK_END), 0);
}

TEST_IN_CHILD(numa, only_mbind_missing)
{
	deny_syscall(SYS_mbind, ENOSYS);
	check_unbound("lacks memory-policy calls");
}

TEST_IN_CHILD(numa, only_set_mempolicy_denied)
{
	deny_syscall(SYS_set_mempolicy, EACCES);
	check_unbound("denied");
}

TEST_IN_CHILD(numa, denied_while_a_device_is_open)
{
	int node = last_node_with_memory();
	struct fixture preferred;
	struct fixture strict;
	accel_queue *queue;

	fixture_open_named(&preferred, with("soft:node=%d", node), NULL);
	fixture_open_named(&strict, with("soft:node=%d,numa_mode=strict", node), NULL);
	deny_syscall(SYS_mbind, EPERM);
	fixture_buffer(&preferred, NULL, 1 << 20);
	CHECK_CONTAINS(device_placement(preferred.device).unbound_reason, "denied");
	CHECK_FAILS(accel_queue_create(strict.device, NULL, &queue), ACCEL_FAILED_PRECONDITION,
		    "denied");
	fixture_close(&preferred);
	fixture_close(&strict);
}

TEST_IN_CHILD(numa, a_kernel_without_it)
{
	accel_numa_node node = { .struct_size = sizeof(node) };
	accel_device *device;
	struct fixture f;

	own_mounts();
	CHECK(!mount("none", "/sys/devices/system", "tmpfs", MS_RDONLY, NULL));
	CHECK_FAILS(accel_numa_list(0, &node), ACCEL_NOT_FOUND, "shows 0 NUMA nodes");
	open_and_use(&f, "soft:node=0");
	CHECK_CONTAINS(device_placement(f.device).unbound_reason, "no NUMA");
	fixture_close(&f);
	CHECK_FAILS(accel_device_open("soft:numa_mode=strict", NULL, &device),
		    ACCEL_FAILED_PRECONDITION, "no NUMA");
}

/* Each of the process's threads whose name starts so has this mask. Returns how many there are. */
static size_t check_threads(pid_t pid, const char *name, const char *cpus)
{
	DIR *tasks = opendir(with("/proc/%d/task", pid));
	size_t count = 0;

	CHECK(tasks);
	for (struct dirent *entry; (entry = readdir(tasks));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (tid && !strncmp(status_field(tid, "Name"), name, strlen(name)) && ++count)
			EVENTUALLY(!strcmp(status_field(tid, "Cpus_allowed_list"), cpus));
	}
	closedir(tasks);
	return count;
}

/* Keeps two of the real CPUs, and shows this process a machine of the test's making. */
static void make_up_machine(int cpus[2], bool split)
{
	int real = last_node_with_memory();
	char both[32];
	cpu_set_t mask;
	int count = 0;

	CHECK(!sched_getaffinity(0, sizeof(mask), &mask));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &mask) && count < 2)
			cpus[count++] = cpu;
		else
			CPU_CLR(cpu, &mask);
	}
	if (count < 2)
		test_skip("it takes two CPUs to see pinning");
	CHECK(!sched_setaffinity(0, sizeof(mask), &mask));
	snprintf(both, sizeof(both), "%d,%d", cpus[0], cpus[1]);
	put_node(real, split ? with("%d", cpus[0]) : both, 512, "10 20");
	put_node(FAKE_NODE, with("%d", cpus[1]), 0, "20 10");
	put_file(NODE_FOLDER "/online", with(split ? "%d,1000" : "%d", real));
	own_mounts();
	CHECK(!mount(test_path(NODE_FOLDER), "/" NODE_FOLDER, NULL, MS_BIND, NULL));
}

TEST_IN_CHILD(numa, a_node_without_memory_gets_the_device_and_the_host_follows_the_memory)
{
	accel_placement placement;
	struct fixture f;
	int cpus[2];

	make_up_machine(cpus, true);
	open_and_use(&f, with("soft:node=%d,numa_mode=strict", FAKE_NODE));
	placement = device_placement(f.device);
	CHECK_EQ(placement.device_node, FAKE_NODE);
	CHECK(accel_id_set_has(&placement.host_cpus, cpus[0]));
	CHECK(accel_id_set_has(&placement.device_cpus, cpus[1]));
	CHECK_EQ(device_info(f.device).threads, 1);
	CHECK_EQ(memory_info(f.device).limit, (384 - 12 - 32) << 20);
	check_policy(getpid(), "memfd:accel", with(" bind:%d ", last_node_with_memory()));
	CHECK(check_threads(device_info(f.device).pid, "", with("%d\n", cpus[1])) >= 3);
	CHECK_EQ(check_threads(getpid(), "accel-service", with("%d\n", cpus[0])), 1);
	CHECK(check_threads(getpid(), "accel-callback", with("%d\n", cpus[0])) >= 1);
	fixture_close(&f);
}

TEST_IN_CHILD(numa, the_caller_keeps_its_affinity_and_policy)
{
	unsigned long nodes[ACCEL_MAX_NUMA_NODES / LONG_BIT] = { 0 };
	int node = last_node_with_memory();
	struct fixture f;
	cpu_set_t mask;
	int cpus[2];

	make_up_machine(cpus, true);
	nodes[node / LONG_BIT] = 1UL << node % LONG_BIT;
	CHECK(!syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, nodes, ACCEL_MAX_NUMA_NODES + 1));
	open_and_use(&f, with("soft:node=%d", FAKE_NODE));
	check_policy(getpid(), " stack", with(" interleave:%d ", node));
	CHECK(!sched_getaffinity(0, sizeof(mask), &mask));
	CHECK_EQ(CPU_COUNT(&mask), 2);
	fixture_close(&f);
}

static void check_nothing_is_pinned(const char *name)
{
	accel_placement placement;
	struct fixture f;
	char ours[64];

	snprintf(ours, sizeof(ours), "%s", status_field(getpid(), "Cpus_allowed_list"));
	open_and_use(&f, name);
	placement = device_placement(f.device);
	CHECK_EQ(id_count(&placement.host_cpus) + id_count(&placement.device_cpus), 0);
	CHECK(check_threads(getpid(), "accel-", ours) >= 2);
	CHECK(check_threads(device_info(f.device).pid, "", ours) >= 3);
	fixture_close(&f);
}

TEST_IN_CHILD(numa, one_node_pins_nothing)
{
	make_up_machine((int[2]){ 0 }, false);
	check_nothing_is_pinned(with("soft:node=%d", last_node_with_memory()));
}

TEST_IN_CHILD(numa, an_unknown_node_pins_nothing)
{
	accel_device *device;

	make_up_machine((int[2]){ 0 }, true);
	check_nothing_is_pinned("soft");
	CHECK_FAILS(accel_device_open("soft:numa_mode=strict", NULL, &device),
		    ACCEL_FAILED_PRECONDITION, "the device's node is unknown");
}

TEST_IN_CHILD(numa, pinning_denied)
{
	accel_device *device;

	make_up_machine((int[2]){ 0 }, true);
	deny_syscall(SYS_sched_setaffinity, EPERM);
	check_nothing_is_pinned(with("soft:node=%d", FAKE_NODE));
	CHECK_FAILS(
		accel_device_open(with("soft:node=%d,numa_mode=strict", FAKE_NODE), NULL, &device),
		ACCEL_FAILED_PRECONDITION, "pinned");
}
