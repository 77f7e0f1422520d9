/* SPDX-License-Identifier: MIT */
#include "transport/child.h"

#include "transport/error.h"
#include "transport/fd.h"

#include <accel/process.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Its own process group, so that Ctrl-C or a group's SIGTERM leaves the owner time to drain. */
static int set_attributes(posix_spawnattr_t *attributes)
{
	sigset_t all;
	sigset_t none;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_setsigdefault(attributes, &all);
	posix_spawnattr_setsigmask(attributes, &none);
	return posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
							    POSIX_SPAWN_SETSIGMASK);
}

/* It inherits the socket, standard error for its kernels, and its program unless that is -1. */
static int set_actions(posix_spawn_file_actions_t *actions, int socket, int program)
{
	int error = posix_spawn_file_actions_adddup2(actions, socket, ACCEL_CONTROL_FD);

	if (!error && program >= 0)
		error = posix_spawn_file_actions_adddup2(actions, program, IMAGE_FD);
	if (!error)
		error = posix_spawn_file_actions_addclose(actions, STDIN_FILENO);
	return error
		       ?: posix_spawn_file_actions_addclosefrom_np(actions,
								   IMAGE_FD + (program >= 0));
}

accel_status child_start(struct child *child, const struct image *image, int socket)
{
	bool replaced = image_was_replaced(image);
	char held[32];
	char owner[16];
	char *argv[] = { (char *)image->path, owner, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error;

	snprintf(owner, sizeof(owner), "%d", getpid());
	snprintf(held, sizeof(held), "/proc/self/fd/%d", IMAGE_FD);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	error = set_actions(&actions, socket, replaced ? image->fd : -1)
			?: set_attributes(&attributes);
	if (!error)
		error = posix_spawn(&child->pid, replaced ? held : image->path, &actions,
				    &attributes, argv, image->environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		return fail_errno(error, "cannot start %s", image->path);
	child->pidfd = fd_above_stdio((int)syscall(SYS_pidfd_open, child->pid, 0));
	return ACCEL_OK;
}

/*
 * A host that ignores SIGCHLD or reaps all its children can free the pid for reuse at any time,
 * so the pidfd is used where there is one. Without, the pid is checked to be still our child's.
 */
static void kill_and_reap(const struct child *child, siginfo_t *end)
{
	id_t pid = (id_t)child->pid;

	if (child->pidfd >= 0 &&
	    (!syscall(SYS_pidfd_send_signal, child->pidfd, SIGKILL, NULL, 0) || errno == ESRCH)) {
		if (!TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)child->pidfd, end, WEXITED)) ||
		    errno == ECHILD)
			return;
	}
	if (waitid(P_PID, pid, end, WEXITED | WNOHANG) || end->si_pid)
		return;
	kill(child->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitid(P_PID, pid, end, WEXITED));
}

void child_stop(struct child *child, struct ending *ending)
{
	siginfo_t halt = { 0 };
	siginfo_t end = { 0 };
	char signal[32];

	waitid(P_PID, (id_t)child->pid, &halt, WSTOPPED | WNOHANG | WNOWAIT);
	kill_and_reap(child, &end);
	*ending = (struct ending){ .halted = halt.si_pid };
	describe_signal(ending->halted ? halt.si_status : end.si_status, signal, sizeof(signal));
	if (ending->halted)
		snprintf(ending->how, sizeof(ending->how), "its process was stopped by %s", signal);
	else if (end.si_pid && end.si_code == CLD_EXITED)
		snprintf(ending->how, sizeof(ending->how), "its process exited with status %d",
			 end.si_status);
	else if (end.si_pid)
		snprintf(ending->how, sizeof(ending->how), "its process was killed by %s", signal);
}
