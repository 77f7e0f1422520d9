/* SPDX-License-Identifier: MIT */
#ifndef MONITOR_STATS_H
#define MONITOR_STATS_H

#include "core/array.h"

#include <accel/stats.h>

/* No two devices have the same pid and number, nor two queues. */
struct accel_stats {
	bool is_self;
	ARRAY_OF(accel_device_stats) devices;
	ARRAY_OF(accel_queue_stats) queues;
};

#endif
