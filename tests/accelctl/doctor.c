/* SPDX-License-Identifier: MIT */
/* Each finding, provoked in a child with a seccomp filter, a limit, or mounts of its own. */
#include "faults/system.h"
#include "harness/machine.h"
#include "shell.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define EXIT_SKIPPED 77

/* A line for each finding: "LEVEL CHECK: FINDING -> REMEDY". */
static char report[16384];

/* before is shell text that ends just ahead of the command. */
static void examine_with(const char *before, void (*prepare)(void), int want)
{
	char command[512];
	char *end = report;
	json_t *finding;
	int status;
	size_t i;

	snprintf(command, sizeof(command), "%s exec accelctl doctor --json", before);
	status = shell_wait(shell_start(command, prepare));
	if (status == EXIT_SKIPPED)
		test_skip(shell_out);
	if (status != want)
		FAIL("status %d, want %d: %s%s", status, want, shell_err, shell_out);
	json_array_foreach(json_object_get(shell_json(), "findings"), i, finding) {
		const char *remedy = json_string_value(json_object_get(finding, "remedy"));
		const char *level;
		const char *check;
		const char *text;

		CHECK(!json_unpack(finding, "{s:s, s:s, s:s}", "level", &level, "check", &check,
				   "finding", &text));
		CHECK_EQ(!remedy, !strcmp(level, "ok"));
		end += sprintf(end, "%s %s: %s -> %s\n", level, check, text, remedy ?: "");
	}
	CHECK_EQ(!strstr(report, "ok round-trip"), want);
}

static void examine(const char *before)
{
	examine_with(before, NULL, 0);
}

/* The report has a line that starts so, and remedy comes later in that line. */
static void check_found(const char *start, const char *remedy)
{
	char line[1024];

	CHECK_CONTAINS(report, start);
	sscanf(strstr(report, start), "%1023[^\n]", line);
	CHECK_CONTAINS(line, remedy);
}

/* Shows the child the test's folder of that name in place of the real one. */
static void make_up(const char *folder)
{
	char name[128];

	snprintf(name, sizeof(name), "%s/.made-up", folder + 1);
	put_file(name, "");
	own_mounts();
	CHECK(!mount(test_path(folder + 1), folder, NULL, MS_BIND, NULL));
}

static void give_up(int capability)
{
	if (prctl(PR_CAPBSET_DROP, capability) && !geteuid())
		test_skip("root cannot drop a capability here");
}

TEST(doctor, the_text_fits_a_terminal_and_has_every_check)
{
	CHECK_RUNS("ulimit -n 100; accelctl doctor >text; ! grep '.\\{81\\}' text >&2;"
		   "for c in io_uring memlock rlimits device-nodes round-trip huge-pages memory"
		   "  cpus numa; do grep -q \"^[a-z]* *$c \" text; done; cat text");
	CHECK_CONTAINS(shell_out, "\nwarning  rlimits       RLIMIT_NOFILE is 100");
	CHECK_CONTAINS(shell_out, "\n           remedy:     Raise it: ulimit -n");
	CHECK_CONTAINS(shell_out, "\nErrors: 0. Warnings: ");
	CHECK_EXITS("accelctl doctor -d $'\\e[2J'", 1, "the device does not work");
	CHECK_CONTAINS(shell_out, "\\x1b[2J");
	CHECK_CONTAINS(shell_out, "\nErrors: 1.");
}

TEST(doctor, agrees_with_the_library_about_io_uring_and_huge_pages)
{
	accel_buffer_info info = { sizeof(info) };
	struct fixture f;

	fixture_open_named(&f, "soft", NULL);
	CHECK_OK(accel_buffer_get_info(fixture_buffer(&f, NULL, 4 << 20), &info));
	examine("");
	CHECK_EQ(!strstr(report, "ok io_uring"), !!*device_info(f.device).io_reason);
	CHECK_EQ(!strstr(report, "ok huge-pages"), info.page_size < 2 << 20);
	fixture_close(&f);
}

static void set_sysctl(const char *disabled, int group)
{
	char text[16];

	snprintf(text, sizeof(text), "%d\n", group);
	put_file("proc/sys/kernel/io_uring_group", text);
	put_file("proc/sys/kernel/io_uring_disabled", disabled);
}

/* The filter that stands in for another cause must then not be seen. */
static void hide_the_filter(void)
{
	deny_syscall(SYS_prctl, 0);
	setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
}

