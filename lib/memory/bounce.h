/* SPDX-License-Identifier: MIT */
/* Small writes, which are copied aside when they are submitted and so need no thread. */
#ifndef MEMORY_BOUNCE_H
#define MEMORY_BOUNCE_H

#include "memory/transfer.h"

/* For a transfer that has been checked. False if it has to be a step after all. */
bool bounce_push(accel_queue *queue, accel_slice slice, const struct host_end *end,
		 accel_fence *fence, accel_status *status);

#endif
