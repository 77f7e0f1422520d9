/* SPDX-License-Identifier: MIT */
#include "harness/test.h"

#include <CUnit/CUnit.h>
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_TESTS 1024
#define TIME_LIMIT_S 120
#define EXIT_SKIPPED 77

static struct test {
	const char *suite;
	const char *name;
	void (*fn)(void);
} tests[MAX_TESTS];
static size_t test_count;

static bool in_child;
static bool skipped;
static uint64_t random_state;
static char scratch[PATH_MAX / 2];

void test_register(const char *suite, const char *name, void (*fn)(void))
{
	if (test_count == MAX_TESTS)
		abort();
	tests[test_count++] = (struct test){ suite, name, fn };
}

void test_pass(void)
{
	CU_PASS("");
}

void test_fail(const char *file, int line, const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	printf("    %s:%d: %s\n", file, line, text);
	if (in_child)
		_exit(1);
	CU_assertImplementation(CU_FALSE, (unsigned)line, text, file, "", CU_TRUE);
	abort();
}

void test_skip(const char *reason)
{
	printf("    skipped: %s\n", reason);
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

void test_in_child(void (*fn)(void))
{
	int status = 0;
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (pid == 0) {
		in_child = true;
		alarm(TIME_LIMIT_S / 2);
		fn();
		_exit(0);
	}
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

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *where)
{
	return remove(path);
}

static char hang_line[256];

static void on_time_limit(int signal)
{
	_exit(write(STDOUT_FILENO, hang_line, strlen(hang_line)) < 0 ? 2 : 1);
}

enum outcome {
	PASSED,
	FAILED,
	SKIPPED,
};

static enum outcome run(const struct test *test)
{
	CU_pSuite suite = CU_get_suite(test->suite) ?: CU_add_suite(test->suite, NULL, NULL);
	CU_pTest entry = CU_add_test(suite, test->name, test->fn);

	snprintf(scratch, sizeof(scratch), "%s/accel-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!entry || !mkdtemp(scratch))
		return FAILED;
	random_state = strtoull(getenv("TEST_SEED") ?: "1", NULL, 0);
	skipped = false;
	snprintf(hang_line, sizeof(hang_line), "HANG  %s.%s\n", test->suite, test->name);
	alarm(TIME_LIMIT_S);
	CU_run_test(suite, entry);
	alarm(0);
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	if (skipped)
		return SKIPPED;
	if (!CU_get_number_of_asserts()) {
		printf("    the test asserted nothing\n");
		return FAILED;
	}
	return CU_get_number_of_failures() ? FAILED : PASSED;
}

static bool selected(const struct test *test, int count, char **patterns)
{
	char name[256];

	snprintf(name, sizeof(name), "%s.%s", test->suite, test->name);
	for (int i = 0; i < count; i++) {
		if (!fnmatch(patterns[i], name, 0))
			return true;
	}
	return !count;
}

int main(int argc, char **argv)
{
	static const char *const labels[] = { "ok  ", "FAIL", "skip" };
	unsigned counts[3] = { 0 };

	setvbuf(stdout, NULL, _IOLBF, 0);
	signal(SIGALRM, on_time_limit);
	if (CU_initialize_registry())
		return 1;
	for (size_t i = 0; i < test_count; i++) {
		if (!selected(&tests[i], argc - 1, argv + 1))
			continue;
		enum outcome outcome = run(&tests[i]);

		counts[outcome]++;
		printf("%s  %s.%s\n", labels[outcome], tests[i].suite, tests[i].name);
	}
	CU_cleanup_registry();
	printf("%u passed, %u failed, %u skipped\n", counts[PASSED], counts[FAILED],
	       counts[SKIPPED]);
	return counts[FAILED] || !(counts[PASSED] + counts[SKIPPED]);
}
