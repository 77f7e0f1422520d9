/* SPDX-License-Identifier: MIT */
/* Loads HLO text and runs it on ordinary arrays, for the program*.c tests. */
#ifndef CONFORMANCE_PROGRAMS_H
#define CONFORMANCE_PROGRAMS_H

#include "harness/fixture.h"

#include <stdio.h>

/* The text of a module whose entry has these lines, the first of which is line 3. */
#define ENTRY(lines) "HloModule m\nENTRY main {\n" lines "}\n"

#define TARGET(name) "custom_call_target=\"" name "\""
#define ON_HOST "frontend_attributes={_xla_compute_type=\"host\"}"
#define EFFECT "custom_call_has_side_effect=true"

/* The fixture's module, if any, is the program's. host_kernels may be NULL. */
accel_status program_try(struct fixture *f, const char *text, const void *host_kernels,
			 accel_program **program);
accel_program *program_load(struct fixture *f, const char *text, const void *host_kernels);

/* Loading fails with this status, and the message contains part. */
#define CHECK_NOT_LOADED(f, text, status, part) \
	CHECK_FAILS(program_try(f, text, NULL, &(accel_program *){ NULL }), status, part)

accel_program_info program_info(const accel_program *program);

/*
 * Runs it on buffers of the device scope, and waits. data has the bytes of each parameter, and
 * then room for those of each result.
 */
accel_status program_run(struct fixture *f, accel_program *program, void *const *data);

#define DATA(...) ((void *[]){ __VA_ARGS__ })

/* Loads, runs and destroys it, and returns its info. */
accel_program_info program_once(struct fixture *f, const char *text, void *const *data);

#define CHECK_ARRAY(got, type, ...) \
	CHECK(!__builtin_memcmp(got, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ })))

/* Text that is printed piece by piece. The caller frees `at` after text_end(). */
struct text {
	FILE *file;
	char *at;
	size_t size;
};

void text_begin(struct text *text);
char *text_end(struct text *text);

#endif
