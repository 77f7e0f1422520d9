/* SPDX-License-Identifier: MIT */
#ifndef MONITOR_REPORT_H
#define MONITOR_REPORT_H

#include "monitor/page.h"

/* The report may be in the page, so what is written there is never read back. */
struct report_writer {
	struct report *report;
	uint32_t device_count;
	uint32_t queue_count;
};

/* Adds a device and its queues, as far as there is room. Takes the device's lock. */
void report_device(struct report_writer *writer, accel_device *device);

/* Estimates on_node[] at a cost that does not grow with the memory. Takes the device's lock. */
void report_nodes(accel_device *device, uint64_t on_node[static ACCEL_MAX_NUMA_NODES]);

#endif
