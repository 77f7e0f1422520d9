/* SPDX-License-Identifier: MIT */
/*
 * What follows a device's fault. The work in flight ends as ACCEL_DEVICE_LOST, the device restarts,
 * and every handle keeps working. A queue that lost work needs accel_queue_clear(), as after any
 * failure. Work that is submitted during a restart waits for it.
 *
 * The results of the work that was lost are lost too, and so is the device's own memory. Until such
 * bytes are written again, a submission that would read them fails with ACCEL_DATA_LOSS.
 */
#ifndef ACCEL_HEALTH_H
#define ACCEL_HEALTH_H

#include <accel/buffer.h>

enum {
	ACCEL_HEALTH_UP,
	ACCEL_HEALTH_RESTARTING,
	ACCEL_HEALTH_DOWN, /* until accel_device_restart() */
};

typedef struct accel_health {
	size_t struct_size;
	uint32_t state;		 /* ACCEL_HEALTH_* */
	uint32_t refused_thunks; /* that kept crashing, or could not be made again */
	uint64_t faults;	 /* times that the device stopped */
	uint64_t restarts;	 /* times that it came back */
	uint64_t lost_buffers;	 /* that have a lost byte */
	uint64_t lost_bytes;
	uint64_t fault_ns;		/* of the latest fault, on CLOCK_MONOTONIC; or 0 */
	char cause[ACCEL_MESSAGE_SIZE]; /* of that fault; or "" */
} accel_health;

/* Never waits for the device. */
ACCEL_API accel_status accel_device_get_health(accel_device *device, accel_health *health);

/* Stores up to `capacity` of the buffers that have a lost byte, and counts them all. */
ACCEL_API accel_status accel_device_get_lost(accel_device *device, accel_buffer **buffers,
					     size_t capacity, size_t *count);

/*
 * Restarts the device now, and waits for up to control_timeout_ns until it is back. If it is up,
 * this is a fault like any other.
 */
ACCEL_API accel_status accel_device_restart(accel_device *device);

/* ACCEL_DATA_LOSS if a byte of the slice is lost. */
ACCEL_API accel_status accel_slice_check(accel_slice slice);

/* Takes the slice's bytes as good: the host has written them itself, or they do not matter. */
ACCEL_API accel_status accel_slice_accept(accel_slice slice);

#endif
