/* SPDX-License-Identifier: MIT */
/* Hooks that let an interpreter run its signal handlers while a call blocks. */
#ifndef ACCEL_ENV_H
#define ACCEL_ENV_H

#include <accel/base.h>

/*
 * Sets "PyErr_CheckSignals", "PyGILState_Ensure" or "PyGILState_Release" for the whole process.
 * While all three are set, blocking calls poll the check, and it alone interrupts them.
 *
 * NULL clears one, and waits up to a second for the checks of other threads. Do that before the
 * interpreter finalises, and without holding its lock.
 */
ACCEL_API accel_status accel_env_register(const char *name, void *symbol);

/* Runs the check under the lock. ACCEL_INTERRUPTED means that an exception is pending. */
ACCEL_API accel_status accel_env_check_signals(void);

#endif
