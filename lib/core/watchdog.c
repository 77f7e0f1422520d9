/* SPDX-License-Identifier: MIT */
#include "core/command.h"
#include "core/step.h"
#include "thunk/thunk.h"

#include <stdio.h>
#include <sys/timerfd.h>

/* A hang is ended within two ticks of its limit. */
#define TICKS_PER_LIMIT 8
#define MIN_PERIOD ACCEL_MILLISECOND
#define MAX_PERIOD ACCEL_SECOND

accel_status watchdog_open(accel_device *device)
{
	struct watchdog *watchdog = &device->watchdog;

	watchdog->timer =
		fd_above_stdio(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
	if (watchdog->timer < 0)
		return fail_errno(errno, "cannot create a timer");
	watchdog_expect(watchdog, device->options.watchdog_ns);
	return ACCEL_OK;
}

void watchdog_close(struct watchdog *watchdog)
{
	fd_close(&watchdog->timer);
}

static void set_timer(struct watchdog *watchdog, uint64_t period)
{
	struct timespec time = { (time_t)(period / NS_PER_SECOND), (long)(period % NS_PER_SECOND) };

	if (!timerfd_settime(watchdog->timer, 0, &(struct itimerspec){ time, time }, NULL))
		watchdog->ticking = period;
}

void watchdog_expect(struct watchdog *watchdog, uint64_t limit_ns)
{
	uint64_t period = earlier(limit_ns / TICKS_PER_LIMIT, MAX_PERIOD);

	if (period < MIN_PERIOD)
		period = MIN_PERIOD;
	if (limit_ns == ACCEL_FOREVER || (watchdog->period && watchdog->period <= period))
		return;
	watchdog->period = period;
	set_timer(watchdog, period);
}

void watchdog_wake(struct watchdog *watchdog)
{
	if (!watchdog->ticking && watchdog->period)
		set_timer(watchdog, watchdog->period);
}

void watchdog_note_request(accel_device *device)
{
	device->watchdog.heard_request = true;
	watchdog_wake(&device->watchdog);
}

/* Whether the queue's first unfinished command is waiting for something other than the device. */
static bool is_excused(accel_queue *queue, const struct command *command)
{
	const struct object *awaited = NULL;

	if (command->op == ACCEL_OP_WAIT && command->word_count)
		awaited = object_find(queue->object.device, OBJECT_QUEUE, command->object);
	if (awaited)
		return queue_progress(container_of(awaited, accel_queue, object)) <
		       command->words[0];
	return step_holds_up(queue, command->seq);
}

static void convict(accel_queue *queue, const struct command *command, const accel_thunk *thunk,
		    uint64_t limit)
{
	accel_device *device = queue->object.device;
	struct watchdog *watchdog = &device->watchdog;

	if (thunk)
		error_set("kernel '%.100s'", thunk->target);
	else
		error_set("%s", command_noun(command->op));
	snprintf(watchdog->verdict, sizeof(watchdog->verdict),
		 "%.120s, fence %llu on queue %u, passed the watchdog's limit of %g s",
		 error_message(), (unsigned long long)command->seq, queue->number,
		 (double)limit / ACCEL_SECOND);
	/* In an injected hang the device does not show the thunk as running. */
	watchdog->culprit = thunk && thunk == command_running_thunk(queue) ? thunk->object.id : 0;
	device_fault(device, watchdog->verdict);
}

/* Returns whether the queue has had any work since the previous tick. */
static bool look_at(accel_queue *queue, uint64_t elapsed)
{
	struct sighting before = queue->sighting;
	struct sighting *now = &queue->sighting;
	uint64_t limit = queue->object.device->options.watchdog_ns;
	uint64_t words[ACCEL_MAX_WORDS];
	struct command command;
	accel_thunk *thunk;

	*now = (struct sighting){ queue_submitted(queue), queue_progress(queue),
				  accel_read_once(&queue->ring.header->running) };
	if (now->ended >= now->submitted)
		return now->submitted != before.submitted;
	command_read(queue, now->ended + 1, words, &command);
	now->timed = !is_excused(queue, &command);
	if (!now->timed || !before.timed || now->ended != before.ended ||
	    now->running != before.running)
		return true;

	now->stuck_ns = before.stuck_ns + elapsed;
	thunk = command.op == ACCEL_OP_CALL ? thunk_find(queue->object.device, command.object)
					    : command_running_thunk(queue);
	if (thunk && thunk->watchdog_ns && !(queue->object.device->name.aids & ACCEL_HELLO_DEBUG))
		limit = thunk->watchdog_ns;
	if (now->stuck_ns >= limit)
		convict(queue, &command, thunk, limit);
	return true;
}

/* Loading a module may take long however quick its kernels are. */
static void look_at_request(accel_device *device, uint64_t elapsed)
{
	struct watchdog *watchdog = &device->watchdog;
	uint64_t limit = device->options.watchdog_ns;

	if (limit < device->options.control_timeout_ns)
		limit = device->options.control_timeout_ns;
	watchdog->request_ns = watchdog->heard_request ? 0 : watchdog->request_ns + elapsed;
	if (watchdog->request_ns < limit)
		return;
	snprintf(watchdog->verdict, sizeof(watchdog->verdict),
		 "creating or destroying an object passed the watchdog's limit of %g s",
		 (double)limit / ACCEL_SECOND);
	watchdog->culprit = 0;
	device_fault(device, watchdog->verdict);
}

/* The next submit takes the slow path, which starts the timer again. */
static void fall_asleep(accel_device *device)
{
	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		accel_queue *queue = device->queues[i];

		if (!queue)
			continue;
		queue_divert(queue);
		if (queue_submitted(queue) != queue->sighting.submitted)
			return;
	}
	set_timer(&device->watchdog, 0);
}

void watchdog_tick(accel_device *device, bool request_is_out)
{
	struct watchdog *watchdog = &device->watchdog;
	bool up = device->recovery.state == ACCEL_HEALTH_UP;
	bool busy = request_is_out || device->recovery.state == ACCEL_HEALTH_RESTARTING;
	uint64_t now = now_ns();
	/* If the host was kept from running, as in a frozen container, then so was the device. */
	uint64_t elapsed = earlier(now - watchdog->ticked_at, 2 * watchdog->period);
	uint64_t expirations;

	if (read(watchdog->timer, &expirations, sizeof(expirations)) < 0)
		return;
	watchdog->ticked_at = now;
	if (request_is_out && !atomic_load(&device->fault))
		look_at_request(device, elapsed);
	watchdog->heard_request = false;
	for (uint32_t i = 0; up && i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i] && !atomic_load(&device->fault))
			busy |= look_at(device->queues[i], elapsed);
	}
	if (device->recovery.state == ACCEL_HEALTH_DOWN)
		set_timer(watchdog, 0);
	else if (!busy && !atomic_load(&device->fault))
		fall_asleep(device);
}
