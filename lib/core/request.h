/* SPDX-License-Identifier: MIT */
/* Control requests. They wait in a list, from which the service thread sends one at a time. */
#ifndef CORE_REQUEST_H
#define CORE_REQUEST_H

#include "core/list.h"
#include "transport/transport.h"

#include <accel/base.h>

struct block;

struct request {
	struct list link; /* in device->requests */
	struct message message;
	struct caller *caller; /* the thread that waits for the reply, if one does */
	/* Runs under the lock, unless it is NULL. A NULL reply means that the device has gone. */
	void (*ended)(struct request *request, struct accel_reply *reply);
};

/* Control memory for its data. heap_free() it when the request has ended. */
accel_status request_alloc_data(accel_device *device, struct request *request, uint64_t size,
				struct block **block);

/* Sends it and waits. reply may be NULL. After a failure it may still be under way. */
accel_status request_call(accel_device *device, struct request *request, struct accel_reply *reply);

/* The rest are called under the device's lock. */

void request_post(accel_device *device, struct request *request);

/* NULL if there is none. */
struct request *request_oldest(const accel_device *device);

void request_end_oldest(accel_device *device, struct accel_reply *reply);

#endif
