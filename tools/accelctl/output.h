/* SPDX-License-Identifier: MIT */
/*
 * Where results go. Regular files appear or change together, at the commit, or not at all.
 * Streams (pipes, devices, inherited descriptors) are written directly, after all the files.
 */
#ifndef ACCELCTL_OUTPUT_H
#define ACCELCTL_OUTPUT_H

#include "draft.h"
#include "npy.h"

#include <sys/stat.h>

struct output {
	const char *name; /* as the user gave it */
	struct place place;
	struct stat old; /* what is there now; all zero if nothing is */
	struct stat folder;
	bool stream;
	bool written;
	struct draft draft; /* unless it is a stream */
	char header[NPY_HEADER_ROOM];
	size_t header_size;
	const void *data;
	size_t size;
};

/* Finds what is wrong with the destinations. outputs is zeroed; close it either way. */
int outputs_open(struct output *outputs, const char *const *names, size_t count);

/* Says what the output will hold, and reserves disk space for it. data is read later. */
int output_reserve(struct output *output, const accel_shape *shape, const void *data, size_t size);

int outputs_write(struct output *outputs, size_t count);
int outputs_commit(struct output *outputs, size_t count);
void outputs_close(struct output *outputs, size_t count);

/* Whether this name leads to where the output goes. */
bool output_is_at(const struct output *output, const char *name);

/* Whether one of them goes where standard output does. */
bool outputs_use_stdout(const struct output *outputs, size_t count);

#endif
