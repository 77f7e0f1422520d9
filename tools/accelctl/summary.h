/* SPDX-License-Identifier: MIT */
/* How long each kernel took on the device, for --summary. All zeros is an empty one. */
#ifndef ACCELCTL_SUMMARY_H
#define ACCELCTL_SUMMARY_H

#include "print.h"

#include <accel/profiler.h>

struct summary {
	accel_profiler *profiler;
	void *tree;		 /* the kernels by name, for tsearch() */
	struct kernel **kernels; /* after the stop, the longest total is first */
	size_t count;
	uint64_t dropped;
	bool no_memory;
};

int summary_start(struct summary *summary);
int summary_stop(struct summary *summary);
void summary_free(struct summary *summary);

void summary_print(FILE *stream, const struct summary *summary);
json_t *summary_describe(const struct summary *summary);

#endif
