/* SPDX-License-Identifier: MIT */
/* A program and its environment as they were at first, so that each start runs the same. */
#ifndef TRANSPORT_IMAGE_H
#define TRANSPORT_IMAGE_H

#include <accel/process.h>
#include <accel/status.h>
#include <limits.h>
#include <stdbool.h>

/* Where a child can be given the file. The image's own fd is above it. */
#define IMAGE_FD (ACCEL_CONTROL_FD + 1)

struct image {
	char path[PATH_MAX];
	char emulator[PATH_MAX]; /* what runs it, or "" */
	char argument[128];	 /* after the owner's pid, unless it is "" */
	int fd;
	char **environment;
	bool wrapped; /* that names a command to start it with */
};

/* Whether an image that is opened now is wrapped. */
bool image_has_wrapper(void);

/* Fills in the rest, for the file at image->path. Close it even if this fails. */
accel_status image_open(struct image *image);
void image_close(struct image *image);

/* Whether its path no longer leads to it, as after an upgrade. */
bool image_was_replaced(const struct image *image);

#endif
