/* SPDX-License-Identifier: MIT */
/* What a file name on the command line stands for. These fail with errno set. */
#ifndef ACCELCTL_PATH_H
#define ACCELCTL_PATH_H

#include <limits.h>
#include <stdbool.h>

struct place {
	/*
	 * The inherited descriptor that "-", /dev/stdout, /dev/fd/N or the like stands for, or -1.
	 * Opening such a name afresh would lose the offset and O_APPEND, and fail for a socket.
	 */
	int fd;
	char path[PATH_MAX];   /* where the name's symbolic links lead; it need not exist */
	char folder[PATH_MAX]; /* path, up to and with its last slash */
	const char *base;      /* the rest */
};

/* mode is O_RDONLY or O_WRONLY. A descriptor must be open for that. */
bool path_resolve(const char *name, int mode, struct place *place);

#endif
