/* SPDX-License-Identifier: MIT */
/*
 * Holding work to the lost bytes. They are good again once a command that writes them has
 * succeeded. Until then only work that is ordered after it may read them, as that shares its fate.
 */
#ifndef MEMORY_REWRITE_H
#define MEMORY_REWRITE_H

#include "core/queue.h"

/*
 * Under the device's lock and the queue's submit lock, for the command that is pushed next. Fails
 * if it would read a lost byte.
 */
accel_status rewrites_admit(accel_queue *queue, const struct command *command);

/* Needs no lock. False if rewrites_admit() would have nothing to do while these bytes are lost. */
bool rewrites_concern(const struct ranges *lost, const struct command *command);

/* Under the device's lock: brings device->lost up to date with the rewrites that have ended. */
void rewrites_settle(accel_device *device);

#endif
