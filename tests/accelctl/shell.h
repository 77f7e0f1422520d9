/* SPDX-License-Identifier: MIT */
/*
 * Runs accelctl as a user does, from a shell in the test's folder. There, $CLI is "--module" and
 * the module of tests/modules/cli.c.
 */
#ifndef ACCELCTL_SHELL_H
#define ACCELCTL_SHELL_H

#include "harness/test.h"

#include <jansson.h>
#include <sys/types.h>

/* What the latest command printed. */
extern char shell_out[65536];
extern char shell_err[65536];

/* prepare, unless it is NULL, runs in the child first. */
pid_t shell_start(const char *command, void (*prepare)(void));

/* The exit status, or minus the signal that ended it. */
int shell_wait(pid_t pid);

/* The command exits with this status, and its standard error contains part. */
#define CHECK_EXITS(command, status, part) shell_check(__FILE__, __LINE__, command, status, part)

/* The command succeeds with nothing on standard error. */
#define CHECK_RUNS(command) shell_check(__FILE__, __LINE__, command, 0, NULL)

void shell_check(const char *file, int line, const char *command, int status, const char *part);

/* The names in the test's folder, hidden ones too, sorted, are these. */
#define CHECK_FOLDER(names) \
	CHECK_RUNS("test \"$(echo $(LC_ALL=C ls -A))\" = '" names "' || ls -A >&2")

/* Parses shell_out. The value lasts until the next call. */
json_t *shell_json(void);

/* Writes a .npy file. shape is a Python tuple. */
void save_array(const char *name, const char *descr, const char *shape, const void *data,
		size_t size);

/* Writes a.npy, b.npy, their sum.npy and zero.npy, all f32[3]. */
void save_samples(void);

#endif
