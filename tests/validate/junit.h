/* SPDX-License-Identifier: MIT */
/*
 * A JUnit file. Each version replaces the last in one step, so it is whole at every moment. What
 * cannot be replaced, such as a pipe, gets only the final one. These return an exit status.
 */
#ifndef VALIDATE_JUNIT_H
#define VALIDATE_JUNIT_H

#include "accelctl/path.h"
#include "harness/run.h"

#include <jansson.h>
#include <stdio.h>

struct junit {
	const char *name; /* NULL if none was asked for */
	struct place place;
	FILE *stream; /* of what cannot be replaced */
	uint64_t written_ns;
	bool failing; /* so that a full disk is reported once */
};

/* run is what --json prints. */
int junit_open(struct junit *junit, const char *name, const json_t *run);
int junit_update(struct junit *junit, const json_t *run, const struct test *running);
int junit_close(struct junit *junit, const json_t *run);

/* The document. running, unless it is NULL, is shown as an error. */
void xml_write(FILE *file, const json_t *run, const struct test *running);

#endif
