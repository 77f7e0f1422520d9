/* SPDX-License-Identifier: MIT */
#include "harness/run.h"

#include <CUnit/CUnit.h>
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_TESTS 1024
#define EXIT_SKIPPED 77

uint64_t test_patience = 30 * ACCEL_SECOND;

static struct test tests[MAX_TESTS];
static size_t test_count;

static test_end_fn *tell;
static bool in_child;
static bool skipped;
static uint64_t random_state;
static char scratch[PATH_MAX / 2];

void test_register(const char *suite, const char *name, void (*fn)(void), bool destructive)
{
	if (test_count == MAX_TESTS)
		abort();
	tests[test_count++] = (struct test){ suite, name, fn, destructive };
}

void test_pass(void)
{
	CU_PASS("");
}

void test_fail(const char *file, int line, const char *format, ...)
{
	char text[2048];
	int length = snprintf(text, sizeof(text), "%.1000s:%d: ", file, line);
	va_list args;

	va_start(args, format);
	vsnprintf(text + length, sizeof(text) - (size_t)length, format, args);
	va_end(args);
	tell(FAILED, text);
	if (in_child)
		_exit(1);
	CU_assertImplementation(CU_FALSE, (unsigned)line, text, file, "", CU_TRUE);
	abort();
}

void test_skip(const char *reason)
{
	tell(SKIPPED, reason);
	if (in_child)
		_exit(EXIT_SKIPPED);
	skipped = true;
	longjmp(*CU_get_current_test()->pJumpBuf, 1);
}

void test_equal(const char *file, int line, const char *what, int64_t got, int64_t want)
{
	if (got != want)
		test_fail(file, line, "%s is %lld, want %lld", what, (long long)got,
			  (long long)want);
	test_pass();
}

void test_contains(const char *file, int line, const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		test_fail(file, line, "\"%s\" lacks \"%s\"", text ?: "(null)", part);
	test_pass();
}

void test_status(const char *file, int line, const char *what, accel_status got, accel_status want,
		 const char *part)
{
	if (got != want)
		test_fail(file, line, "%s gave %s (%s), want %s", what, accel_status_name(got),
			  got ? accel_error_message() : "", accel_status_name(want));
	test_contains(file, line, accel_error_message(), part ?: "");
}

pid_t test_start_child(void (*fn)(void))
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (pid == 0) {
		in_child = true;
		alarm(TIME_LIMIT_S / 2);
		fn();
		_exit(0);
	}
	return pid;
}

void test_in_child(void (*fn)(void))
{
	pid_t pid = test_start_child(fn);
	int status = 0;

	while (waitpid(pid, &status, 0) < 0)
		CHECK_EQ(errno, EINTR);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
		test_skip("see above");
	CHECK_EQ(status, 0);
}

/* A 64-bit Weyl sequence through an xor-shift-multiply mixer. */
uint64_t test_random(void)
{
	uint64_t x = random_state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
	x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
	return x ^ x >> 32;
}

const char *test_path(const char *name)
{
	static char paths[16][PATH_MAX];
	static size_t next;
	char *path = paths[next++ % ARRAY_SIZE(paths)];

	snprintf(path, PATH_MAX, "%s/%s", scratch, name);
	return path;
}

uint64_t test_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * ACCEL_SECOND + (uint64_t)now.tv_nsec;
}

void test_sleep(uint64_t ns)
{
	struct timespec left = { (time_t)(ns / ACCEL_SECOND), (long)(ns % ACCEL_SECOND) };

	while (nanosleep(&left, &left) && errno == EINTR)
		continue;
}

const struct test *test_at(size_t index)
{
	return index < test_count ? &tests[index] : NULL;
}

bool test_matches(const struct test *test, const char *const *globs, size_t count)
{
	char name[256];

	snprintf(name, sizeof(name), "%s.%s", test->suite, test->name);
	for (size_t i = 0; i < count; i++) {
		if (!fnmatch(globs[i], name, 0))
			return true;
	}
	return !count;
}

uint64_t test_default_seed(void)
{
	return strtoull(getenv("TEST_SEED") ?: "1", NULL, 0);
}

const char *test_folder_create(void)
{
	const char *top = getenv("TMPDIR");

	snprintf(scratch, sizeof(scratch), "%s/accel-test-XXXXXX", top && *top ? top : "/tmp");
	return mkdtemp(scratch);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *where)
{
	return remove(path);
}

void test_folder_remove(void)
{
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

enum outcome test_run(const struct test *test, uint64_t seed, test_end_fn *on_early_end)
{
	enum outcome outcome = FAILED;
	CU_pSuite suite;

	random_state = seed;
	tell = on_early_end;
	skipped = false;
	if (CU_initialize_registry()) {
		tell(FAILED, CU_get_error_msg());
		return FAILED;
	}
	suite = CU_add_suite(test->suite, NULL, NULL);
	CU_run_test(suite, CU_add_test(suite, test->name, test->fn));
	if (skipped)
		outcome = SKIPPED;
	else if (!CU_get_number_of_asserts())
		tell(FAILED, "the test asserted nothing");
	else if (!CU_get_number_of_failures())
		outcome = PASSED;
	CU_cleanup_registry();
	return outcome;
}
