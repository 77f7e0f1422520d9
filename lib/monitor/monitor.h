/* SPDX-License-Identifier: MIT */
/*
 * The monitor: a page and a thread that let others watch this process while it has a device open.
 */
#ifndef MONITOR_MONITOR_H
#define MONITOR_MONITOR_H

#include <accel/base.h>

struct report;

/* Neither can fail, and the second may come without the first. Hold no lock. */
void monitor_add_device(accel_device *device);
void monitor_remove_device(accel_device *device);

/* Describes the open devices. */
void monitor_report(struct report *report);

#endif
