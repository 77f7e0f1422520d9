/* SPDX-License-Identifier: MIT */
/* The interpreter that the host may be, whose signal handlers run only when they are asked to. */
#ifndef TRANSPORT_INTERPRETER_H
#define TRANSPORT_INTERPRETER_H

#include <accel/status.h>
#include <stdbool.h>

enum hook {
	HOOK_CHECK,
	HOOK_LOCK,
	HOOK_UNLOCK,
	HOOK_COUNT
};

void interpreter_hook(enum hook hook, void *symbol);

/* Whether other threads are in interpreter_check(), and so may use a hook that has been cleared. */
bool interpreter_in_use(void);

/* Marks this thread as the library's own, which never enters the interpreter. */
void interpreter_keep_out(void);

/* Whether interpreter_check() would run the check on this thread. */
bool interpreter_listens(void);

/*
 * ACCEL_INTERRUPTED if the check fails, and ACCEL_FAILED_PRECONDITION if it lacks its lock. This
 * thread's message stays as it was. The check may make any call, so no lock may be held.
 */
accel_status interpreter_check(void);

#endif
