/* SPDX-License-Identifier: MIT */
/* One case in a process of its own, so that its hang or its crash costs only itself. */
#ifndef VALIDATE_CASE_H
#define VALIDATE_CASE_H

#include "harness/run.h"

/* It lies in memory that the case's process shares, and so outlasts any end of that process. */
struct result {
	enum outcome outcome;
	bool returned; /* false if the process ended in mid-case */
	uint64_t ns;
	char message[4096];	/* the first reason for a failure or a skip */
	char report[256 << 10]; /* for a failure, the log and the rings of the case's devices */
	char output[256 << 10]; /* what the process and its devices printed */
};

/* Zeroed memory that the cases share with the runner, or NULL. */
void *shared_memory(size_t size);

/* Call it once, first. From then on SIGINT, SIGTERM and SIGHUP only fail the running case. */
void supervise_start(void);

/* Runs the case, and ends it if it outlives the limit. Returns such a signal if one came, or 0. */
int supervise(const struct test *test, uint64_t seed, uint64_t limit_ns, struct result *result);

/* The case's side of that. */
__attribute__((noreturn)) void case_main(const struct test *test, uint64_t seed, uint64_t limit_ns,
					 struct result *result);

/* The longest that a case which has hung or crashed gets for describing its devices. */
#define REPORT_LIMIT_NS (15 * ACCEL_SECOND)

#endif
