/* SPDX-License-Identifier: MIT */
/* A device as a process. Its main thread runs no kernels and only watches the owner. */
#include "ports/linux/linux.h"

#include <accel/process.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWNER_CHECK_MS 1000

const char *program_path(void)
{
	return program_invocation_name;
}

static void *control_main(void *arg)
{
	static struct port port;

	serve(&port, ACCEL_CONTROL_FD);
	/* Not exit(), whose destructors would run beneath kernels that are still at work. */
	fflush(NULL);
	_exit(0);
}

/* A child that the owner forked may hold the socket open, so the socket alone does not tell. */
static void wait_for_owner_to_go(pid_t owner)
{
	int pidfd = (int)syscall(SYS_pidfd_open, owner, 0);
	struct pollfd fds[] = { { ACCEL_CONTROL_FD, 0 }, { pidfd, POLLIN } };
	/* A debugger or a profiler may stand between. */
	bool is_parent = getppid() == owner;

	while ((is_parent ? getppid() == owner : !kill(owner, 0)) &&
	       poll(fds, 2, pidfd < 0 ? OWNER_CHECK_MS : -1) <= 0)
		continue;
}

/* If the host has closed 1 or 2, an arena would get that fd, and a kernel's printf with it. */
static void fill_standard_fds(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			open("/", O_PATH);
	}
}

static void prepare_process(void)
{
	struct rlimit files;

	/* After an upgrade it is restarted through an fd, whose number would be its name. */
	prctl(PR_SET_NAME, program_invocation_short_name);
	fill_standard_fds();
	fcntl(ACCEL_CONTROL_FD, F_SETFD, FD_CLOEXEC);
	/* The host's standard output may carry data, which a kernel's printf must not get into. */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	setvbuf(stdout, NULL, _IOLBF, 0);
	/* A kernel's output must not stop or kill the device, which is never in the foreground. */
	signal(SIGTTOU, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	/* The host may raise its own limit later, and each of its queues takes fds here too. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* OpenBLAS runs under our parallel-for: its own pool spins for 110 ms after each call. */
	setenv("OPENBLAS_NUM_THREADS", "1", 1);
}

int process_main(const char *kind, const char *owner)
{
	pthread_t control;
	int error;
	int type;

	if (!owner || getsockopt(ACCEL_CONTROL_FD, SOL_SOCKET, SO_TYPE, &type,
				 &(socklen_t){ sizeof(type) })) {
		fprintf(stderr,
			"This is libaccel's %s device. The library starts it; try accelctl.\n",
			kind);
		return 2;
	}
	prepare_process();
	error = thread_start(&control, "accel-control", control_main, NULL);
	if (error) {
		serve_refusals(ACCEL_CONTROL_FD, "start a thread", error);
		return 1;
	}
	wait_for_owner_to_go((pid_t)strtol(owner, NULL, 10));
	_exit(0);
}
