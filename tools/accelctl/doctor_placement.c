/* SPDX-License-Identifier: MIT */
/* The checks of which CPUs and NUMA nodes this process may use. */
#include "doctor.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned count_ids(const accel_id_set *set)
{
	unsigned count = 0;

	for (size_t i = 0; i < ACCEL_MAX_CPUS / 64; i++)
		count += (unsigned)__builtin_popcountll(set->words[i]);
	return count;
}

void check_cpus(struct doctor *doctor)
{
	accel_device_info info = { .struct_size = sizeof(info) };
	accel_id_set mask = { 0 };

	if (accel_device_get_info(doctor->device, &info) ||
	    sched_getaffinity(0, sizeof(mask), (cpu_set_t *)&mask))
		return;
	if (info.spin_ns)
		doctor_ok(doctor, "%u are allowed, and a kernel can use %u threads",
			  count_ids(&mask), info.threads);
	else if (strstr(doctor->name, "spin_us="))
		doctor_find(doctor, LEVEL_NOTE, "Drop spin_us=0, unless CPU time matters more.",
			    "the device's name turns polling off, so every call sleeps and wakes");
	else if (count_ids(&mask) == 1)
		doctor_find(doctor, LEVEL_WARNING,
			    "Allow two or more: taskset, Docker's --cpuset-cpus, or systemd's "
			    "AllowedCPUs.",
			    "the cpuset or the affinity mask allows one, so every call sleeps and "
			    "wakes");
	else
		doctor_find(doctor, LEVEL_WARNING,
			    "Raise it to two or more: Docker's --cpus, or systemd's CPUQuota.",
			    "the cgroup's quota is below two, so every call sleeps and wakes");
}

/* Neither call changes anything: the range is empty, and there is no such mode. */
static bool may_bind(void)
{
	return !syscall(SYS_mbind, NULL, 0, MPOL_DEFAULT, NULL, 0, 0) &&
	       syscall(SYS_set_mempolicy, -1, NULL, 0) && errno == EINVAL;
}

/* Returns how many nodes there are. */
static size_t check_nodes(struct doctor *doctor)
{
	accel_numa_node node = { .struct_size = sizeof(node) };
	size_t count;

	for (count = 0; !accel_numa_list(count, &node); count++) {
		if (node.memory_size && !node.memory_allowed && count_ids(&node.allowed_cpus))
			doctor_find(doctor, LEVEL_WARNING,
				    "Make the two agree: Docker's --cpuset-mems and --cpuset-cpus, "
				    "or systemd's AllowedMemoryNodes and AllowedCPUs.",
				    "the cpuset allows the CPUs of node %u, but not its memory",
				    node.id);
	}
	return count;
}

void check_numa(struct doctor *doctor)
{
	accel_placement placement = { .struct_size = sizeof(placement) };
	size_t nodes = check_nodes(doctor);

	if (accel_device_get_placement(doctor->device, &placement))
		return;
	if (nodes < 2)
		doctor_ok(doctor, "there is one node, so placement does not matter");
	else if (!may_bind())
		doctor_find(doctor, LEVEL_WARNING,
			    "Allow mbind, set_mempolicy and get_mempolicy. In Docker, --cap-add "
			    "SYS_NICE does that.",
			    "memory policy calls are denied, so memory lands on any of %zu nodes",
			    nodes);
	else if (*placement.unbound_reason)
		doctor_find(doctor, LEVEL_NOTE,
			    "Put node=N, numa=caller or numa=interleave in the device's name. "
			    "accelctl topo shows the nodes.",
			    "memory lands on any of %zu nodes, as %s", nodes,
			    placement.unbound_reason);
	else
		doctor_ok(doctor, "memory is bound to %u of %zu nodes",
			  count_ids(&placement.memory_nodes), nodes);
}
