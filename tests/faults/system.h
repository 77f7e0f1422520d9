/* SPDX-License-Identifier: MIT */
/* Ways to make the system awkward for a test, and to see what the library leaves in it. */
#ifndef FAULTS_SYSTEM_H
#define FAULTS_SYSTEM_H

#include "harness/fixture.h"

#include <stdatomic.h>
#include <sys/types.h>

/* A test that changes its process for good. */
#define TEST_IN_CHILD(suite, name)           \
	static void name##_child(void);      \
	TEST(suite, name)                    \
	{                                    \
		test_in_child(name##_child); \
	}                                    \
	static void name##_child(void)

/* Makes a system call fail in every thread of this process and in its future children. */
void deny_syscall(long number, int error);
void kill_on_syscall(long number);

/* Returns an fd on which each system call of this thread waits to be let through, or -1. */
int intercept_syscalls(void);
int intercept_syscall(long number);

/* Counts this thread's system calls from now on, or skips the test. Once for a process. */
atomic_size_t *count_syscalls(void);

/* Gives this process a mount table of its own, or skips the test. */
void own_mounts(void);

/* Limits are mocks: this process is shown a cgroup of the test's making, in the test's folder. */
void enter_made_up_cgroup(void);

size_t count_entries(const char *folder);
size_t count_fds(pid_t pid);

/* Lines of the process's memory map that contain part. */
size_t count_mappings(pid_t pid, const char *part);

/* A line of /proc/PID/status, without its name. */
const char *status_field(pid_t pid, const char *name);

/* No such process, not even a zombie. */
bool is_gone(pid_t pid);

/* Opens the default device, checks a user's kernel and a built-in one, and returns its info. */
accel_device_info check_device_works(void);

#endif
