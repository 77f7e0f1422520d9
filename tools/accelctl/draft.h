/* SPDX-License-Identifier: MIT */
/*
 * A file that is written out of sight and then takes its name in one step. Until then it has no
 * name, or, where the file system needs one, a hidden one that a fatal signal removes.
 * These fail with errno set.
 */
#ifndef ACCELCTL_DRAFT_H
#define ACCELCTL_DRAFT_H

#include "path.h"

#include <signal.h>
#include <sys/types.h>

struct draft {
	const struct place *place; /* NULL unless it is open */
	int fd;
	enum {
		DRAFT_HIDDEN,
		DRAFT_CREATED,	 /* in place, where there was no file */
		DRAFT_EXCHANGED, /* in place, and the old file has the hidden name */
		DRAFT_REPLACED,	 /* in place, and the old file has gone */
	} state;
	char hidden[PATH_MAX]; /* "" while nothing has that name */
	struct draft *next;
};

/* place must outlive the draft. Call draft_close() either way. */
bool draft_open(struct draft *draft, const struct place *place, mode_t mode);

/* Ends the writing. Some file systems report a full disk only now. */
bool draft_finish(struct draft *draft);

/* Puts a finished draft in its place, and takes that back if the file system can. */
bool draft_publish(struct draft *draft);
void draft_retract(struct draft *draft);

/* Removes whichever file is not in place. Does nothing to a zeroed or closed draft. */
void draft_close(struct draft *draft);

/* Hold signals from draft_publish() to draft_close(), so that none can split a set of files. */
void draft_hold_signals(sigset_t *saved);
void draft_release_signals(const sigset_t *saved);

#endif
