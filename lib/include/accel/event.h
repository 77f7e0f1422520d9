/* SPDX-License-Identifier: MIT */
/* An event: a fence that the host ends, once. It takes no fd and sends the device nothing. */
#ifndef ACCEL_EVENT_H
#define ACCEL_EVENT_H

#include <accel/fence.h>

/* Its callbacks run on the device's threads. Otherwise it does not depend on the device's fate. */
ACCEL_API accel_status accel_event_create(accel_device *device, accel_event **event);

/* Never blocks. If it has not been signalled, it ends as ACCEL_CANCELLED. */
ACCEL_API void accel_event_destroy(accel_event *event);

/* For any call that takes a fence, except accel_poll(). */
ACCEL_API accel_fence accel_event_fence(accel_event *event);

/* Ends it with ACCEL_OK, or with a failure as a kernel's. message may be NULL. */
ACCEL_API accel_status accel_event_signal(accel_event *event, accel_status status,
					  const char *message);

#endif
