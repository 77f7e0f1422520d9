/* SPDX-License-Identifier: MIT */
/* Shares out what reorder.c has planned. */
#include "../common/reorder.h"
#include "builtin.h"

/* Many rows of a large transpose, so that it still reads whole lines. */
#define GRAIN_BYTES ((size_t)1024 * 1024)

struct job {
	const accel_call *call;
	const struct reorder *reorder;
};

static void run_range(void *context, size_t begin, size_t end)
{
	const struct job *job = context;

	reorder_part(job->reorder, job->call->results[0].data, job->call->args[0].data, begin, end);
}

accel_status run_reorder(const accel_call *call, const struct reorder *r)
{
	run_ranges(call, (size_t)r->packed.size, GRAIN_BYTES, run_range, &(struct job){ call, r });
	return ACCEL_OK;
}
