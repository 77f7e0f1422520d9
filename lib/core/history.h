/* SPDX-License-Identifier: MIT */
/* The failures that a queue remembers. Whatever has ended and is not in here succeeded. */
#ifndef CORE_HISTORY_H
#define CORE_HISTORY_H

#include <accel/types.h>

#define STILL_FAILING UINT64_MAX

/* Commands `first` to `through` failed, and those after them up to `last` were aborted. */
struct failure {
	uint64_t first;
	uint64_t through;
	uint64_t last;
	accel_status status;
	char message[ACCEL_MESSAGE_SIZE];
};

struct history {
	struct failure *failures; /* the latest `capacity` of `count` */
	uint64_t count;
	uint32_t capacity;
	uint64_t forgotten; /* nothing is known of commands up to this one */
};

accel_status history_init(struct history *history, uint32_t capacity);
void history_destroy(struct history *history);

/* Command seq ran again, after any failure before it. seq only grows. */
void history_resume(struct history *history, uint64_t seq);

/* These commands failed. message may be in shared memory. */
void history_fail(struct history *history, uint64_t first, uint64_t through, accel_status status,
		  const char *message);

/* The highest command that has not succeeded, or STILL_FAILING, or 0. */
uint64_t history_last_failed(const struct history *history);

/* The status of a command that has ended, and any failure's message[ERROR_SIZE]. */
accel_status history_judge(const struct history *history, uint64_t seq, char *message);

#endif
