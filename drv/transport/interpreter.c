/* SPDX-License-Identifier: MIT */
#include "transport/interpreter.h"

#include "transport/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic(void *) hooks[HOOK_COUNT];

/* Checks in progress. One may block in the library, and so nest. */
static atomic_uint checks;
static __thread unsigned own_checks;
static __thread bool kept_out;

static void in_forked_child(void)
{
	checks = own_checks;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, in_forked_child);
}

void interpreter_hook(enum hook hook, void *symbol)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);
	hooks[hook] = symbol;
}

bool interpreter_in_use(void)
{
	return checks > own_checks;
}

void interpreter_keep_out(void)
{
	kept_out = true;
}

bool interpreter_listens(void)
{
	return hooks[HOOK_CHECK] && hooks[HOOK_LOCK] && hooks[HOOK_UNLOCK] && !kept_out;
}

static accel_status run_hooks(void)
{
	int (*check)(void) = hooks[HOOK_CHECK];
	/* PyGILState_STATE is an enum, and 0 is a state like any other. */
	int (*lock)(void) = hooks[HOOK_LOCK];
	void (*unlock)(int) = hooks[HOOK_UNLOCK];
	bool raised;
	int state;

	if (!check)
		return ACCEL_OK;
	if (!lock || !unlock)
		return ACCEL_FAILED_PRECONDITION;
	state = lock();
	raised = check();
	unlock(state);
	return raised ? ACCEL_INTERRUPTED : ACCEL_OK;
}

accel_status interpreter_check(void)
{
	char message[ERROR_SIZE];
	accel_status status;

	if (!hooks[HOOK_CHECK] || kept_out)
		return ACCEL_OK;
	/* A call that has failed may sleep while it unwinds. */
	snprintf(message, sizeof(message), "%s", error_message());
	own_checks++;
	/*
	 * Counted before the hooks are read. Pairs with a store to them and interpreter_in_use().
	 */
	checks++;
	status = run_hooks();
	checks--;
	own_checks--;
	error_set("%s", message);
	return status;
}
