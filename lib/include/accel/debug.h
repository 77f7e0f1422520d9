/* SPDX-License-Identifier: MIT */
/* Causing a device's faults, to test what handles them, and finding out why one happened. */
#ifndef ACCEL_DEBUG_H
#define ACCEL_DEBUG_H

#include <accel/base.h>

/*
 * Makes a fault of one of the ACCEL_INJECT_* kinds happen at the nth command or allocation from
 * now, and then at every period-th unless that is 0. It replaces what was set for that kind, and
 * an nth of 0 turns the kind off. Counting goes on across restarts. Never waits for the device.
 */
ACCEL_API accel_status accel_device_inject(accel_device *device, uint32_t kind, uint64_t nth,
					   uint64_t period);

/*
 * Lines for a person: the latest fault with its backtrace, the queues then and now, and the end of
 * the device's log. Never waits for the device, but may run addr2line for a few seconds.
 */
ACCEL_API accel_status accel_device_print_report(accel_device *device, char **text, size_t *size);

#endif
