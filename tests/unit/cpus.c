/* SPDX-License-Identifier: MIT */
/* CPU quotas, read from made-up /proc and /sys trees. */
#include "transport/cpus.h"
#include "harness/machine.h"

#define V2 "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"
#define CPUSET "31 20 0:27 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"

static int hundredths(void)
{
	return (int)(100 * cpus_quota(test_path(".")));
}

TEST(cpus, the_tightest_ancestor_counts)
{
	CHECK_EQ(hundredths(), 0);
	put_file("proc/self/cgroup", "0::/pod/box\n");
	put_file("proc/self/mountinfo", "garbage\n1 - \n" CPUSET V2);
	put_file("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
	CHECK_EQ(hundredths(), 0);
	put_file("sys/fs/cgroup/pod/box/cpu.max", "400000 100000\n");
	CHECK_EQ(hundredths(), 400);
	put_file("sys/fs/cgroup/pod/cpu.max", "125000 50000\n");
	CHECK_EQ(hundredths(), 250);
	put_file("sys/fs/cgroup/cpu.max", "50000 100000\n");
	put_file("sys/fs/cpu.max", "1000 100000\n");
	CHECK_EQ(hundredths(), 50);
}

TEST(cpus, a_container_sees_its_cgroup_as_the_root)
{
	put_file("proc/self/cgroup", "0::/\n");
	put_file("proc/self/mountinfo", V2);
	put_file("sys/fs/cgroup/cpu.max", "200000 100000\n");
	CHECK_EQ(hundredths(), 200);
}

TEST(cpus, version_1_wins_and_may_be_mounted_from_within)
{
	put_file("proc/self/cgroup",
		 "0::/\n5:cpuset:/x\n4:cpuacct,cpu:/docker/abc\n1:name=systemd:/y\n");
	put_file("proc/self/mountinfo",
		 V2 CPUSET "32 20 0:28 /docker/ab /wrong rw - cgroup cgroup rw,cpu,cpuacct\n"
			   "33 20 0:28 /docker/abc /my\\040cg rw - cgroup cgroup rw,cpu,cpuacct\n");
	put_file("sys/fs/cgroup/cpu.max", "100000 100000\n");
	put_file("my cg/cpu.cfs_period_us", "100000\n");
	put_file("my cg/cpu.cfs_quota_us", "-1\n");
	CHECK_EQ(hundredths(), 0);
	put_file("my cg/cpu.cfs_quota_us", "350000\n");
	CHECK_EQ(hundredths(), 350);
}
