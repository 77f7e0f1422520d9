/* SPDX-License-Identifier: MIT */
/*
 * Each system call of a session fails in turn. The session's thread has a seccomp filter, which the
 * library's threads and the device inherit, and the test's thread answers for the kernel.
 */
#include "scarcity/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_SYSCALL 1024
#define NO_LISTENER (-2)

/* These have no way to fail when their arguments are right. */
static const int infallible[] = {
	SYS_exit,
	SYS_getsockopt,
	SYS_exit_group,
	SYS_close,
	SYS_munmap,
	SYS_brk,
	SYS_futex,
	SYS_getpid,
	SYS_getppid,
	SYS_gettid,
	SYS_sched_yield,
	SYS_rt_sigaction,
	SYS_rt_sigprocmask,
	SYS_rt_sigreturn,
	SYS_rseq,
	SYS_set_robust_list,
	SYS_set_tid_address,
	SYS_clock_nanosleep,
	SYS_prlimit64,
#ifdef SYS_arch_prctl
	SYS_arch_prctl,
#endif
#ifdef __SANITIZE_ADDRESS__ /* whose runtime dies of these */
	SYS_mmap,
	SYS_mprotect,
	SYS_madvise,
	SYS_sigaltstack,
	SYS_sched_getaffinity,
#endif
};

/* Threads race, so a call is known by its number and by how many of that number came before. */
struct supervisor {
	struct session session;
	bool of_device; /* else the host's calls are meant */
	int number;	/* of the call that fails; -1 for none */
	unsigned nth;
	unsigned counts[MAX_SYSCALL];
	atomic_int listener;
};

static bool is_eventfd(pid_t thread, int fd)
{
	char target[32] = "";
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread, fd);
	return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "[eventfd]");
}

static bool can_fail(const struct seccomp_notif *call)
{
	int number = call->data.nr;

	for (size_t i = 0; i < ARRAY_SIZE(infallible); i++) {
		if (number == infallible[i])
			return false;
	}
	if (number == SYS_fcntl)
		return call->data.args[1] != F_GETFD && call->data.args[1] != F_SETFD;
	if (number == SYS_read || number == SYS_write)
		return !is_eventfd((pid_t)call->pid, (int)call->data.args[0]);
	return number >= 0 && number < MAX_SYSCALL;
}

/* It must not allocate: the caller may hold malloc()'s lock. */
static void answer(struct supervisor *s)
{
	struct seccomp_notif call = { 0 };
	struct seccomp_notif_resp reply = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	if (ioctl(s->listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
		return;
	if (s->session.cue->armed && can_fail(&call) &&
	    s->of_device == !!tgkill(getpid(), (pid_t)call.pid, 0) &&
	    ++s->counts[call.data.nr] == s->nth && call.data.nr == s->number)
		reply = (struct seccomp_notif_resp){ .error = -ENOMEM };
	reply.id = call.id;
	ioctl(s->listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

static void *run_filtered(void *arg)
{
	struct supervisor *s = arg;

	s->listener = s->number < 0 ? intercept_syscalls() : intercept_syscall(s->number);
	return s->listener < 0 ? NULL : session_run(&s->session);
}

static void supervise(struct supervisor *s)
{
	struct pollfd listener = { .events = POLLIN };
	pthread_t thread;
	char what[64];

	snprintf(what, sizeof(what), "call %u of system call %d", s->nth, s->number);
	s->listener = NO_LISTENER;
	CHECK(!pthread_create(&thread, NULL, run_filtered, s));
	while ((listener.fd = s->listener) == NO_LISTENER)
		sched_yield();
	if (listener.fd < 0)
		test_skip("seccomp notification is not available");
	/* It hangs up when the last thread and process that had the filter has gone. */
	while (!(listener.revents & POLLHUP)) {
		if (!poll(&listener, 1, PATIENCE / ACCEL_MILLISECOND))
			FAIL("when %s fails, something never ends", what);
		if (listener.revents & POLLIN)
			answer(s);
	}
	CHECK(!pthread_join(thread, NULL));
	close(listener.fd);
	trial_judge(&s->session, what);
}

/* For numbers, NULL means all. Returns how many of the failures the caller saw. */
static int fail_each(struct session plan, bool of_device, const int *numbers)
{
	static struct cue cue;
	struct supervisor census = { plan, of_device, -1 };
	int errors = 0;

	plan.cue = census.session.cue = &cue;
	/* The device's loader has things to say. */
	if (of_device)
		dup2(memfd_create("stderr", MFD_CLOEXEC), STDERR_FILENO);
	trials_begin(&plan);
	supervise(&census);
	for (int i = 0; numbers ? numbers[i] : i < MAX_SYSCALL; i++) {
		int number = numbers ? numbers[i] : i;
		/*
		 * glibc's loader crashes if its first mapping fails, before any code of ours runs.
		 */
		unsigned first = of_device && number == SYS_mmap ? 2 : 1;

		CHECK(!numbers || census.counts[number]);
		for (unsigned nth = first; nth <= census.counts[number]; nth++) {
			struct supervisor trial = { plan, of_device, number, nth };

			if (trial_is_mine((unsigned)number + nth))
				supervise(&trial);
			errors += trial.session.errors;
		}
	}
	return errors;
}

TEST_IN_HALVES(syscalls, of_the_host)
{
	CHECK(fail_each((struct session){ FULL_DEVICE }, false, NULL) >= 25);
}

TEST_IN_HALVES(syscalls, that_stand_in_for_io_uring_are_repeated)
{
	static const int numbers[] = { SYS_ppoll, SYS_sendmsg, SYS_recvmsg, 0 };

	CHECK_EQ(fail_each((struct session){ "soft:io=syscalls" }, false, numbers), 0);
}

TEST_IN_HALVES(syscalls, of_the_host_in_a_restart)
{
	fail_each((struct session){ FULL_DEVICE, .focus = RESTART }, false, NULL);
}

/* Most of a sanitized device's calls are its runtime's, which ends it if one fails. */
#ifndef __SANITIZE_ADDRESS__
TEST_IN_HALVES(syscalls, of_the_device)
{
	CHECK(fail_each((struct session){ FULL_DEVICE }, true, NULL) >= 25);
}

TEST_IN_HALVES(syscalls, of_the_device_in_a_restart)
{
	CHECK(fail_each((struct session){ FULL_DEVICE, .focus = RESTART }, true, NULL) >= 15);
}
#endif
