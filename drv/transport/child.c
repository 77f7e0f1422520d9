/* SPDX-License-Identifier: MIT */
#include "transport/child.h"

#include "transport/clock.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/sysfile.h"

#include <accel/process.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The longest that stopping waits for a core to be written, and for a wrapper to end. */
#define DUMP_TIME (60 * NS_PER_SECOND)
#define WRAPPER_TIME (10 * NS_PER_SECOND)
#define LOOK_EVERY_US 2000

/* The host's standard output may carry data. */
#define WRAP "command exec >&2; eval \"exec $ACCEL_WRAPPER\" '\"$@\"'"
#define WRAP_ARGS 4

/*
 * Its own process group, so that Ctrl-C or a group's SIGTERM leaves the owner time to drain. A
 * wrapper stays in the owner's, since a debugger needs the terminal.
 */
static int set_attributes(posix_spawnattr_t *attributes, bool wrapped)
{
	short flags = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
	sigset_t all;
	sigset_t none;

	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_setsigdefault(attributes, &all);
	posix_spawnattr_setsigmask(attributes, &none);
	if (!wrapped)
		flags |= POSIX_SPAWN_SETPGROUP;
	return posix_spawnattr_setflags(attributes, flags);
}

/* It inherits the socket, standard error for its kernels, and its program unless that is -1. */
static int set_actions(posix_spawn_file_actions_t *actions, int socket, int program, bool wrapped)
{
	int error = posix_spawn_file_actions_adddup2(actions, socket, ACCEL_CONTROL_FD);

	if (!error && program >= 0)
		error = posix_spawn_file_actions_adddup2(actions, program, IMAGE_FD);
	if (!error && !wrapped)
		error = posix_spawn_file_actions_addclose(actions, STDIN_FILENO);
	return error
		       ?: posix_spawn_file_actions_addclosefrom_np(actions,
								   IMAGE_FD + (program >= 0));
}

accel_status child_start(struct child *child, const struct image *image, int socket)
{
	bool replaced = !image->wrapped && image_was_replaced(image);
	char held[32];
	char owner[16];
	char *file = replaced ? held : (char *)image->path;
	bool emulated = image->emulator[0];
	char *words[WRAP_ARGS + 5] = { "/bin/sh", "-c", WRAP, "ACCEL_WRAPPER" };
	char **argv = image->wrapped ? words : words + WRAP_ARGS;
	char **word = words + WRAP_ARGS;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error;

	if (emulated)
		*word++ = (char *)image->emulator;
	*word++ = emulated ? file : (char *)image->path;
	*word++ = owner;
	*word = image->argument[0] ? (char *)image->argument : NULL;
	snprintf(owner, sizeof(owner), "%d", getpid());
	snprintf(held, sizeof(held), "/proc/self/fd/%d", IMAGE_FD);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	error = set_actions(&actions, socket, replaced ? image->fd : -1, image->wrapped)
			?: set_attributes(&attributes, image->wrapped);
	if (!error)
		error = posix_spawn(&child->pid, replaced && !emulated ? held : argv[0], &actions,
				    &attributes, argv, image->environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		return fail_errno(error, "cannot start %s", argv[0]);
	child->wrapped = image->wrapped;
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

static bool is_running(const struct child *child)
{
	siginfo_t end = { 0 };

	return !waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) && !end.si_pid;
}

static bool is_dumping(const struct child *child)
{
	char folder[32];
	char *status;
	bool dumping;

	snprintf(folder, sizeof(folder), "/proc/%d", child->pid);
	status = sysfile_read(folder, "status");
	dumping = sysfile_number(sysfile_field(status, "CoreDumping:"), 0);
	free(status);
	return dumping;
}

/* SIGKILL would cut a core short, or a profiler's file. */
static void let_finish(const struct child *child)
{
	uint64_t deadline = now_ns() + (child->wrapped ? WRAPPER_TIME : DUMP_TIME);

	while (is_running(child) && (child->wrapped || is_dumping(child)) && now_ns() < deadline)
		usleep(LOOK_EVERY_US);
}

void child_stop(struct child *child, struct ending *ending)
{
	const char *who = child->wrapped ? "ACCEL_WRAPPER" : "process";
	siginfo_t halt = { 0 };
	siginfo_t end = { 0 };
	char signal[24];

	let_finish(child);
	waitid(P_PID, (id_t)child->pid, &halt, WSTOPPED | WNOHANG | WNOWAIT);
	kill_and_reap(child, &end);
	*ending = (struct ending){ .halted = halt.si_pid };
	describe_signal(ending->halted ? halt.si_status : end.si_status, signal, sizeof(signal));
	if (ending->halted)
		snprintf(ending->how, sizeof(ending->how), "its %s was stopped by %s", who, signal);
	else if (end.si_pid && end.si_code == CLD_EXITED)
		snprintf(ending->how, sizeof(ending->how), "its %s exited with status %d", who,
			 end.si_status);
	else if (end.si_pid)
		snprintf(ending->how, sizeof(ending->how), "its %s was killed by %s", who, signal);
}