TEST_IN_CHILD(doctor, tells_the_sysctl_from_seccomp)
{
	make_up("/proc/sys/kernel");
	give_up(CAP_SYS_ADMIN);
	deny_syscall(SYS_io_uring_setup, EPERM);

	set_sysctl("2\n", (int)getegid());
	examine("");
	check_found("warning io_uring: the sysctl", "turns it off");
	check_found("ok round-trip", "using syscalls");
	CHECK(!strstr(report, "seccomp"));

	set_sysctl("1\n", -1);
	examine("");
	check_found("warning io_uring: the sysctl", "kernel.io_uring_group");
	CHECK(!strstr(report, "seccomp"));

	for (int setting = 0; setting < 2; setting++) {
		set_sysctl(setting ? "1\n" : "0\n", (int)getegid());
		examine("");
		check_found("warning io_uring: a seccomp filter denies", "--security-opt");
		CHECK(!strstr(report, "io_uring_disabled"));
	}

	set_sysctl("2\n", -1);
	deny_syscall(SYS_io_uring_enter, EPERM);
	examine("");
	check_found("warning io_uring: the sysctl", "io_uring_disabled=0");
	check_found("warning io_uring: a seccomp filter denies", "--security-opt");
}

TEST_IN_CHILD(doctor, tells_a_hidden_io_uring_from_an_absent_one_and_an_old_kernel)
{
	make_up("/proc/sys/kernel");
	deny_syscall(SYS_io_uring_setup, ENOSYS);
	examine("");
	check_found("warning io_uring: a seccomp filter hides it, or the kernel", "Allow");
	set_sysctl("0\n", -1);
	examine("");
	check_found("warning io_uring: a seccomp filter hides it;", "Allow");
	hide_the_filter();
	examine("");
	check_found("warning io_uring: the kernel was built without", "CONFIG_IO_URING");

	deny_syscall(SYS_io_uring_setup, EINVAL);
	CHECK(personality((unsigned)personality(0xffffffff) | UNAME26) >= 0);
	examine("");
	check_found("warning io_uring: Linux 2.6.", "Upgrade to Linux 6.1");
}

TEST_IN_CHILD(doctor, names_the_other_reasons_for_no_io_uring)
{
	deny_syscall(SYS_io_uring_setup, ENOMEM);
	examine("");
	check_found("warning io_uring: setting up a ring failed: Cannot allocate", "ulimit -l");
	deny_syscall(SYS_io_uring_setup, EACCES);
	hide_the_filter();
	examine("");
	check_found("warning io_uring: a security module", "SELinux");
}

TEST_IN_CHILD(doctor, survives_a_filter_that_kills)
{
	kill_on_syscall(SYS_io_uring_setup);
	examine_with("", NULL, 1);
	check_found("error io_uring: a seccomp filter kills", "io=syscalls");
	examine("ACCEL_DEVICE=soft:io=syscalls");
	check_found("warning io_uring: a seccomp filter kills", "SystemCallErrorNumber");
}

TEST_IN_CHILD(doctor, finds_small_limits)
{
	give_up(CAP_IPC_LOCK);
	examine("ulimit -l 64 -n 200 -f 102400;");
	check_found("warning memlock: RLIMIT_MEMLOCK is 64 KiB", "ulimit -l");
	check_found("warning rlimits: RLIMIT_NOFILE is 200", "ulimit -n");
	check_found("warning rlimits: RLIMIT_FSIZE is 102400 KiB", "ulimit -f");
	examine("ACCEL_DEVICE=soft:memory_limit=100M,spin_us=0");
	check_found("warning memory: buffers may take only 100 MiB", "memory_limit");
	check_found("note cpus: the device's name turns polling off", "spin_us");
	examine("ACCEL_DEVICE=soft:memory_limit=1M");
	check_found("note huge-pages: they were not checked: ", "other findings");
}

TEST_IN_CHILD(doctor, finds_the_cgroups_limits_and_a_single_cpu)
{
	cpu_set_t mask;

	CHECK(!sched_getaffinity(0, sizeof(mask), &mask));
	if (CPU_COUNT(&mask) < 2)
		test_skip("it takes two CPUs to see a quota");
	put_file("cpu.max", "200000 100000\n");
	put_file("memory.max", "1073741824\n");
	examine_with("", enter_made_up_cgroup, 0);
	check_found("ok cpus", "can use 2 threads");
	check_found("ok memory", "960 MiB");

	put_file("cpu.max", "150000 100000\n");
	put_file("memory.max", "134217728\n");
	examine_with("", enter_made_up_cgroup, 0);
	check_found("warning cpus: the cgroup's quota", "--cpus");
	check_found("warning memory: buffers may take only 92 MiB", "--memory");

	CPU_ZERO(&mask);
	CPU_SET(sched_getcpu(), &mask);
	CHECK(!sched_setaffinity(0, sizeof(mask), &mask));
	examine("");
	check_found("warning cpus: the cpuset", "--cpuset-cpus");
}

