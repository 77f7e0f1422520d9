/* SPDX-License-Identifier: MIT */
/* Runs addr2line. It is a process of its own, so that no file can crash or hang the host. */
#include "debug/backtrace.h"

#include "transport/clock.h"
#include "transport/fd.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#define MAX_OUTPUT ((size_t)1 << 20)
#define FILE_FD 3
#define FIXED_ARGS 4

static int set_actions(posix_spawn_file_actions_t *actions, int file, int output)
{
	/* Output first, as it may be FILE_FD. */
	return posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO)
		       ?: posix_spawn_file_actions_adddup2(actions, file, FILE_FD)
		       ?: posix_spawn_file_actions_addopen(actions, STDERR_FILENO, "/dev/null",
							   O_WRONLY, 0)
		       ?: posix_spawn_file_actions_addclosefrom_np(actions, FILE_FD + 1);
}

/* Returns its pid, or 0. */
static pid_t start(int file, int output, const uint64_t *addresses, size_t count)
{
	char *argv[FIXED_ARGS + MAX_ADDRESSES + 1] = { "addr2line", "-aCfi", "-e",
						       "/proc/self/fd/3" };
	char words[MAX_ADDRESSES][20];
	posix_spawn_file_actions_t actions;
	pid_t pid;

	for (size_t i = 0; i < count; i++) {
		snprintf(words[i], sizeof(words[i]), "0x%" PRIx64, addresses[i]);
		argv[FIXED_ARGS + i] = words[i];
	}
	posix_spawn_file_actions_init(&actions);
	if (set_actions(&actions, file, output) ||
	    posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

static void read_all(int input, char *text, uint64_t deadline)
{
	struct pollfd ready = { input, POLLIN };
	struct timespec left;
	size_t used = 0;

	while (TEMP_FAILURE_RETRY(ppoll(&ready, 1, time_left(deadline, &left), NULL)) > 0) {
		ssize_t got = read(input, text + used, MAX_OUTPUT - 1 - used);

		if (got <= 0)
			break;
		used += (size_t)got;
	}
	text[used] = '\0';
}

/* A host that reaps all its children may have freed the pid, so it is checked to be still ours. */
static void finish(pid_t pid)
{
	if (waitpid(pid, NULL, WNOHANG))
		return;
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

char *addr2line(int file, const uint64_t *addresses, size_t count, uint64_t deadline)
{
	char *text;
	int ends[2];
	pid_t pid;

	/* Whoever starts a set-uid program chooses its PATH. */
	if (getauxval(AT_SECURE) || now_ns() >= deadline || pipe2(ends, O_CLOEXEC))
		return NULL;
	ends[0] = fd_above_stdio(ends[0]);
	ends[1] = fd_above_stdio(ends[1]);
	pid = ends[0] < 0 || ends[1] < 0 ? 0 : start(file, ends[1], addresses, count);
	fd_close(&ends[1]);
	text = pid ? malloc(MAX_OUTPUT) : NULL;
	if (text)
		read_all(ends[0], text, deadline);
	if (pid)
		finish(pid);
	fd_close(&ends[0]);
	return text;
}
