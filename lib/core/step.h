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
	/* Runs on the queue's strand. NULL for a step that only waits for step_resolve(). */
	accel_status (*run)(struct step *step, uint32_t number, char *message);

	accel_device *device;
	accel_queue *queue; /* NULL once the command has ended */
	struct list link;   /* in queue->steps */
	struct watch end;
	struct task task;
	uint32_t number;
	uint32_t holds; /* besides the command's */

	bool resolved;
	accel_status status;
	char message[ACCEL_MESSAGE_SIZE];
};

/* queue_push() for a command with a step that has its device and run set, which it takes over even
 * if it fails. */
accel_status step_push(accel_queue *queue, struct step *step, uint8_t op, uint32_t object,
		       const uint64_t *words, uint32_t count, accel_fence *fence);

/* The rest under the device's lock. */

/* The device's latest request, and taking it up unless that has been done. */
uint64_t step_ticket(const accel_queue *queue);
void step_serve(accel_queue *queue, uint64_t ticket);

/* Gives a waiting step its answer. The first counts. */
void step_resolve(struct step *step, accel_status status, const char *format, const char *cause);

struct step *step_find(accel_queue *queue, uint64_t seq);
void step_drop(struct step *step);

#endif
