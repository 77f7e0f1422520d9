/* SPDX-License-Identifier: MIT */
/* Trace files that cannot be written, and ACCEL_TRACE in programs that fork, move and exit. */
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *contents(const char *name)
{
	static char text[65536];
	int fd = open(test_path(name), O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	if (size < 0)
		FAIL("cannot read %s", name);
	close(fd);
	text[size] = '\0';
	return text;
}

static size_t file_count(void)
{
	return count_entries(test_path(""));
}

static accel_profiler *recorded(const char *name, int count)
{
	accel_profiler *profiler;

	CHECK_OK(accel_profiler_start(NULL, &profiler));
	while (count--)
		accel_range_end(accel_range_begin(), name);
	CHECK_OK(accel_profiler_stop(profiler));
	return profiler;
}

static accel_status write_ranges(const char *file, const char *name, int count)
{
	accel_profiler *profiler = recorded(name, count);
	accel_status status = accel_trace_write(profiler, test_path(file));

	accel_profiler_destroy(profiler);
	return status;
}

static void check_refused(const char *name, accel_status status, const char *why)
{
	CHECK_FAILS(accel_trace_check_path(test_path(name)), status, why);
	CHECK_FAILS(write_ranges(name, "r", 1), status, why);
	CHECK_CONTAINS(accel_error_message(), name);
}

TEST(trace_file, a_bad_path_is_refused_by_the_check_and_the_write_alike)
{
	size_t fds = count_fds(getpid());

	CHECK(!mkdir(test_path("folder.json"), 0777) && !mkfifo(test_path("pipe.json"), 0666));
	CHECK(!symlink("loop.json", test_path("loop.json")));
	check_refused("t.pb", ACCEL_INVALID_ARGUMENT, ".json (for Perfetto) or .xplane.pb");
	check_refused("t.json.gz", ACCEL_INVALID_ARGUMENT, "must end in");
	check_refused("absent/t.json", ACCEL_NOT_FOUND, "its folder");
	check_refused("folder.json", ACCEL_INVALID_ARGUMENT, "not a regular file");
	check_refused("pipe.json", ACCEL_INVALID_ARGUMENT, "not a regular file");
	check_refused("loop.json", ACCEL_INVALID_ARGUMENT, "loop");
	CHECK_FAILS(accel_trace_check_path(NULL), ACCEL_INVALID_ARGUMENT, "path is NULL");
	CHECK_FAILS(accel_trace_write(NULL, "t.json"), ACCEL_INVALID_ARGUMENT, "profiler is NULL");
	CHECK_OK(accel_trace_check_path(test_path("t.json")));
	CHECK_EQ(file_count(), 3);
	CHECK_EQ(count_fds(getpid()), fds);
}

static void ignore(void *context, const accel_trace_event *event)
{
}

TEST(trace_file, the_profiler_must_have_stopped_and_kept_its_events)
{
	accel_profiler *profiler;

	CHECK_OK(accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .fn = ignore), &profiler));
	accel_range_end(accel_range_begin(), "r");
	CHECK_FAILS(accel_trace_write(profiler, test_path("t.json")), ACCEL_FAILED_PRECONDITION,
		    "not been stopped");
	CHECK_OK(accel_profiler_stop(profiler));
	CHECK_FAILS(accel_trace_write(profiler, test_path("t.json")), ACCEL_FAILED_PRECONDITION,
		    "kept none");
	accel_profiler_destroy(profiler);
	CHECK_EQ(file_count(), 0);
}

TEST(trace_file, a_link_is_followed_and_the_mode_kept)
{
	struct stat file;

	CHECK(!mkdir(test_path("d"), 0777) && !symlink("d/real", test_path("t.json")));
	CHECK_OK(write_ranges("t.json", "first", 1));
	CHECK(!chmod(test_path("d/real"), 0640));
	CHECK_OK(write_ranges("t.json", "second", 1));
	CHECK_CONTAINS(contents("d/real"), "second");
	CHECK(!stat(test_path("d/real"), &file));
	CHECK_EQ(file.st_mode & 0777, 0640);
}

static void check_failed_writes_leave_the_old_file(void)
{
	static const char *const names[] = { "t.json", "t.xplane.pb" };
	struct rlimit limit;

	CHECK(!getrlimit(RLIMIT_FSIZE, &limit));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		accel_status status;
		struct stat before;
		struct stat after;

		CHECK_OK(write_ranges(names[i], "old", 1));
		CHECK(!stat(test_path(names[i]), &before));
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, limit.rlim_max });
		status = write_ranges(names[i], "new", 1000);
		setrlimit(RLIMIT_FSIZE, &limit);
		CHECK_FAILS(status, ACCEL_RESOURCE_EXHAUSTED, "too large");
		CHECK(!stat(test_path(names[i]), &after));
		CHECK(before.st_ino == after.st_ino && before.st_size == after.st_size);
	}
	CHECK_EQ(file_count(), 2);
}

