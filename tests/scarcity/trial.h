/* SPDX-License-Identifier: MIT */
/* One session with one failure in it, and the checks of what it leaves behind. */
#ifndef SCARCITY_TRIAL_H
#define SCARCITY_TRIAL_H

#include "faults/system.h"
#include "scarcity/session.h"

#include <pthread.h>

/* Staging, placement and a second thread each add things that can fail. */
#define FULL_DEVICE "soft:memory=discrete,numa=caller,threads=2"

/* A test that runs in two children at once, each on a CPU of its own and with half the trials. */
#define TEST_IN_HALVES(suite, name)        \
	static void name##_half(void);     \
	TEST_IN_CHILD(suite, name)         \
	{                                  \
		trials_share(name##_half); \
	}                                  \
	static void name##_half(void)

void trials_share(void (*half)(void));
bool trial_is_mine(unsigned number);

/* Runs sessions in which nothing fails, to learn what is normal. */
void trials_begin(const struct session *plan);

/* Fails the test, naming the failure as `what`, if the session complained or leaked. */
void trial_judge(const struct session *session, const char *what);

#endif
