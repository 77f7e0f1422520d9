/* SPDX-License-Identifier: MIT */
/* The places where servers run. Each test changes a forked child, for good. */
#include "faults/system.h"
#include "harness/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void check_crash_is_seen(void)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "abort", "", NULL), NULL, 0),
		    ACCEL_DEVICE_LOST, "in kernel 'abort' with SIGABRT");
	fixture_close(&f);
}

TEST(container, io_uring_is_used_where_it_is_allowed)
{
	accel_device_info info = check_device_works();

	if (info.io_reason[0])
		test_skip(info.io_reason);
	CHECK(count_mappings(getpid(), "io_uring") > 0);
}

TEST_IN_CHILD(container, io_uring_denied)
{
	accel_device_info info;
	accel_device *device;

	deny_syscall(SYS_io_uring_setup, EPERM);
	info = check_device_works();
	CHECK(!strcmp(info.io, "syscalls"));
	CHECK_CONTAINS(info.io_reason, "denied");
	check_crash_is_seen();
	CHECK_FAILS(accel_device_open("soft:io=io_uring", NULL, &device), ACCEL_UNAVAILABLE,
		    "denied");
}

TEST_IN_CHILD(container, io_uring_denied_only_after_setup)
{
	deny_syscall(SYS_io_uring_enter, ENOSYS);
	CHECK(!strcmp(check_device_works().io, "syscalls"));
}

TEST_IN_CHILD(container, io_uring_denied_while_a_device_is_open)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	deny_syscall(SYS_io_uring_enter, EPERM);
	for (int i = 0; i < 3; i++) {
		struct gate gate = gate_close(&f, f.queue, "gate");

		CHECK_FAILS(accel_wait(gate.fence, ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
		gate_open(gate);
		CHECK_OK(accel_wait(gate.fence, PATIENCE));
	}
	fixture_close(&f);
}

TEST_IN_CHILD(container, no_pidfds)
{
	deny_syscall(SYS_pidfd_open, ENOSYS);
	check_device_works();
	check_crash_is_seen();
}

TEST_IN_CHILD(container, sigchld_ignored)
{
	signal(SIGCHLD, SIG_IGN);
	check_device_works();
	check_crash_is_seen();
	deny_syscall(SYS_pidfd_open, EPERM);
	check_device_works();
	check_crash_is_seen();
}

TEST_IN_CHILD(container, empty_environment_and_another_directory)
{
	CHECK(!clearenv() && !chdir("/"));
	check_device_works();
}

TEST_IN_CHILD(container, standard_fds_closed)
{
	int saved = dup(STDOUT_FILENO);
	bool untouched = true;
	struct fixture f;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "talk", "", NULL), NULL, 0));
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		untouched &= fcntl(fd, F_GETFD) < 0;
	dup2(saved, STDOUT_FILENO);
	CHECK(untouched);
	fixture_close(&f);
}

TEST_IN_CHILD(container, read_only_root)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	own_mounts();
	CHECK(!mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &read_only, sizeof(read_only)));
	CHECK(mkdir(test_path("folder"), 0700) && errno == EROFS);
	check_device_works();
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* they need /proc */
TEST_IN_CHILD(container, no_proc_sys_or_dev)
{
	own_mounts();
	CHECK(!mount("none", "/proc", "tmpfs", MS_RDONLY, NULL));
	CHECK(!mount("none", "/sys", "tmpfs", MS_RDONLY, NULL));
	CHECK(!mount("none", "/dev", "tmpfs", MS_RDONLY, NULL));
	check_device_works();
}
#endif

TEST_IN_CHILD(container, cpu_quota)
{
	accel_device_info info;

	enter_made_up_cgroup();
	put_file("cpu.max", "150000 100000\n");
	info = check_device_works();
	CHECK_EQ(info.threads, 1);
	CHECK_EQ(info.spin_ns, 0);
}

static accel_status try_buffer(accel_device *device, uint64_t size)
{
	accel_buffer *buffer;

	return accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = size), &buffer)
		       ?: accel_buffer_destroy(buffer);
}

TEST_IN_CHILD(container, memory_limit)
{
	const uint64_t usable = (256 - 8 - 32) << 20;
	struct fixture f;

	enter_made_up_cgroup();
	put_file("memory.max", "536870912\n");
	put_file("memory.current", "268435456\n");
	fixture_open(&f, NULL);
	CHECK_EQ(memory_info(f.device).limit, usable);
	CHECK_OK(try_buffer(f.device, usable));
	CHECK_FAILS(try_buffer(f.device, usable + 1), ACCEL_RESOURCE_EXHAUSTED, "226492416");
	fixture_close(&f);

	put_file("memory.current", "536870912\n");
	fixture_open(&f, NULL);
	CHECK_FAILS(try_buffer(f.device, 1), ACCEL_RESOURCE_EXHAUSTED, "0 are free");
	fixture_close(&f);
	fixture_open_named(&f, "soft:memory_limit=8M", NULL);
	CHECK_OK(try_buffer(f.device, 8 << 20));
	fixture_close(&f);
}

TEST_IN_CHILD(container, one_cpu)
{
	accel_device_info info;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(!sched_setaffinity(0, sizeof(one), &one));
	info = check_device_works();
	CHECK_EQ(info.threads, 1);
	CHECK_EQ(info.spin_ns, 0);
}

TEST_IN_CHILD(container, no_locked_memory)
{
	CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }));
	check_device_works();
}

TEST_IN_CHILD(container, a_file_size_limit_is_an_error_and_no_signal)
{
	accel_buffer *buffer;
	struct fixture f;

	CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 16 << 20, 16 << 20 }));
	fixture_open(&f, NULL);
	CHECK_FAILS(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, .size = 17 << 20),
					&buffer),
		    ACCEL_RESOURCE_EXHAUSTED, "RLIMIT_FSIZE");
	fixture_close(&f);
}

static accel_status use_a_device(void)
{
	struct fixture f = { .buffer_count = 1, .thunk_count = 1 };
	accel_status status = accel_device_open(NULL, NULL, &f.device);

	if (!status)
		status = accel_queue_create(f.device, NULL, &f.queue);
	if (!status)
		status = accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc), f.buffers);
	if (!status)
		status = accel_thunk_create(
			f.device, ACCEL_DESC(accel_thunk_desc, .target = "noop"), f.thunks);
	if (!status)
		status = fixture_run(&f, f.thunks[0], NULL, 0);
	fixture_close(&f);
	return status;
}

TEST_IN_CHILD(container, running_out_of_fds_at_each_step_leaks_nothing)
{
	struct rlimit original;
	accel_status status;
	size_t failures = 0;
	size_t before;

	CHECK_OK(use_a_device());
	before = count_fds(getpid());
	CHECK(!getrlimit(RLIMIT_NOFILE, &original));
	do {
		CHECK(!setrlimit(RLIMIT_NOFILE,
				 &(struct rlimit){ before + 3 + failures, original.rlim_max }));
		status = use_a_device();
		CHECK(!setrlimit(RLIMIT_NOFILE, &original));
		CHECK_EQ(count_fds(getpid()), before);
		CHECK_EQ(count_mappings(getpid(), "memfd:accel"), 0);
		if (status)
			CHECK_FAILS(status, ACCEL_RESOURCE_EXHAUSTED, "Too many open files");
	} while (status && ++failures < 100);
	CHECK(!status && failures >= 4);
}
