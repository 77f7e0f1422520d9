/* SPDX-License-Identifier: MIT */
/*
 * A device takes work throughout a restart: its rings are made fresh before anyone hears of the
 * fault, and the requests that make its objects again go ahead of all others. Queues are held until
 * the last of those has been answered.
 */
#include "core/queue.h"
#include "memory/loss.h"

#include <stdio.h>
#include <string.h>

/* The second restart waits this long, and each later one twice as long as the one before. */
#define FIRST_BACKOFF (10 * ACCEL_MILLISECOND)
#define MAX_DOUBLINGS 30

/* A device that lasts this long starts afresh. */
#define CALM (10 * ACCEL_SECOND)

/* Restarts that are given up for lack of resources, before what does not fit is refused. */
#define MAX_SHORTAGES 3

static void count_answer(accel_device *device)
{
	if (--device->recovery.unanswered || atomic_load(&device->fault))
		return;
	device->recovery.state = ACCEL_HEALTH_UP;
	device->recovery.restarts++;
	device->recovery.shortages = 0;
	queues_for_each(device, queue_let_start);
	device_wake_sleepers(device);
}

void recovery_give_up(accel_device *device, const char *why)
{
	struct recovery *recovery = &device->recovery;

	snprintf(recovery->failure, sizeof(recovery->failure), "it could not be restarted: %.400s",
		 why);
	device_fault(device, recovery->failure);
}

static void greeted_again(struct request *request, struct accel_reply *reply)
{
	accel_device *device = container_of(request, accel_device, hello);

	if (!reply)
		return;
	if (reply->status)
		recovery_give_up(device, reply->message);
	count_answer(device);
}

/* A refusal is for good, and a shortage may pass. After one, what follows fails too. */
static bool deserves_another_try(accel_device *device, accel_status status)
{
	return atomic_load(&device->fault) ||
	       (status == ACCEL_RESOURCE_EXHAUSTED && device->recovery.shortages++ < MAX_SHORTAGES);
}

static void created_again(struct request *request, struct accel_reply *reply)
{
	struct object *object = container_of(request, struct object, create);
	enum object_kind kind = object->type->kind;
	char why[ERROR_SIZE];

	if (!reply)
		return;
	if (reply->status && (kind == OBJECT_ARENA || kind == OBJECT_QUEUE ||
			      deserves_another_try(object->device, reply->status))) {
		recovery_give_up(object->device, reply->message);
	} else if (reply->status) {
		snprintf(why, sizeof(why), "one of the device's %s did not survive a restart: %s",
			 object->type->plural, reply->message);
		object_refuse(object, why);
	}
	count_answer(object->device);
}

struct object *recovery_object_in_hand(const accel_device *device)
{
	struct request *request = request_oldest(device);

	if (!request || request->ended != created_again)
		return NULL;
	return container_of(request, struct object, create);
}

static void plan_restart(accel_device *device, uint64_t due)
{
	struct recovery *recovery = &device->recovery;

	recovery->state = ACCEL_HEALTH_RESTARTING;
	recovery->due = due;
	recovery->unanswered = 1;
	device->state = ACCEL_OK;
	device->hello.ended = greeted_again;
	request_post(device, &device->hello);
	for (struct list *link = device->objects.next; link != &device->objects;
	     link = link->next) {
		struct object *object = container_of(link, struct object, link);

		object_share_description(object);
		object->create.ended = created_again;
		request_post(device, &object->create);
		recovery->unanswered++;
	}
}

static uint64_t back_off(accel_device *device, uint64_t now)
{
	struct recovery *recovery = &device->recovery;

	if (now - earlier(recovery->due, now) > CALM)
		recovery->streak = 0;
	if (!recovery->streak++)
		return 0;
	return earlier(FIRST_BACKOFF << earlier(recovery->streak - 2, MAX_DOUBLINGS),
		       device->options.max_backoff_ns);
}

