/* SPDX-License-Identifier: MIT */
/* Waiting: spin while that is likely to pay, then sleep. */
#include "core/queue.h"

#define POLLS_PER_CLOCK_READ 32
#define MIN_SPIN_NS 2000u

/* Each look at `done` costs the device a cache miss, so a waiter that is far off looks less. */
#define MAX_PAUSES 64

static bool poll_briefly(accel_queue *queue, uint64_t seq)
{
	for (uint64_t pauses = 0; pauses < POLLS_PER_CLOCK_READ;) {
		uint64_t done = queue_peek(queue);

		if (done >= seq)
			return queue_progress(queue) >= seq;
		for (uint64_t i = earlier((seq - done + 1) / 2, MAX_PAUSES); i; i--, pauses++)
			accel_relax();
	}
	return false;
}

static bool spin(accel_queue *queue, uint64_t seq, uint64_t until)
{
	while (queue_worth_spinning(queue) && now_ns() < until) {
		if (poll_briefly(queue, seq))
			return true;
	}
	return false;
}

/* Spins longer if that would have avoided the sleep that just ended, and less if not. */
static void adapt_spin(accel_queue *queue, uint64_t waited)
{
	uint32_t limit = queue->object.device->spin_ns;
	uint32_t spin_ns = atomic_load_explicit(&queue->wait.spin_ns, memory_order_relaxed);

	if (waited < 2 * (uint64_t)limit)
		spin_ns = limit;
	else if (spin_ns / 2 >= MIN_SPIN_NS)
		spin_ns /= 2;
	atomic_store_explicit(&queue->wait.spin_ns, spin_ns, memory_order_relaxed);
}

/* The device wakes this thread itself. */
static accel_status sleep_on_line(accel_queue *queue, uint64_t seq, struct sleep *sleep)
{
	accel_status status = ACCEL_OK;
	bool ended = queue_arm(queue, ACCEL_LINE_WAITER, seq);

	while (!ended && !status) {
		status = sleep_on(sleep, queue->waiter_line);
		ended = queue_progress(queue) >= seq;
	}
	if (!ended)
		queue_arm(queue, ACCEL_LINE_WAITER, 0);
	return ended ? ACCEL_OK : status;
}

struct sleeper {
	struct watch watch;
	int event;
};

static void wake_sleeper(struct watch *watch)
{
	event_raise(container_of(watch, struct sleeper, watch)->event);
}

/* The service thread passes the wake-up on, so that each completion wakes only its own waiter. */
static accel_status sleep_on_watch(accel_queue *queue, uint64_t seq, struct sleep *sleep)
{
	struct sleeper sleeper = { { .seq = seq, .fire = wake_sleeper }, sleep_event() };
	accel_device *device = queue->object.device;
	accel_status status = ACCEL_OK;
	bool ended;

	device_lock(device);
	ended = !watch_add(queue, &sleeper.watch);
	device_unlock(device);
	while (!ended && !status) {
		status = sleep_on(sleep, sleeper.event);
		ended = queue_progress(queue) >= seq;
	}
	device_lock(device);
	watch_remove(&sleeper.watch);
	device_unlock(device);
	return ended ? ACCEL_OK : status;
}

accel_status queue_await(accel_queue *queue, uint64_t seq, uint64_t timeout_ns)
{
	uint32_t spin_ns = atomic_load_explicit(&queue->wait.spin_ns, memory_order_relaxed);
	struct sleep sleep = { .use_ring = queue->object.device->use_ring };
	accel_status status;
	uint64_t start;

	/* The usual wait ends here, without so much as a look at the clock. */
	if (timeout_ns && spin_ns && poll_briefly(queue, seq))
		return ACCEL_OK;
	if (queue_progress(queue) >= seq)
		return ACCEL_OK;
	if (!timeout_ns)
		return ACCEL_DEADLINE_EXCEEDED;

	start = now_ns();
	sleep.deadline = deadline_after(start, timeout_ns);
	if (spin_ns && spin(queue, seq, earlier(sleep.deadline, start + spin_ns)))
		return ACCEL_OK;

	atomic_fetch_add_explicit(&queue->wait.sleeps, 1, memory_order_relaxed);
	if (atomic_exchange(&queue->wait.line_taken, true)) {
		status = sleep_on_watch(queue, seq, &sleep);
	} else {
		status = sleep_on_line(queue, seq, &sleep);
		atomic_store(&queue->wait.line_taken, false);
	}
	if (spin_ns && !status)
		adapt_spin(queue, now_ns() - start);
	return status;
}

accel_status accel_wait(accel_fence fence, uint64_t timeout_ns)
{
	accel_queue *queue = fence.queue;
	accel_status status;

	if (!queue)
		return fail_null("the fence's queue");
	if (device_inherited(queue->object.device))
		return device_refuse(queue->object.device);
	if (fence.seq > queue_submitted(queue))
		return fail(ACCEL_INVALID_ARGUMENT, "fence %llu has not been submitted",
			    (unsigned long long)fence.seq);

	status = queue_await(queue, fence.seq, timeout_ns);
	if (status == ACCEL_INTERRUPTED)
		return fail(status, "interrupted while waiting; the work goes on");
	if (status)
		return fail(status, "the work did not end within the wait's timeout, and goes on");
	return queue_judge(queue, fence.seq);
}
