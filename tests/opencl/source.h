/* SPDX-License-Identifier: MIT */
#ifndef OPENCL_SOURCE_H
#define OPENCL_SOURCE_H

#include "faults/system.h"

/* Loads the bytes as the file "trial.cl", and makes that the fixture's module. */
accel_status source_try(struct fixture *f, const void *text, size_t size);

/* Opens the device with those keys, or with none for "", and loads the text. */
void source_open(struct fixture *f, const char *keys, const char *text);

/* For TEST_IN_CHILD(): devices get strict/layer.c from now on. */
void use_strict_layer(const char *mishap);

#endif
