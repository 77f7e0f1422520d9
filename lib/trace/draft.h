/* SPDX-License-Identifier: MIT */
/* A file that takes the place of another only once it is whole. Messages leave out the path. */
#ifndef TRACE_DRAFT_H
#define TRACE_DRAFT_H

#include <accel/status.h>
#include <limits.h>
#include <stdbool.h>

struct trace_draft {
	int fd;
	int folder;
	char name[NAME_MAX + 1];
	char hidden[48]; /* what it is called meanwhile, if anything */
	bool replaces;
};

/* Follows symbolic links. Close it either way. */
accel_status trace_draft_open(struct trace_draft *draft, const char *path);
accel_status trace_draft_publish(struct trace_draft *draft);
void trace_draft_close(struct trace_draft *draft);

#endif
