/* SPDX-License-Identifier: MIT */
/* Runs built-in kernels on ordinary arrays, for the kernels_*.c tests. */
#ifndef CONFORMANCE_KERNELS_H
#define CONFORMANCE_KERNELS_H

#include "harness/fixture.h"

struct kernel_call {
	const char *target;
	const char *config;
	const void *args[2];
	void *result;
	size_t in_place_of; /* 1 or 2: the result takes that argument's memory */
};

/*
 * shapes is a format for fixture_thunk()'s. The operands are aligned to an element and no more,
 * and the result starts as NaNs. Fails the test if the kernel changes any other byte near them.
 */
__attribute__((format(printf, 3, 4))) void
kernel_run(struct fixture *f, const struct kernel_call *call, const char *shapes, ...);

/* Runs a thunk on parts of one buffer. offsets has one entry, in bytes, for each operand. */
accel_status kernel_run_at(struct fixture *f, accel_thunk *thunk, accel_buffer *buffer,
			   const uint64_t *offsets, const int64_t *dims);

/* Creating the thunk is an ACCEL_INVALID_ARGUMENT, and the message contains part. */
#define CHECK_REFUSED(f, target, shapes, config, part)                                      \
	CHECK_FAILS(fixture_try_thunk(f, target, shapes, config, &(accel_thunk *){ NULL }), \
		    ACCEL_INVALID_ARGUMENT, part)

/* Memory that lasts as long as the fixture. The floats are in [-limit, limit]. */
void *kernel_random_bytes(struct fixture *f, size_t size);
float *kernel_random_floats(struct fixture *f, size_t count, float limit);

#endif
