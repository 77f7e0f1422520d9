/* SPDX-License-Identifier: MIT */
/* A device's life from open to close, as a server that tries again after an error would lead it. */
#ifndef SCARCITY_SESSION_H
#define SCARCITY_SESSION_H

#include "scarcity/heap.h"

#include <accel/accel.h>

/* When the cue is armed. */
enum focus {
	WHOLE_LIFE,	/* from open to close, with no restart */
	RESTART,	/* during a restart */
	RESTART_ONWARD, /* and in the work that follows it, which finds lost bytes */
};

struct session {
	const char *name; /* of the device */
	struct cue *cue;
	enum focus focus;

	/* What came of it. */
	int errors;
	size_t device_fds;    /* that the device had at the end */
	char complaint[1024]; /* or "" */
};

/* A thread's function. It makes no check itself, since those belong to the test's thread. */
void *session_run(void *session);

#endif
