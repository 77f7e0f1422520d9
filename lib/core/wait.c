/* SPDX-License-Identifier: MIT */
/* Waiting: spin while that is likely to pay, then sleep. */
#include "common/cpu.h"
#include "core/queue.h"

#include <stdlib.h>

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

static void adapt_spin(accel_queue *queue, uint64_t waited)
{
	uint32_t limit = atomic_load_explicit(&queue->wait.spin_limit, memory_order_relaxed);
	uint32_t spin_ns = atomic_load_explicit(&queue->wait.spin_ns, memory_order_relaxed);

	atomic_store_explicit(&queue->wait.spin_ns, next_spin_ns(spin_ns, limit, waited),
			      memory_order_relaxed);
}

void accel_queue_set_spin(accel_queue *queue, uint64_t spin_ns)
{
	const accel_device *device = queue ? queue->object.device : NULL;
	uint32_t limit = (uint32_t)earlier(spin_ns, MAX_SPIN_US * UINT64_C(1000));

	if (!device || !device->spin_ns || device->name.spin_us != SPIN_UNSET)
		return;
	if (atomic_exchange(&queue->wait.spin_limit, limit) != limit)
		queue->wait.spin_ns = limit;
}

/* The device wakes this thread itself. */
static accel_status sleep_directly(accel_queue *queue, uint64_t seq, struct sleep *sleep)
{
	accel_device *device = queue->object.device;
	accel_status status = ACCEL_OK;
	bool ended = queue_arm(queue, ACCEL_LINE_WAITER, seq);

	while (!ended && !status) {
		status = sleep_on_line(sleep, device->transport,
				       queue_line(queue, queue->waiter_line), device->use_ring);
		ended = queue_progress(queue) >= seq;
	}
	if (!ended)
		queue_arm(queue, ACCEL_LINE_WAITER, 0);
	return status == ACCEL_INTERRUPTED || !ended ? status : ACCEL_OK;
}

/* The index of the first that has ended, or count. */
static size_t first_ended(const accel_fence *fences, size_t count)
{
	size_t i = 0;

	while (i < count && queue_progress(fences[i].queue) < fences[i].seq)
		i++;
	return i;
}

struct sleeper {
	struct watch watch;
	struct sleep *sleep;
};

static void wake_sleeper(struct watch *watch)
{
	sleep_wake(container_of(watch, struct sleeper, watch)->sleep);
}

/* Service threads pass the wake-up on, so that each completion wakes only its own waiter. */
static accel_status sleep_on_watches(const accel_fence *fences, struct sleeper *sleepers,
				     size_t count, struct sleep *sleep)
{
	accel_status status = ACCEL_OK;

	for (size_t i = 0; i < count; i++) {
		sleepers[i] =
			(struct sleeper){ { .seq = fences[i].seq, .fire = wake_sleeper }, sleep };
		device_lock(fences[i].queue->object.device);
		watch_add(fences[i].queue, &sleepers[i].watch);
		device_unlock(fences[i].queue->object.device);
	}
	while (!status && first_ended(fences, count) == count)
		status = sleep_until_woken(sleep);
	for (size_t i = 0; i < count; i++) {
		device_lock(fences[i].queue->object.device);
		watch_remove(&sleepers[i].watch);
		device_unlock(fences[i].queue->object.device);
	}
	return status;
}

accel_status queue_await(accel_queue *queue, uint64_t seq, struct sleep *sleep)
{
	uint32_t spin_ns = atomic_load_explicit(&queue->wait.spin_ns, memory_order_relaxed);
	accel_status status;
	uint64_t start;

	if (queue_progress(queue) >= seq)
		return ACCEL_OK;
	start = now_ns();
	if (start >= sleep->deadline)
		return ACCEL_DEADLINE_EXCEEDED;
	if (spin_ns && spin(queue, seq, earlier(sleep->deadline, start + spin_ns)))
		return ACCEL_OK;

	atomic_fetch_add_explicit(&queue->wait.sleeps, 1, memory_order_relaxed);
	if (queue->is_event || atomic_exchange(&queue->wait.line_taken, true)) {
		status = sleep_on_watches(&(accel_fence){ queue, seq }, &(struct sleeper){ 0 }, 1,
					  sleep);
	} else {
		status = sleep_directly(queue, seq, sleep);
		atomic_store(&queue->wait.line_taken, false);
	}
	if (spin_ns && !status)
		adapt_spin(queue, now_ns() - start);
	return status;
}

