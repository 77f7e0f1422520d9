/* SPDX-License-Identifier: MIT */
/*
 * A thin layer over CUnit. TEST(suite, name) { ... } is all that it takes to add a test, and
 * "PROGRAM 'suite.na*'" runs some. The checks end the test; use them on the test's own thread.
 */
#ifndef HARNESS_TEST_H
#define HARNESS_TEST_H

#include <accel/accel.h>
#include <sys/types.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Long enough that only a hang reaches it. */
#define PATIENCE test_patience
extern uint64_t test_patience;

#define TEST(suite, name) DEFINE_TEST(suite##_##name, #suite, #name, false)

/* A conformance case that resets the device, and so runs only under --destructive. */
#define DESTRUCTIVE_TEST(suite, name) DEFINE_TEST(suite##_##name, #suite, #name, true)

#define DEFINE_TEST(fn, suite, name, destructive)                    \
	static void fn(void);                                        \
	__attribute__((constructor)) static void register_##fn(void) \
	{                                                            \
		test_register(suite, name, fn, destructive);         \
	}                                                            \
	static void fn(void)

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? test_pass() : FAIL("%s", #condition))
#define CHECK_EQ(got, want) test_equal(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(want))
#define CHECK_CONTAINS(text, part) test_contains(__FILE__, __LINE__, text, part)
#define CHECK_OK(call) test_status(__FILE__, __LINE__, #call, call, ACCEL_OK, NULL)

/* The call fails with this status, and accel_error_message() contains part. */
#define CHECK_FAILS(call, status, part) test_status(__FILE__, __LINE__, #call, call, status, part)

void test_register(const char *suite, const char *name, void (*fn)(void), bool destructive);
void test_pass(void);
__attribute__((noreturn, format(printf, 3, 4))) void test_fail(const char *file, int line,
							       const char *format, ...);
void test_equal(const char *file, int line, const char *what, int64_t got, int64_t want);
void test_contains(const char *file, int line, const char *text, const char *part);
void test_status(const char *file, int line, const char *what, accel_status got, accel_status want,
		 const char *part);

/* Ends the test as skipped. Only for something that this machine or build lacks. */
__attribute__((noreturn)) void test_skip(const char *reason);

/* Runs fn in a forked child, where the checks and test_skip() work too. */
void test_in_child(void (*fn)(void));

/* The same, but the caller reaps it. */
pid_t test_start_child(void (*fn)(void));

/* The same sequence in every run of a test, unless $TEST_SEED changes it. */
uint64_t test_random(void);

/* A path in a folder that is emptied after each test. The latest 16 stay valid. */
const char *test_path(const char *name);

uint64_t test_now(void);
void test_sleep(uint64_t ns);

#endif
