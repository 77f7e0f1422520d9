/* SPDX-License-Identifier: MIT */
/* A device's life from open to close, as a server that tries again after an error would lead it. */
#ifndef SCARCITY_SESSION_H
#define SCARCITY_SESSION_H

#include "scarcity/heap.h"

#include <accel/accel.h>

struct session {
	const char *name; /* of the device */
	struct cue *cue;
	bool restarts; /* it restarts the device, and the cue is armed only from then on */

	/* What came of it. */
	int errors;
	size_t device_fds;    /* that the device had at the end */
	char complaint[1024]; /* or "" */
};

/* A thread's function. It makes no check itself, since those belong to the test's thread. */
void *session_run(void *session);

#endif
