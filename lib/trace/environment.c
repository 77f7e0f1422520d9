/* SPDX-License-Identifier: MIT */
/*
 * ACCEL_TRACE=FILE: a profiler from the first open to the exit.
 *
 * Children inherit the variable, and changing it would race with the host's threads. So the process
 * that traces to a name claims it, and any other puts its pid before the ending.
 */
#include "trace/file.h"
#include "trace/sink.h"
#include "transport/error.h"
#include "transport/fd.h"

#include <accel/trace_file.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool hooked;
static bool forked; /* from a process that has taken the plain name */

static struct {
	accel_profiler *profiler;
	char *path;
	pid_t pid;
	int claim;
} trace = { .claim = -1 };

/* Nobody is left to tell of a failure. The path was checked at the start for that reason. */
static void write_at_exit(void)
{
	if (trace.profiler && trace.pid == getpid() && !accel_profiler_stop(trace.profiler))
		accel_trace_write(trace.profiler, trace.path);
}

static void in_forked_child(void)
{
	pthread_mutex_init(&lock, NULL);
	forked |= trace.profiler != NULL;
	fd_close(&trace.claim);
}

/* Absolute, so that a chdir() does not move it. Returns with a NUL at the end. */
static accel_status expand(const char *pattern, struct sink *path, bool *has_pid)
{
	if (*pattern != '/') {
		char *folder = getcwd(NULL, 0);

		if (!folder)
			return fail_errno(errno, "cannot find the current folder");
		sink_put_text(path, folder);
		sink_put_text(path, folder[1] ? "/" : "");
		free(folder);
	}
	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || *++at == '%') {
			sink_put(path, at, 1);
		} else if (*at == 'p') {
			sink_put_number(path, (uint64_t)getpid(), 1);
			*has_pid = true;
		} else {
			return fail(ACCEL_INVALID_ARGUMENT,
				    "a %% starts %%p, for the pid, or %%%%, for itself");
		}
	}
	sink_put(path, "", 1);
	return path->error ? fail_no_memory() : ACCEL_OK;
}

/*
 * A claim is a lock on a byte of the folder, chosen by the name. It leaves no file, and ends with
 * the process. A folder can only be locked for reading, so we look for others' locks once ours is
 * in place. Where there are no such locks, the name is taken to be free.
 */
static bool claim(char *path)
{
	char *name = strrchr(path, '/') + 1;
	struct flock range = { .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_len = 1 };
	uint64_t hash = 0;
	char first = *name;

	for (const char *at = name; *at; at++)
		hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
	range.l_start = (off_t)(hash % INT32_MAX);
	*name = '\0';
	trace.claim = fd_above_stdio(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	*name = first;
	if (fcntl(trace.claim, F_OFD_SETLK, &range))
		return true;
	range.l_type = F_WRLCK;
	if (fcntl(trace.claim, F_OFD_GETLK, &range) || range.l_type == F_UNLCK)
		return true;
	fd_close(&trace.claim);
	return false;
}

static accel_status insert_pid(struct sink *path)
{
	char *old = path->bytes.at;
	const char *ending = trace_ending(old);

	*path = (struct sink){ .fd = -1 };
	sink_put(path, old, (size_t)(ending - old));
	sink_put_text(path, ".");
	sink_put_number(path, (uint64_t)getpid(), 1);
	sink_put(path, ending, strlen(ending) + 1);
	free(old);
	return path->error ? fail_no_memory() : accel_trace_check_path(path->bytes.at);
}

static accel_status hook(void)
{
	if (!hooked && (pthread_atfork(NULL, NULL, in_forked_child) || atexit(write_at_exit)))
		return fail_no_memory();
	hooked = true;
	return ACCEL_OK;
}

static accel_status start(const char *pattern)
{
	struct sink path = { .fd = -1 };
	accel_profiler *profiler;
	bool has_pid = false;
	accel_status status = expand(pattern, &path, &has_pid)
				      ?: accel_trace_check_path(path.bytes.at) ?: hook();

	if (!status && !has_pid && (forked || !claim(path.bytes.at)))
		status = insert_pid(&path);
	status = status ?: accel_profiler_start(NULL, &profiler);
	if (status) {
		free(path.bytes.at);
		fd_close(&trace.claim);
		return fail(status, "ACCEL_TRACE: %s", error_message());
	}
	free(trace.path); /* the parent's, in a forked child */
	trace.path = path.bytes.at;
	trace.profiler = profiler;
	trace.pid = getpid();
	return ACCEL_OK;
}

accel_status trace_from_environment(void)
{
	const char *pattern = secure_getenv("ACCEL_TRACE");
	accel_status status = ACCEL_OK;

	if (!pattern || !*pattern)
		return ACCEL_OK;
	pthread_mutex_lock(&lock);
	if (trace.pid != getpid())
		status = start(pattern);
	pthread_mutex_unlock(&lock);
	return status;
}
