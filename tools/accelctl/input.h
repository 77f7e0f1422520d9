/* SPDX-License-Identifier: MIT */
/* An argument: a .npy file on its way into a device buffer. */
#ifndef ACCELCTL_INPUT_H
#define ACCELCTL_INPUT_H

#include "npy.h"

#include <accel/buffer.h>

struct input {
	const char *name; /* as the user gave it */
	struct npy_reader reader;
	bool open;
	bool regular;
	accel_buffer *buffer;
};

/*
 * Learns the shape. A file's data waits for input_load(), so that a mistake elsewhere is found
 * before gigabytes are read. A stream is loaded at once, since the next input may come after it.
 * Call input_close() either way.
 */
int input_open(struct input *input, const char *name, accel_device *device);

/* Fills input->buffer, unless that is done. */
int input_load(struct input *input, accel_device *device);

void input_close(struct input *input);

#endif
