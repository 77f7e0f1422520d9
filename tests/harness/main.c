/* SPDX-License-Identifier: MIT */
/* Runs a suite in one process. The conformance suite has the runner in tests/validate instead. */
#include "harness/run.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char hang_line[256];

static void on_time_limit(int signal)
{
	_exit(write(STDOUT_FILENO, hang_line, strlen(hang_line)) < 0 ? 2 : 1);
}

static void print_why(enum outcome outcome, const char *why)
{
	printf("    %s%s\n", outcome == SKIPPED ? "skipped: " : "", why);
}

static enum outcome run(const struct test *test)
{
	enum outcome outcome;

	if (!test_folder_create()) {
		perror("    cannot make a temporary folder");
		return FAILED;
	}
	snprintf(hang_line, sizeof(hang_line), "HANG  %s.%s\n", test->suite, test->name);
	alarm(TIME_LIMIT_S);
	outcome = test_run(test, test_default_seed(), print_why);
	alarm(0);
	test_folder_remove();
	return outcome;
}

int main(int argc, char **argv)
{
	unsigned counts[OUTCOME_COUNT] = { 0 };
	const struct test *test;

	setvbuf(stdout, NULL, _IOLBF, 0);
	signal(SIGALRM, on_time_limit);
	for (size_t i = 0; (test = test_at(i)); i++) {
		if (!test_matches(test, (const char *const *)argv + 1, (size_t)argc - 1))
			continue;
		enum outcome outcome = run(test);

		counts[outcome]++;
		printf("%s  %s.%s\n", OUTCOME_LABEL(outcome), test->suite, test->name);
	}
	printf("%u passed, %u failed, %u skipped\n", counts[PASSED], counts[FAILED],
	       counts[SKIPPED]);
	return counts[FAILED] || !(counts[PASSED] + counts[SKIPPED]);
}
