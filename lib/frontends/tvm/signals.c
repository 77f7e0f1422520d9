/* SPDX-License-Identifier: MIT */
/*
 * The library's hooks, served by TVM's host. Python's own functions would not do. They would leave
 * an exception pending in a deleter, which cannot report one. And they would take the GIL on
 * threads where no handler ever runs, which kills a daemon thread once Python is finalising.
 */
#include "tvm/function.h"

#include <tvm/ffi/extra/c_env_api.h>
#include <unistd.h>

static __thread struct listening *current;

static int check_signals(void)
{
	struct listening *listening = current;

	if (!listening || gettid() != getpid())
		return 0;
	/* The handlers may run deleters. */
	current = NULL;
	if (!listening->raised)
		listening->raised = TVMFFIEnvCheckSignals();
	current = listening;
	return listening->raised;
}

/* TVMFFIEnvCheckSignals() takes the GIL itself. */
static int lock_nothing(void)
{
	return 0;
}

static void unlock_nothing(int state)
{
}

__attribute__((constructor)) static void register_hooks(void)
{
	accel_env_register("PyErr_CheckSignals", check_signals);
	accel_env_register("PyGILState_Ensure", lock_nothing);
	accel_env_register("PyGILState_Release", unlock_nothing);
}

void signals_listen(struct listening *listening)
{
	*listening = (struct listening){ current };
	current = listening;
}

bool signals_end(struct listening *listening)
{
	current = listening->outer;
	return listening->raised;
}
