/* SPDX-License-Identifier: MIT */
/* The results of a run: as text while it goes, or as JSON at its end, and as a JUnit file. */
#ifndef VALIDATE_REPORT_H
#define VALIDATE_REPORT_H

#include "accelctl/options.h"
#include "validate/case.h"
#include "validate/junit.h"

/* What the device said of itself, when a process of the runner's opened it. */
struct identity {
	char name[256];
	char description[256];
	char firmware[128];
	uint64_t capabilities; /* as from capabilities_of() */
};

struct report {
	bool json;
	uint64_t counts[OUTCOME_COUNT];
	json_t *run; /* what --json prints, and what the JUnit file is made from */
	struct junit junit;
	int status; /* not 0 once a part of the report has been lost */
};

/* Returns an exit status, as in accelctl. */
int report_start(struct report *report, const struct options *options, uint64_t seed);

void report_subject(struct report *report, const struct identity *identity);

/* Until its result comes the JUnit file shows the case as an error, in case nothing more comes. */
void report_running(struct report *report, const struct test *test);

void report_result(struct report *report, const struct test *test, uint64_t seed,
		   const struct result *result);

/* Returns the run's exit status. left_out counts the cases that wanted --destructive. */
int report_finish(struct report *report, size_t left_out);

#endif
