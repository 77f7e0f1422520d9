/* SPDX-License-Identifier: MIT */
#include "core/step.h"

#include "memory/loss.h"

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

static void answer(const struct errand *errand, accel_status status, const char *message)
{
	accel_queue *queue = errand->queue;
	struct accel_completion *reply = &queue->ring.header->host_replies[errand - queue->errands];

	reply->status = status;
	if (status)
		snprintf(reply->message, sizeof(reply->message), "%s", message);
	/* Pairs with the device's acquire, and publishes what the step wrote. */
	accel_publish(&reply->seq, errand->ticket);
	queue_ring(queue);
}

bool step_is_unwanted(const struct step *step)
{
	return accel_ring_cancelled(&step->queue->ring, step->end.seq);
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
static void call_function(struct errand *errand)
{
	struct step *step = errand->step;
	accel_device *device = step->device;
	accel_queue *queue = errand->queue;
	char message[ACCEL_MESSAGE_SIZE] = "";
	accel_status status;

	queue->pins++;
	device_unlock(device);
	trace_enter_step(fence_span(0, (accel_fence){ queue, step->end.seq }));
	status = step->run(step, errand->number, message);
	message[sizeof(message) - 1] = '\0';
	if (status && !message[0])
		snprintf(message, sizeof(message), "a host call returned status %d and no message",
			 status);
	device_lock(device);

	if (!--queue->pins)
		pin(queue, 0);
	if (!queue->progress.withheld) {
		answer(errand, status, message);
	} else if (!queue->pins) {
		queue_end_withheld(queue);
		watch_flush(queue);
	}
}

/* It may have waited behind other tasks, while the command was cancelled or the device stopped. */
static void run_errand(struct errand *errand)
{
	struct step *step = errand->step;

	if (step->queue && step_is_unwanted(step))
		answer(errand, ACCEL_CANCELLED, "cancelled before it started");
	else if (step->queue && pin(step->queue, step->end.seq))
		call_function(errand);
	errand->step = NULL;
	/* A restarted device may have asked on this channel meanwhile. */
	if (!step->queue)
		step_serve(errand->queue);
	step_drop(step);
}

static void run_on_strand(struct task *task)
{
	struct errand *errand = container_of(task, struct errand, task);
	accel_device *device = errand->queue->object.device;

	device_lock(device);
	run_errand(errand);
	device_unlock(device);
}

static void run_on_worker(struct task *task)
{
	struct errand *errand = container_of(task, struct errand, task);

	run_errand(errand);
	queue_drop_locked(errand->queue);
}

static void post(struct errand *errand, struct step *step, uint32_t number)
{
	errand->step = step;
	errand->number = number;
	errand->task.run = step->pooled ? run_on_worker : run_on_strand;
	step->holds++;
	if (step->pooled) {
		queue_hold(errand->queue);
		workers_post(step->device, &errand->task);
	} else {
		executor_post(errand->queue, &errand->task);
	}
}

/* Only one command can be pinned, so a device that asks for the steps of two is not heard. */
static bool may_start(const accel_queue *queue, const struct step *step)
{
	for (size_t i = 0; i < ACCEL_HOST_CHANNELS; i++) {
		if (queue->errands[i].step && (queue->errands[i].step != step || !step->pooled))
			return false;
	}
	return step->run || step->resolved || step_is_unwanted(step);
}

static void serve(accel_queue *queue, size_t channel, uint64_t ticket)
{
	const struct accel_host_request *request = &queue->ring.header->host_requests[channel];
	struct errand *errand = &queue->errands[channel];
	struct step *step;

	if (ticket == errand->ticket || errand->step)
		return;
	/* If there is none, its submitter has yet to list it, and will come here afterwards. */
	step = find(queue, accel_read_once(&request->seq));
	if (!step || !may_start(queue, step))
		return;
	errand->queue = queue;
	errand->ticket = ticket;
	if (step->run)
		post(errand, step, accel_read_once(&request->step));
	else if (step->resolved)
		answer(errand, step->status, step->message);
	else
		answer(errand, ACCEL_CANCELLED, "cancelled while it waited");
}

bool step_holds_up(accel_queue *queue, uint64_t seq)
{
	const struct step *step = find(queue, seq);

	for (size_t i = 0; i < ACCEL_HOST_CHANNELS; i++) {
		if (queue->errands[i].step)
			return true;
	}
	return step && !step->run && !step->resolved && !step_is_unwanted(step);
}

/* The watches come after the tickets, so that the callbacks of earlier work precede a host call. */
static void serve_all(accel_queue *queue, bool flush)
{
	size_t count = list_empty(&queue->steps) ? 0 : ACCEL_HOST_CHANNELS;
	uint64_t tickets[ACCEL_HOST_CHANNELS];

	/* Pairs with the device's publishing of each request. */
	for (size_t i = 0; i < count; i++)
		tickets[i] = accel_acquire(&queue->ring.header->host_requests[i].ticket);
	if (flush)
		watch_flush(queue);
	for (size_t i = 0; i < count; i++)
		serve(queue, i, tickets[i]);
}

void step_serve(accel_queue *queue)
{
	serve_all(queue, false);
}

void step_attend(accel_queue *queue)
{
	serve_all(queue, true);
}

static void enlist(struct step *step, accel_fence fence)
{
	accel_queue *queue = fence.queue;
	char message[ERROR_SIZE];

	step->queue = queue;
	step->end = (struct watch){ .seq = fence.seq, .fire = command_ended };
	list_append(&queue->steps, &step->link);
	/* A fault may have come since it was pushed, and not found it. */
	if (fence.seq <= queue->progress.withheld ||
	    (queue_progress(queue) >= fence.seq &&
	     queue_judge(queue, fence.seq, message) == ACCEL_DEVICE_LOST))
		loss_mark_step(step);
	if (watch_add(queue, &step->end))
		step_attend(queue);
	else
		command_ended(&step->end);
}

accel_status step_push(accel_queue *queue, struct step *step, uint8_t op,
		       const struct object *target, const uint64_t *words, uint32_t count,
		       accel_fence *fence)
{
	struct command command = { op, target ? target->id : 0, words, count, step, target };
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
	status = queue_push_step(queue, &command, &pushed);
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
