/* SPDX-License-Identifier: MIT */
#include "transport/cpus.h"

#include "transport/cgroup.h"
#include "transport/idset.h"
#include "transport/sysfile.h"

#include <stdlib.h>

/* The first two numbers of a file. "max" reads as 0. */
static void read_numbers(const char *folder, const char *name, long *first, long *second)
{
	char *text = sysfile_read(folder, name);
	char *end;

	*first = strtol(text ?: "", &end, 10);
	*second = strtol(end, NULL, 10);
	free(text);
}

static double quota_of(const char *folder, bool v1)
{
	long quota;
	long period;
	long unused;

	read_numbers(folder, v1 ? "cpu.cfs_quota_us" : "cpu.max", &quota, &period);
	if (v1 && quota > 0)
		read_numbers(folder, "cpu.cfs_period_us", &period, &unused);
	return quota > 0 && period > 0 ? (double)quota / (double)period : 0;
}

double cpus_quota(const char *root)
{
	struct cgroup cgroup;
	double tightest = 0;

	if (!cgroup_find(root, "cpu", &cgroup))
		return 0;
	do {
		double quota = quota_of(cgroup.folder, cgroup.v1);

		if (quota && (!tightest || quota < tightest))
			tightest = quota;
	} while (cgroup_ascend(&cgroup));
	return tightest;
}

uint32_t cpus_usable(void)
{
	struct idset mask = idset_of_affinity();
	uint32_t cpus = idset_count(&mask);
	double quota = cpus_quota("");

	/* Rounded down: a thread too many uses the quota up early, and then all are throttled. */
	if (quota && quota < cpus)
		cpus = (uint32_t)quota;
	return cpus ?: 1;
}
