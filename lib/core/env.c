/* SPDX-License-Identifier: MIT */
#include "core/device.h"
#include "transport/interpreter.h"

#include <accel/env.h>
#include <string.h>

/* Bounded, since the caller may hold the very lock that a check is waiting for. */
#define LAST_CHECKS_TIMEOUT ACCEL_SECOND

static const char *const names[HOOK_COUNT] = {
	[HOOK_CHECK] = "PyErr_CheckSignals",
	[HOOK_LOCK] = "PyGILState_Ensure",
	[HOOK_UNLOCK] = "PyGILState_Release",
};

static accel_status await_last_checks(const char *name)
{
	NO_CANCELLING;
	uint64_t deadline = now_ns() + LAST_CHECKS_TIMEOUT;

	while (interpreter_in_use()) {
		if (now_ns() >= deadline)
			return fail(ACCEL_DEADLINE_EXCEEDED,
				    "%s is cleared, but another thread is still in a check", name);
		usleep(100);
	}
	return ACCEL_OK;
}

accel_status accel_env_register(const char *name, void *symbol)
{
	if (!name)
		return fail_null("name");
	for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
		if (!strcmp(name, names[hook])) {
			interpreter_hook(hook, symbol);
			return symbol ? ACCEL_OK : await_last_checks(name);
		}
	}
	return fail(ACCEL_INVALID_ARGUMENT, "there is no hook '%.100s': there are %s, %s and %s",
		    name, names[HOOK_CHECK], names[HOOK_LOCK], names[HOOK_UNLOCK]);
}

accel_status accel_env_check_signals(void)
{
	NO_CANCELLING;
	accel_status status = interpreter_check();

	if (status == ACCEL_INTERRUPTED)
		return fail(status, "a signal's handler raised an exception");
	if (status)
		return fail(status, "%s cannot run until %s and %s are registered too",
			    names[HOOK_CHECK], names[HOOK_LOCK], names[HOOK_UNLOCK]);
	return ACCEL_OK;
}