static void end_work(accel_device *device, accel_status status, const char *cause)
{
	device->recovery.state = ACCEL_HEALTH_DOWN;
	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i])
			queue_abandon(device->queues[i], status, cause);
	}
	while (!list_empty(&device->requests))
		request_end_oldest(device, NULL);
	device_wake_sleepers(device);
}

static void refresh_page(accel_device *device)
{
	struct accel_device_page *page = device->transport->page.base;

	memset(&page->crash, 0, sizeof(page->crash));
	source_mend(&page->log);
}

/* The device has stopped, so whoever sees a failure may reuse the buffers. */
void recovery_begin(accel_device *device, const struct ending *ending)
{
	struct recovery *recovery = &device->recovery;
	bool restarts =
		recovery->possible && !device->state && !device->transport->removed &&
		(recovery->wanted || !(device->options.flags & ACCEL_DEVICE_MANUAL_RESTART));
	char cause[ACCEL_MESSAGE_SIZE];
	uint64_t now = now_ns();

	/* Submits now wait for the lock, so none that follows a failure shares its fate. */
	queues_for_each(device, queue_divert);
	fault_examine(device, ending, cause);
	report_note_fault(device, cause);
	pthread_mutex_lock(&device->cause_lock);
	memcpy(device->cause, cause, sizeof(cause));
	pthread_mutex_unlock(&device->cause_lock);
	if (!restarts && !device->state)
		device->state = ACCEL_DEVICE_LOST;
	recovery->faults++;
	recovery->fault_ns = now;

	loss_mark_fault(device);
	end_work(device, ACCEL_DEVICE_LOST, cause);
	tally_error(&device->tally, 0, ACCEL_DEVICE_LOST, cause);
	refresh_page(device);
	atomic_store(&device->fault, NULL);

	if (restarts)
		plan_restart(device, recovery->wanted ? now : now + back_off(device, now));
	else
		recovery->due = NEVER;
	recovery->wanted = false;
}

void recovery_end(accel_device *device)
{
	char cause[ACCEL_MESSAGE_SIZE];

	snprintf(cause, sizeof(cause), "device '%s' was closed before the work ended",
		 device->name.text);
	device->ended = true;
	queues_for_each(device, queue_divert);
	end_work(device, ACCEL_CANCELLED, cause);
}

/* context: the counts at which it has neither come back nor failed to. */
static bool is_settled(const accel_device *device, const void *context)
{
	const struct recovery *before = context;

	return device->recovery.restarts > before->restarts ||
	       device->recovery.faults > before->faults || device->ended;
}

static void restart_now(accel_device *device)
{
	struct recovery *recovery = &device->recovery;

	if (recovery->state == ACCEL_HEALTH_UP) {
		recovery->wanted = true;
		device_fault(device, "accel_device_restart() was called");
	} else if (recovery->state == ACCEL_HEALTH_DOWN) {
		plan_restart(device, now_ns());
	} else {
		recovery->due = earlier(recovery->due, now_ns());
	}
	device_wake_service(device);
}

accel_status accel_device_restart(accel_device *device)
{
	struct recovery before;
	accel_status status;

	if (!device || device_inherited(device))
		return device_refuse(device);
	device_lock(device);
	/* A callback may get here while the device is being closed. */
	if (device->state == ACCEL_FAILED_PRECONDITION) {
		status = device_refuse(device);
		device_unlock(device);
		return status;
	}
	before = device->recovery;
	before.faults += before.state == ACCEL_HEALTH_UP;
	restart_now(device);
	status = device_await(device, deadline_after(now_ns(), device->options.control_timeout_ns),
			      is_settled, &before);
	if (status == ACCEL_INTERRUPTED)
		error_set("interrupted while waiting for the device; the restart goes on");
	else if (status)
		error_set("the device did not come back within %g s; the restart goes on",
			  (double)device->options.control_timeout_ns / ACCEL_SECOND);
	else if (device->recovery.restarts == before.restarts)
		status = device_refuse(device);
	device_unlock(device);
	return status;
}
