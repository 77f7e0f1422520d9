/* SPDX-License-Identifier: MIT */
/*
 * The bytes that faults have cost. Work is held to them as it is submitted: it may not read one,
 * and those that it writes are good again. All of it happens under the device's lock.
 */
#ifndef MEMORY_LOSS_H
#define MEMORY_LOSS_H

#include "core/queue.h"

/* Loses what the device's own memory held, or with `writable` all that the device could write. */
void loss_mark_memory(accel_device *device, bool writable);

/* Loses the results of the commands that the device has left unfinished, or of one step. */
void loss_mark_unfinished(accel_queue *queue);
void loss_mark_step(const struct step *step);

/* Fails if the command would read a lost byte. If it will run, its results are then good. */
accel_status loss_admit(accel_device *device, const struct command *command, bool will_run);

/* Nobody cares any more what a block held. */
void loss_forget(accel_device *device, const struct block *block);

/* Stores up to `capacity` of the buffers that have a lost byte, and returns how many there are. */
size_t loss_list(const accel_device *device, accel_buffer **buffers, size_t capacity,
		 uint64_t *bytes);

/* Of a slice, and of its part of any mirror. */
uint64_t loss_count(accel_slice slice);
bool loss_accept(accel_slice slice);

#endif