TEST_IN_CHILD(doctor, tells_huge_pages_that_are_off_from_those_that_ran_out)
{
	/* So that none is to be had, whatever this machine has. */
	deny_syscall(SYS_fallocate, ENOSPC);
	CHECK(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	make_up("/sys/kernel/mm");
	put_file("sys/kernel/mm/transparent_hugepage/shmem_enabled", "advise [never] deny\n");
	examine("");
	check_found("note huge-pages: they are off", "shmem_enabled");
	put_file("sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "4\n");
	examine("");
	check_found("note huge-pages: they are enabled, but", "vm.nr_hugepages");
}

TEST_IN_CHILD(doctor, finds_what_keeps_memory_from_its_node)
{
	char cpu[16];

	snprintf(cpu, sizeof(cpu), "%d", sched_getcpu());
	make_up("/" NODE_FOLDER);
	put_node(0, cpu, 512, "10");
	put_file(NODE_FOLDER "/online", "0\n");
	examine("");
	check_found("ok numa", "one node");

	/* No cpuset allows the memory of a node that does not exist. */
	put_node(0, "", 512, "10 20");
	put_node(1000, cpu, 512, "20 10");
	put_file(NODE_FOLDER "/online", "0,1000\n");
	examine("");
	check_found("warning numa: the cpuset allows the CPUs of node 1000", "--cpuset-mems");
	check_found("note numa: memory lands on any of 2 nodes, as the device's", "numa=caller");
	examine("ACCEL_DEVICE=soft:numa=0");
	check_found("ok numa", "bound to 1 of 2");

	deny_syscall(SYS_set_mempolicy, EPERM);
	examine("");
	check_found("warning numa: memory policy calls are denied", "SYS_NICE");
}

/* Opening it for writing then gives EPERM, as a cgroup's device policy does. */
static void make_immutable(const char *path)
{
	int fd = open(path, O_CREAT | O_RDONLY | O_CLOEXEC, 0666);

	if (ioctl(fd, FS_IOC_SETFLAGS, &(int){ FS_IMMUTABLE_FL }))
		test_skip("tmpfs has no immutable files here");
	close(fd);
}

/* The nodes are all /dev/null under other names, but for one with a number that no driver has. */
TEST_IN_CHILD(doctor, tries_each_device_node)
{
	make_up("/sys/class");
	CHECK(!mount("none", "/dev", "tmpfs", 0, NULL));
	umask(0);
	if (mknod("/dev/null", S_IFCHR | 0666, makedev(1, 3)))
		test_skip("making device nodes takes root");
	examine("");
	check_found("ok device-nodes: none", "");

	CHECK(!mkdir("/dev/accel", 0755) && !mkdir("/dev/dri", 0755));
	CHECK(!mknod("/dev/accel/accel0", S_IFCHR | 0666, makedev(1, 3)));
	CHECK(!mknod("/dev/accel/accel1", S_IFCHR | 0666, makedev(0, 0)));
	CHECK(!mknod("/dev/accel/accel2", S_IFREG | 0666, 0));
	make_immutable("/dev/accel/accel3");
	CHECK(!mknod("/dev/dri/renderD128", S_IFCHR | 0660, makedev(1, 3)));
	CHECK(!chown("/dev/dri/renderD128", 1234, 4321));
	put_file("sys/class/accel/accel0/dev", "");
	put_file("sys/class/drm/renderD129/dev", "");
	give_up(CAP_DAC_OVERRIDE);
	examine("");
	check_found("ok device-nodes: /dev/accel/accel0 opens", "");
	check_found("warning device-nodes: /dev/accel/accel1 does not open", "driver");
	check_found("warning device-nodes: /dev/accel/accel2 is not a character device", "udev");
	check_found("warning device-nodes: the cgroup's device policy denies /dev/accel/accel3",
		    "DeviceAllow");
	check_found("warning device-nodes: /dev/dri/renderD128 has mode 660 and group 4321",
		    "--group-add");
	check_found("note device-nodes: the kernel has a device for /dev/dri/renderD129",
		    "--device");
	CHECK(!strstr(report, "for /dev/accel/accel0"));
}

TEST_IN_CHILD(doctor, a_failed_round_trip_is_an_error_with_its_remedy)
{
	examine_with("ACCEL_DEVICE=sotf", NULL, 1);
	check_found("error round-trip: device 'sotf'", "accelctl list");
	examine_with("ACCEL_DEVICE=soft:memory_limit=1K", NULL, 1);
	check_found("error round-trip", "Raise the limit");
	examine_with("ACCEL_DEVICE=soft:inject=flip@1", NULL, 1);
	check_found("error round-trip: 1 of 1024 sums came back wrong", "accelctl validate");
	examine_with("ACCEL_DEVICE=soft:inject=crash@1", NULL, 1);
	check_found("error round-trip", "injected crash");
	deny_syscall(SYS_io_uring_setup, EPERM);
	examine_with("ACCEL_DEVICE=soft:io=io_uring", NULL, 1);
	check_found("error round-trip", "Drop the option");
	deny_syscall(SYS_socketpair, EPERM);
	examine_with("", NULL, 1);
	check_found("error round-trip", "seccomp profile");
}
