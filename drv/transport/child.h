/* SPDX-License-Identifier: MIT */
/* A device process: finding it, starting it and making sure that it has gone. */
#ifndef TRANSPORT_CHILD_H
#define TRANSPORT_CHILD_H

#include "transport/image.h"
#include "transport/transport.h"

#include <stdio.h>
#include <string.h>
#include <sys/types.h>

struct child {
	pid_t pid;
	int pidfd;    /* -1 where the kernel has none to give */
	bool wrapped; /* it is a debugger or the like, and the device runs beneath it */
};

/* The full path, in path[PATH_MAX], of one of the files that are installed with the library. */
accel_status locate(const char *name, char *path);

accel_status child_start(struct child *child, const struct image *image, int socket);

/*
 * Kills and reaps it, once any core has been written or wrapper has had time to end. Says how it
 * ended, or leaves "" if someone else collected that.
 */
void child_stop(struct child *child, struct ending *ending);

static inline void describe_signal(int signal, char *text, size_t size)
{
	const char *name = sigabbrev_np(signal);

	if (name)
		snprintf(text, size, "SIG%s", name);
	else
		snprintf(text, size, "signal %d", signal);
}

#endif
