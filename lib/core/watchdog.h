/* SPDX-License-Identifier: MIT */
/*
 * The watchdog. The service thread looks at each queue at every tick of a timer, so it costs the
 * fast path nothing and needs no help from the device. The timer stops while the device is idle.
 */
#ifndef CORE_WATCHDOG_H
#define CORE_WATCHDOG_H

#include <accel/base.h>

/* Under the device's lock. */
struct watchdog {
	int timer;
	bool ticking;
	bool heard_request; /* since the latest tick */
	uint64_t period;    /* 0 while there is no limit to enforce */
	uint64_t ticked_at;
	uint64_t request_ns; /* that the device has spent on its request */
	uint32_t culprit;    /* the id of the thunk that the verdict names, or 0 */
	char verdict[ACCEL_MESSAGE_SIZE];
};

/* A queue as the latest tick found it. */
struct sighting {
	uint64_t submitted;
	uint64_t ended;
	uint64_t running;
	uint64_t stuck_ns;
	bool timed;
};

accel_status watchdog_open(accel_device *device);
void watchdog_close(struct watchdog *watchdog);

/* The rest are called under the lock. */

/* Has it tick often enough for this limit. */
void watchdog_expect(struct watchdog *watchdog, uint64_t limit_ns);

/* There is work. */
void watchdog_wake(struct watchdog *watchdog);

/* A request is being sent. */
void watchdog_note_request(accel_device *device);

/* The timer may have expired. It calls device_fault() if a limit has passed. */
void watchdog_tick(accel_device *device, bool request_is_out);

#endif
