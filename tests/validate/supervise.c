/* SPDX-License-Identifier: MIT */
/* The runner's side of a case. It never opens a device itself, so no device can hold it up. */
#include "validate/case.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t awaited;

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void supervise_start(void)
{
	static const int stops[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	sigemptyset(&awaited);
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		/* What nohup or a shell has ignored stays ignored. */
		if (!sigaction(stops[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&awaited, stops[i]);
	}
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&awaited, SIGCHLD);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
}

/* A reason that the case gave itself is the better one. */
__attribute__((format(printf, 2, 3))) static void blame(struct result *result, const char *format,
							...)
{
	va_list args;

	if (result->outcome == FAILED)
		return;
	result->outcome = FAILED;
	va_start(args, format);
	vsnprintf(result->message, sizeof(result->message), format, args);
	va_end(args);
}

static void become_case(pid_t runner, int output)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != runner || setpgid(0, 0) ||
	    dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
		_exit(EXIT_FAILURE);
	close(output);
	signal(SIGPIPE, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &awaited, NULL);
}

/* Returns 0 once it has ended, -1 if the time runs out first, or else the signal that came. */
static int await(pid_t pid, uint64_t limit_ns, int *status)
{
	uint64_t end = test_now() + limit_ns;

	while (waitpid(pid, status, WNOHANG) != pid) {
		uint64_t now = test_now();
		struct timespec left = { (time_t)((end - now) / ACCEL_SECOND),
					 (long)((end - now) % ACCEL_SECOND) };
		int number;

		if (now >= end)
			return -1;
		number = sigtimedwait(&awaited, NULL, &left);
		if (number > 0 && number != SIGCHLD)
			return number;
	}
	return 0;
}

static int judge(pid_t pid, uint64_t limit_ns, struct result *result)
{
	int status = 0;
	int end = await(pid, limit_ns + REPORT_LIMIT_NS, &status);

	if (end) {
		/* A process that is stuck in a driver does not die, and is left behind. */
		kill(pid, SIGKILL);
		int again = await(pid, REPORT_LIMIT_NS, &status);

		if (end < 0)
			blame(result,
			      "it did not end within its time limit of %g s, and was killed",
			      (double)limit_ns / 1e9);
		else
			blame(result, "the run was interrupted: %s", strsignal(end));
		return end > 0 ? end : again > 0 ? again : 0;
	}
	if (WIFSIGNALED(status))
		blame(result, "it was ended by a signal: %s", strsignal(WTERMSIG(status)));
	else if (!result->returned || WEXITSTATUS(status))
		blame(result, "it exited with status %d%s", WEXITSTATUS(status),
		      result->returned ? "" : " before its end");
	return 0;
}

static void read_output(int fd, struct result *result)
{
	static const char cut[] = "\n(the rest is cut)";
	size_t room = sizeof(result->output) - sizeof(cut);
	ssize_t got = pread(fd, result->output, room, 0);
	size_t size = got < 0 ? 0 : (size_t)got;

	for (size_t i = 0; i < size; i++) {
		if (!result->output[i])
			result->output[i] = '?';
	}
	snprintf(result->output + size, sizeof(cut), "%s", size == room ? cut : "");
}

static int run_child(const struct test *test, uint64_t seed, uint64_t limit_ns, int output,
		     struct result *result)
{
	pid_t runner = getpid();
	pid_t pid;
	int stop;

	fflush(NULL);
	pid = fork();
	if (pid < 0) {
		blame(result, "cannot start a process: %s", strerror(errno));
		return 0;
	}
	if (!pid) {
		become_case(runner, output);
		case_main(test, seed, limit_ns, result);
	}
	stop = judge(pid, limit_ns, result);
	/* The case may have been writing these when it ended, or have scribbled on them. */
	result->message[sizeof(result->message) - 1] = '\0';
	result->report[sizeof(result->report) - 1] = '\0';
	read_output(output, result);
	return stop;
}

int supervise(const struct test *test, uint64_t seed, uint64_t limit_ns, struct result *result)
{
	int output = memfd_create("output", MFD_CLOEXEC);
	uint64_t began = test_now();
	int stop = 0;

	result->outcome = PASSED;
	result->returned = false;
	result->message[0] = result->report[0] = result->output[0] = '\0';
	if (output < 0 || fcntl(output, F_SETFL, O_APPEND)) {
		blame(result, "cannot make a file for its output: %s", strerror(errno));
	} else if (!test_folder_create()) {
		blame(result, "cannot make a temporary folder (set TMPDIR): %s", strerror(errno));
	} else {
		stop = run_child(test, seed, limit_ns, output, result);
		test_folder_remove();
	}
	if (output >= 0)
		close(output);
	result->ns = test_now() - began;
	return stop;
}
