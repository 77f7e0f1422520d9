/* SPDX-License-Identifier: MIT */
/*
 * Commands as the host reads them back, which it does only on slow paths and under the device's
 * lock. It keeps no copy, so that a submit need not write one: what a ring holds may be nonsense.
 */
#ifndef CORE_COMMAND_H
#define CORE_COMMAND_H

#include "core/queue.h"

/* Reads the one that starts in slot `first` into words[ACCEL_MAX_WORDS], if there is one. */
bool command_read(const accel_queue *queue, uint64_t first, uint64_t *words,
		  struct command *command);

/* The thunk that the device says it is in, or NULL. */
accel_thunk *command_running_thunk(const accel_queue *queue);

/* "a copy", and so on. */
const char *command_noun(uint8_t op);

struct access {
	uint64_t arena; /* its id */
	uint64_t offset;
	uint64_t size;
	bool writes;
};

typedef void access_fn(void *context, const struct access *access);

/* Gives fn each range that it reads or writes, in order, under any lock or none. False for
 * nonsense. */
bool command_visit(const struct command *command, access_fn *fn, void *context);

#endif
