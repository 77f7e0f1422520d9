/* SPDX-License-Identifier: MIT */
/* A line on standard error that follows a long load, if that is a terminal. */
#ifndef ACCELCTL_PROGRESS_H
#define ACCELCTL_PROGRESS_H

#include <accel/transfer.h>

struct progress {
	const char *name;
	uint64_t began;
	uint64_t due; /* when the line is next drawn */
	bool shown;
};

struct progress progress_start(const char *name);
accel_progress_fn progress_show;

/* Erases the line. */
void progress_end(const struct progress *progress);

#endif
