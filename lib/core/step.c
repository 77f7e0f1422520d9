/* SPDX-License-Identifier: MIT */
#include "core/step.h"

#include <stdio.h>
#include <stdlib.h>

void step_drop(struct step *step)
{
	if (atomic_fetch_sub(&step->holds, 1))
		return;
	if (step->run)
		executor_withdraw(step->device);
	free(step);
}

static void run_finish(struct task *task)
{
	struct step *step = container_of(task, struct step, last_task);
	accel_device *device = step->device;

	step->finish(step);
	device_lock(device);
	step_drop(step);
	device_unlock(device);
}

static void command_ended(struct watch *watch)
{
	struct step *step = container_of(watch, struct step, end);
	accel_queue *queue = step->queue;

	list_remove(&step->link);
	step->queue = NULL;
	step->last_task.run = run_finish;
	if (step->finish)
		executor_post(queue, &step->last_task);
	else
		step_drop(step);
}

static struct step *find(accel_queue *queue, uint64_t seq)
{
	for (struct list *link = queue->steps.next; link != &queue->steps; link = link->next) {
		struct step *step = container_of(link, struct step, link);

		if (step->end.seq == seq)
			return step;
	}
	return NULL;
}

static void answer(accel_queue *queue, accel_status status, const char *message)
{
	struct accel_completion *reply = &queue->ring.header->host_reply;

	reply->status = status;
	if (status)
		snprintf(reply->message, sizeof(reply->message), "%s", message);
	/* Pairs with the device's acquire, and publishes what the step wrote. */
	accel_publish(&reply->seq, queue->ticket);
	event_raise(queue->doorbell);
}

static bool is_cancelled(const struct step *step)
{
	return accel_ring_cancelled(&step->queue->ring, step->end.seq);
}

bool step_is_unwanted(const struct step *step)
{
	bool unwanted;

	device_lock(step->device);
	unwanted = step->device->ended || is_cancelled(step);
	device_unlock(step->device);
	return unwanted;
}

/*
 * While its function runs, a command must not end, whatever the device says or suffers, or its
 * buffers could be freed beneath it. seq 0 lifts that. False if the command has ended already.
 */
static bool pin(accel_queue *queue, uint64_t seq)
{
	bool pinned;

	pthread_mutex_lock(&queue->progress.lock);
	pinned = queue->progress.ended < seq;
	queue->progress.on_host = pinned ? seq : 0;
	pthread_mutex_unlock(&queue->progress.lock);
	return pinned;
}

/* Called and returns with the lock held, and with the command pinned. */
static void call_function(struct step *step)
{
	accel_device *device = step->device;
	accel_queue *queue = step->queue;
	char message[ACCEL_MESSAGE_SIZE] = "";
	accel_status status;

	device_unlock(device);
	status = step->run(step, step->number, message);
	message[sizeof(message) - 1] = '\0';
	if (status && !message[0])
		snprintf(message, sizeof(message), "a host call returned status %d and no message",
			 status);
	device_lock(device);

	pin(queue, 0);
	if (device->ended) {
		queue_abandon(queue);
		watch_flush(queue);
	} else {
		answer(queue, status, message);
	}
}

/* It may have waited behind callbacks, while the command was cancelled or the device stopped. */
static void run_step(struct task *task)
{
	struct step *step = container_of(task, struct step, task);
	accel_device *device = step->device;

	device_lock(device);
	if (step->queue && is_cancelled(step))
		answer(step->queue, ACCEL_CANCELLED, "cancelled before it started");
	else if (step->queue && pin(step->queue, step->end.seq))
		call_function(step);
	step->posted = false;
	step_drop(step);
	device_unlock(device);
}

static uint64_t latest_ticket(const accel_queue *queue)
{
	/* Pairs with the device's publishing of its request. */
	return list_empty(&queue->steps) ? queue->ticket
					 : accel_acquire(&queue->ring.header->host_request.ticket);
}

static void serve(accel_queue *queue, uint64_t ticket)
{
	const struct accel_ring_header *header = queue->ring.header;
	struct step *step;

	if (ticket == queue->ticket || queue->object.device->ended)
		return;
	/* If there is none, its submitter has yet to list it, and will come here afterwards. */
	step = find(queue, accel_read_once(&header->host_request.seq));
	if (!step || step->posted || !(step->run || step->resolved || is_cancelled(step)))
		return;
	queue->ticket = ticket;
	if (step->run) {
		step->number = accel_read_once(&header->host_request.step);
		step->posted = true;
		step->holds++;
		executor_post(queue, &step->task);
	} else if (step->resolved) {
		answer(queue, step->status, step->message);
	} else {
		answer(queue, ACCEL_CANCELLED, "cancelled while it waited");
	}
}

void step_serve(accel_queue *queue)
{
	serve(queue, latest_ticket(queue));
}

/* In this order, so that the callbacks of earlier work precede a host call. */
void step_attend(accel_queue *queue)
{
	uint64_t ticket = latest_ticket(queue);

	watch_flush(queue);
	serve(queue, ticket);
}

static void enlist(struct step *step, accel_fence fence)
{
	accel_queue *queue = fence.queue;

	step->queue = queue;
	step->task.run = run_step;
	step->end = (struct watch){ .seq = fence.seq, .fire = command_ended };
	list_append(&queue->steps, &step->link);
	if (watch_add(queue, &step->end))
		step_attend(queue);
	else
		command_ended(&step->end);
}

accel_status step_push(accel_queue *queue, struct step *step, uint8_t op, uint32_t object,
		       const uint64_t *words, uint32_t count, accel_fence *fence)
{
	accel_device *device = queue->object.device;
	accel_status status = ACCEL_OK;
	accel_fence pushed;

	if (step->run) {
		device_lock(device);
		status = executor_promise(device);
		device_unlock(device);
	}
	if (status) {
		if (step->finish)
			step->finish(step);
		free(step);
		return status;
	}
	queue_hold(queue);
	status = queue_push(queue, op, object, words, count, &pushed);
	if (!status && fence)
		*fence = pushed;
	if (status && step->finish)
		step->finish(step);

	device_lock(device);
	if (status)
		step_drop(step);
	else
		enlist(step, pushed);
	queue_drop_locked(queue);
	device_unlock(device);
	return status;
}
