/* SPDX-License-Identifier: MIT */
#include "shell.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

char shell_out[65536];
char shell_err[65536];

static int out_fd;
static int err_fd;

static void become_shell(const char *command, void (*prepare)(void))
{
	char *path;

	if (asprintf(&path, BUILD_DIR "/bin:%s", getenv("PATH") ?: "/usr/bin:/bin") < 0 ||
	    chdir(test_path(".")))
		return;
	setenv("PATH", path, 1);
	setenv("CLI", "--module=" BUILD_DIR "/tests/cli.so", 1);
	/* Whatever started the tests may have left these ignored. */
	signal(SIGHUP, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	umask(022);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(out_fd, STDOUT_FILENO);
	dup2(err_fd, STDERR_FILENO);
	if (prepare)
		prepare();
	execlp("bash", "bash", "-o", "pipefail", "-ec", command, NULL);
}

pid_t shell_start(const char *command, void (*prepare)(void))
{
	pid_t pid;

	out_fd = memfd_create("out", MFD_CLOEXEC);
	err_fd = memfd_create("err", MFD_CLOEXEC);
	pid = fork();
	if (pid == 0) {
		become_shell(command, prepare);
		_exit(127);
	}
	CHECK(pid > 0);
	return pid;
}

static void collect(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);

	close(fd);
	CHECK(length >= 0);
	text[length] = '\0';
}

int shell_wait(pid_t pid)
{
	int status;

	CHECK_EQ(waitpid(pid, &status, 0), pid);
	collect(out_fd, shell_out, sizeof(shell_out));
	collect(err_fd, shell_err, sizeof(shell_err));
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void shell_check(const char *file, int line, const char *command, int status, const char *part)
{
	int got = shell_wait(shell_start(command, NULL));

	/* A sanitizer's report also ends in status 1. */
	if (got != status || (!part && *shell_err) || strstr(shell_err, "Sanitizer"))
		test_fail(file, line, "`%s` gave status %d, want %d: %s", command, got, status,
			  shell_err);
	test_contains(file, line, shell_err, part ?: "");
}

json_t *shell_json(void)
{
	static json_t *value;
	json_error_t error;

	json_decref(value);
	value = json_loads(shell_out, JSON_REJECT_DUPLICATES, &error);
	if (!value)
		FAIL("%s in %s", error.text, shell_out);
	return value;
}

void save_array(const char *name, const char *descr, const char *shape, const void *data,
		size_t size)
{
	FILE *file = fopen(test_path(name), "we");
	char dict[118];

	CHECK(file);
	snprintf(dict, sizeof(dict), "{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
		 descr, shape);
	fprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, 118, 0, dict);
	CHECK_EQ(fwrite(data, 1, size, file), size);
	CHECK_EQ(fclose(file), 0);
}

void save_samples(void)
{
	save_array("a.npy", "<f4", "(3,)", (float[]){ 1, 2, 3 }, 12);
	save_array("b.npy", "<f4", "(3,)", (float[]){ 10, 20, 30 }, 12);
	save_array("sum.npy", "<f4", "(3,)", (float[]){ 11, 22, 33 }, 12);
	save_array("zero.npy", "<f4", "(3,)", (float[3]){ 0 }, 12);
}