TEST_IN_CHILD(trace_file, a_failed_write_raises_no_signal_and_leaves_the_old_file)
{
	check_failed_writes_leave_the_old_file();
}

TEST_IN_CHILD(trace_file, the_same_where_the_draft_needs_a_name)
{
#ifdef SYS_access
	deny_syscall(SYS_access, ENOENT);
#else
	deny_syscall(SYS_faccessat, ENOENT);
#endif
	check_failed_writes_leave_the_old_file();
}

/* Opens a device, which stays open, and leaves a range and a kernel in any trace. */
static void work(const char *range)
{
	static struct fixture fixtures[4];
	static struct fixture *f = fixtures;
	uint64_t began;

	fixture_open(f, NULL);
	began = accel_range_begin();
	CHECK_OK(fixture_run(f, fixture_thunk(f, "noop", "->", NULL), NULL, 0));
	accel_range_end(began, range);
	f++;
}

static struct {
	const char *trace;
	void (*fn)(void);
	pid_t *pid;
} program;

static void program_main(void)
{
	*program.pid = getpid();
	CHECK(!chdir(test_path("")) && !setenv("ACCEL_TRACE", program.trace, 1));
	program.fn();
	exit(0);
}

/* As a program that starts in the test's folder and ends with exit(). Returns its pid. */
static pid_t run_program(const char *trace, void (*fn)(void))
{
	pid_t pid;

	program.trace = trace;
	program.fn = fn;
	program.pid =
		mmap(NULL, sizeof(pid), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	test_in_child(program_main);
	pid = *program.pid;
	munmap(program.pid, sizeof(pid));
	return pid;
}

static const char *with_pid(const char *format, pid_t pid)
{
	static char name[64];

	snprintf(name, sizeof(name), format, pid);
	return name;
}

static void work_and_move(void)
{
	CHECK_EQ(accel_range_begin(), 0);
	work("first");
	CHECK(!chdir("/"));
	work("second");
}

TEST(trace_variable, the_trace_is_written_at_exit_where_the_program_began)
{
	run_program("t.json", work_and_move);
	CHECK_CONTAINS(contents("t.json"), "\"name\":\"noop\",\"cat\":\"kernel\"");
	CHECK_CONTAINS(contents("t.json"), "first");
	CHECK_CONTAINS(contents("t.json"), "second");
	run_program("t.json", work_and_move);
	CHECK_EQ(file_count(), 1);
	CHECK_CONTAINS(contents(with_pid("%d%%.json", run_program("%p%%.json", work_and_move))),
		       "second");
}

static void rest(void)
{
}

static void work_as_child(void)
{
	work("child");
}

static bool forks_with_threads;

#ifdef __SANITIZE_ADDRESS__
/* In a forked child, what the parent's other threads held would look leaked. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return forks_with_threads;
}
#endif

static void start_children(void)
{
	forks_with_threads = true;
	work("parent");
	run_program("t.json", rest);
	CHECK_EQ(file_count(), 0);
	CHECK(!system(BUILD_DIR "/bin/accelctl run noop"));
	CHECK_EQ(file_count(), 1);
#ifndef __SANITIZE_THREAD__ /* which cannot start a thread after a fork that left others behind */
	CHECK_CONTAINS(contents(with_pid("t.%d.json", run_program("t.json", work_as_child))),
		       "child");
#endif
	CHECK(access("t.json", F_OK));
}

TEST(trace_variable, children_that_open_a_device_get_files_of_their_own)
{
	run_program("t.json", start_children);
	CHECK_CONTAINS(contents("t.json"), "parent");
	CHECK(!strstr(contents("t.json"), "child"));
}

TEST(trace_variable, nothing_is_written_without_a_device_or_a_value)
{
	run_program("t.json", rest);
	run_program("", work_as_child);
	CHECK_EQ(file_count(), 0);
}

TEST_IN_CHILD(trace_variable, a_bad_value_fails_every_open)
{
	static const struct {
		const char *name;
		accel_status status;
		const char *why;
	} cases[] = {
		{ "t.txt", ACCEL_INVALID_ARGUMENT, "must end in .json" },
		{ "absent/t.json", ACCEL_NOT_FOUND, "absent/t.json" },
		{ "%d.json", ACCEL_INVALID_ARGUMENT, "%p" },
		{ "t.json%", ACCEL_INVALID_ARGUMENT, "%p" },
	};
	accel_device *device;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		setenv("ACCEL_TRACE", test_path(cases[i].name), 1);
		CHECK_FAILS(accel_device_open(NULL, NULL, &device), cases[i].status, cases[i].why);
		CHECK_CONTAINS(accel_error_message(), "ACCEL_TRACE");
		CHECK(!device && !accel_range_begin());
	}
}
