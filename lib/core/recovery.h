/* SPDX-License-Identifier: MIT */
/* Bringing a device back after a fault. All of it happens under the device's lock. */
#ifndef CORE_RECOVERY_H
#define CORE_RECOVERY_H

#include "transport/transport.h"

#include <accel/health.h>

struct recovery {
	uint32_t state;	    /* ACCEL_HEALTH_* */
	bool possible;	    /* the device has worked once */
	bool wanted;	    /* the coming fault is accel_device_restart()'s */
	uint32_t streak;    /* faults in quick succession */
	uint32_t shortages; /* restarts in a row that lacked the resources for an object */
	uint32_t refused_thunks;
	uint64_t faults;
	uint64_t restarts;
	uint64_t fault_ns;
	uint64_t due;			  /* when to start it again; or NEVER */
	size_t unanswered;		  /* of the requests that make its objects again */
	char failure[ACCEL_MESSAGE_SIZE]; /* why a restart is about to be given up */
};

/* The device has stopped unbidden: ends its work, and prepares its return. Then fire watches. */
void recovery_begin(accel_device *device, const struct ending *ending);

/* It has stopped for good: cancels its work. Then fire watches. */
void recovery_end(accel_device *device);

/* For the service thread, lock or no lock: this restart has failed, which counts as a fault. */
void recovery_give_up(accel_device *device, const char *why);

/* The object that a restarting device is making again, or NULL. */
struct object *recovery_object_in_hand(const accel_device *device);

/* Writes why it stopped to cause[ACCEL_MESSAGE_SIZE], and holds that against any culprit. */
void fault_examine(accel_device *device, const struct ending *ending, char *cause);

#endif
