/* SPDX-License-Identifier: MIT */
/* What a program's main() needs in order to run tests. */
#ifndef HARNESS_RUN_H
#define HARNESS_RUN_H

#include "harness/test.h"

#define TIME_LIMIT_S 120

struct test {
	const char *suite;
	const char *name;
	void (*fn)(void);
	bool destructive;
};

enum outcome {
	PASSED,
	FAILED,
	SKIPPED,
	OUTCOME_COUNT,
};

/* What starts a test's line. tests/run reads these. */
#define OUTCOME_LABEL(outcome) ((const char *[]){ "ok  ", "FAIL", "skip" }[outcome])

/* NULL past the last. */
const struct test *test_at(size_t index);

/* Whether "suite.name" matches one of the globs, or there are none. */
bool test_matches(const struct test *test, const char *const *globs, size_t count);

uint64_t test_default_seed(void);

/* The folder of test_path(). The first returns NULL, with errno set, if it fails. */
const char *test_folder_create(void);
void test_folder_remove(void);

/* Hears why a test fails or is skipped, while all that the test made is still there. */
typedef void test_end_fn(enum outcome outcome, const char *why);

enum outcome test_run(const struct test *test, uint64_t seed, test_end_fn *on_early_end);

#endif