static accel_status not_yet(accel_status status)
{
	if (status == ACCEL_INTERRUPTED)
		return fail(status, "interrupted while waiting; the work goes on");
	return fail(status, "the work did not end within the wait's timeout, and goes on");
}

static accel_status hold_all(const accel_fence *fences, size_t count)
{
	if (count && !fences)
		return fail(ACCEL_INVALID_ARGUMENT, "the array of fences is NULL");
	for (size_t i = 0; i < count; i++) {
		accel_status status = fence_check(fences[i]);

		if (status)
			return fail(status, "fence %zu: %s", i, error_message());
	}
	for (size_t i = 0; i < count; i++)
		queue_hold(fences[i].queue);
	return ACCEL_OK;
}

static void drop_all(const accel_fence *fences, size_t count)
{
	for (size_t i = 0; i < count; i++)
		queue_drop(fences[i].queue);
}

/* While the fence's queue is held. */
static void trace_wait(uint64_t began, accel_fence fence, accel_status status)
{
	struct span span = fence_span(ACCEL_TRACE_WAIT, fence);

	span.status = status;
	trace_end(began, span);
}

static accel_status wait_all(const accel_fence *fences, size_t count, uint64_t timeout_ns,
			     uint64_t began)
{
	struct sleep sleep = { deadline_after(now_ns(), timeout_ns) };
	accel_status status = hold_all(fences, count);

	if (status)
		return status;
	/* Backwards, since on one queue the last covers the others. */
	for (size_t i = count; !status && i--;)
		status = queue_await(fences[i].queue, fences[i].seq, &sleep);
	sleep_end(&sleep);
	if (status)
		status = not_yet(status);
	for (size_t i = 0; !status && i < count; i++)
		status = fence_status(fences[i]);
	if (began && count && timeout_ns)
		trace_wait(began, fences[count - 1], status);
	drop_all(fences, count);
	return status;
}

accel_status accel_wait_all(const accel_fence *fences, size_t count, uint64_t timeout_ns)
{
	return wait_all(fences, count, timeout_ns, trace_begin());
}

accel_status accel_wait(accel_fence fence, uint64_t timeout_ns)
{
	accel_queue *queue = fence.queue;
	accel_status status = fence_check(fence);
	uint64_t began = trace_begin();

	if (status)
		return status;
	if (!timeout_ns || !atomic_load_explicit(&queue->wait.spin_ns, memory_order_relaxed) ||
	    !poll_briefly(queue, fence.seq))
		return wait_all(&fence, 1, timeout_ns, began);
	/* The usual wait ends here, without so much as a look at the clock. */
	status = fence_status(fence);
	if (began)
		trace_wait(began, fence, status);
	return status;
}

static accel_status await_any(const accel_fence *fences, size_t count, uint64_t timeout_ns)
{
	accel_queue *first = fences[0].queue;
	uint32_t spin_ns = atomic_load_explicit(&first->wait.spin_ns, memory_order_relaxed);
	uint64_t start = now_ns();
	struct sleep sleep = { deadline_after(start, timeout_ns) };
	struct sleeper *sleepers;
	accel_status status;

	do {
		if (first_ended(fences, count) < count)
			return ACCEL_OK;
		accel_relax();
	} while (now_ns() - start < earlier(timeout_ns, spin_ns) && queue_worth_spinning(first));
	if (!timeout_ns)
		return not_yet(ACCEL_DEADLINE_EXCEEDED);

	sleepers = calloc(count, sizeof(*sleepers));
	if (!sleepers)
		return fail_no_memory();
	status = sleep_on_watches(fences, sleepers, count, &sleep);
	sleep_end(&sleep);
	free(sleepers);
	if (spin_ns && !status)
		adapt_spin(first, now_ns() - start);
	return status ? not_yet(status) : ACCEL_OK;
}

accel_status accel_wait_any(const accel_fence *fences, size_t count, uint64_t timeout_ns,
			    size_t *index)
{
	uint64_t began = trace_begin();
	accel_status status;

	if (!index)
		return fail_null("index");
	*index = count;
	if (!count)
		return fail(ACCEL_INVALID_ARGUMENT, "there is no fence to wait for");
	status = hold_all(fences, count);
	if (status)
		return status;
	status = await_any(fences, count, timeout_ns);
	if (!status) {
		*index = first_ended(fences, count);
		status = fence_status(fences[*index]);
	}
	if (began && timeout_ns)
		trace_wait(began, fences[*index % count], status);
	drop_all(fences, count);
	return status;
}
