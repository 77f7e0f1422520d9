/* SPDX-License-Identifier: MIT */
/*
 * A step: the host's part in a command. The device parks the queue and asks for it, and the host
 * answers, after running a function or after a fence that the device cannot see has ended.
 */
#ifndef CORE_STEP_H
#define CORE_STEP_H

#include "core/queue.h"

/* The first member of a block from malloc(), which is freed when the command has ended. */
struct step {
	/* Runs on the queue's strand, unless it is pooled. NULL for a step that only waits for a
	 * fence. */
	accel_status (*run)(struct step *step, uint32_t number, char *message);
	/*
	 * Runs there too, after the command has ended, or in a step_push() that fails. May be NULL.
	 */
	void (*finish)(struct step *step);

	accel_device *device;
	const accel_slice *slices; /* of that device: those that it reads, then those it writes */
	uint32_t arg_count;
	uint32_t slice_count;

	accel_queue *queue; /* NULL once the command has ended */
	struct list link;   /* in queue->steps */
	struct watch end;
	struct task last_task;
	bool pooled;	   /* its functions run on the device's workers, several at a time */
	atomic_uint holds; /* besides the command's */

	atomic_bool resolved; /* the fence has ended; publishes the two below */
	accel_status status;
	char message[ACCEL_MESSAGE_SIZE];
};

/* queue_push() for a command with a step that has its device and run set, which it takes over even
 * if it fails. */
accel_status step_push(accel_queue *queue, struct step *step, uint8_t op,
		       const struct object *target, const uint64_t *words, uint32_t count,
		       accel_fence *fence);

/* For a run that can give up half-way: whether it was cancelled, or the device has stopped. */
bool step_is_unwanted(const struct step *step);

/* Under the device's lock, unless the step has no run. */
void step_drop(struct step *step);

/* Under the device's lock: whether this command is waiting for the host. */
bool step_holds_up(accel_queue *queue, uint64_t seq);

/* Under the device's lock: takes its latest requests up, if there is anything to do. */
void step_serve(accel_queue *queue);

/* The same, after firing the queue's watches that are due. */
void step_attend(accel_queue *queue);

#endif
