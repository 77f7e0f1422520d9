/* SPDX-License-Identifier: MIT */
#include "profiler/follow.h"

#include "core/device.h"
#include "monitor/visit.h"

#include <string.h>

#define PERIOD_US 1000
#define RENEWAL_NS (TRACE_LEASE_NS / 10)
#define BATCH 128

struct follower {
	accel_profiler *profiler;
	struct visit visit;
	uint64_t tail;
	uint64_t dropped; /* the page's count, when it was last read */
};

static __thread const accel_profiler *own_profiler;

/* The other process's, which differs if it is in another time namespace. */
static uint64_t their_time(const accel_profiler *profiler)
{
	return (now_ns() + profiler->skew_ns) ?: 1;
}

/* Makes its kind 0 if it is of none that we know. */
static void tame(struct reading *reading)
{
	accel_trace_event *event = &reading->event;

	reading->name[ACCEL_MAX_RANGE_NAME] = '\0';
	event->struct_size = sizeof(*event);
	event->name = reading->name;
	if (!strcmp(accel_trace_kind_name(event->kind), "other") || event->end_ns < event->begin_ns)
		event->kind = 0;
}

static void read_batch(struct follower *follower, size_t count)
{
	struct page *page = follower->visit.page;
	struct reading batch[BATCH];

	for (size_t i = 0; i < count; i++) {
		batch[i] = page->stream[(follower->tail + i) % STREAM_EVENTS];
		tame(&batch[i]);
	}
	if (page_recheck(&page->head) - follower->tail < STREAM_EVENTS)
		profiler_take(follower->profiler, batch, count, 0);
	else
		profiler_take(follower->profiler, NULL, 0, count);
	follower->tail += count;
}

/* Reads at most one lap, wherever the head claims to be. Returns whether there was anything. */
static bool read_stream(struct follower *follower)
{
	struct page *page = follower->visit.page;
	/* Pairs with the tap's announcement of each event. */
	uint64_t head = accel_acquire(&page->head);
	uint64_t dropped = accel_read_once(&page->dropped);
	uint64_t behind = head - follower->tail;
	/* Once overrun, it leaves the writer some room, or every batch would be overwritten. */
	uint64_t skipped = behind < STREAM_EVENTS ? 0 : behind - STREAM_EVENTS / 2;

	profiler_take(follower->profiler, NULL, 0, skipped + dropped - follower->dropped);
	follower->dropped = dropped;
	follower->tail += skipped;
	while (follower->tail != head)
		read_batch(follower, earlier(head - follower->tail, BATCH));
	return behind;
}

/* Returns when the profiler is asked to stop, or the process has nothing more to say. */
static void follow(struct follower *follower)
{
	uint64_t renew_at = 0;

	while (!follower->profiler->end_ns) {
		if (now_ns() >= renew_at) {
			if (visit_is_over(&follower->visit))
				return;
			visit_ask(&follower->visit, WANT_TRACE);
			renew_at = now_ns() + RENEWAL_NS;
		}
		if (!read_stream(follower))
			usleep(PERIOD_US);
	}
}

/* It goes on reading while it waits, since a busy process would soon overrun it. */
static void await_last_events(struct follower *follower)
{
	uint64_t deadline = now_ns() + ANSWER_TIMEOUT;
	bool done = false;

	visit_ask(&follower->visit, WANT_TRACE);
	while (!done) {
		done = visit_await(&follower->visit, now_ns() + PERIOD_US * UINT64_C(1000)) ||
		       visit_is_over(&follower->visit) || now_ns() >= deadline;
		read_stream(follower);
	}
}

static void *follower_main(void *arg)
{
	struct follower *follower = arg;
	accel_profiler *profiler = follower->profiler;

	own_profiler = profiler;
	follow(follower);
	await_last_events(follower);
	atomic_compare_exchange_strong(&profiler->end_ns, &(uint64_t){ 0 }, their_time(profiler));
	visit_end(&follower->visit);
	free(follower);
	profiler->stopped = true;
	return NULL;
}

static accel_status begin(struct follower *follower)
{
	accel_profiler *profiler = follower->profiler;
	struct visit *visit = &follower->visit;
	uint64_t asked_ns = now_ns();

	if (visit->stopped)
		return fail(ACCEL_UNAVAILABLE, "process %d is stopped", visit->pid);
	profiler->begin_realtime_ns = realtime_ns();
	visit_ask(visit, WANT_TRACE);
	if (!visit_await(visit, asked_ns + ANSWER_TIMEOUT))
		return fail(ACCEL_UNAVAILABLE, "process %d does not answer", visit->pid);
	if (!accel_read_once(&visit->page->tracing))
		return fail(ACCEL_UNAVAILABLE,
			    "process %d cannot start a profiler; its log says why", visit->pid);
	profiler->begin_ns = accel_read_once(&visit->page->answered_ns);
	/* Too large by the time that the answer took, so that a stop cuts off nothing before it. */
	profiler->skew_ns = profiler->begin_ns - asked_ns;
	profiler->store.copies_names = true;
	follower->tail = accel_read_once(&visit->page->head);
	follower->dropped = accel_read_once(&visit->page->dropped);
	return ACCEL_OK;
}

accel_status follow_start(accel_profiler *profiler)
{
	NO_CANCELLING;
	struct follower *follower;
	accel_status status;
	struct visit visit;
	pthread_t thread;

	if (profiler->desc.pid < 0)
		return fail(ACCEL_INVALID_ARGUMENT, "%d is not a pid", profiler->desc.pid);
	status = visit_begin(&visit, profiler->desc.pid);
	if (status)
		return status;
	follower = malloc(sizeof(*follower));
	if (follower)
		*follower = (struct follower){ profiler, visit };
	status = follower ? begin(follower) : fail_no_memory();
	status = status ?: thread_spawn(&thread, "accel-follower", follower_main, follower);
	if (status) {
		visit_end(&visit);
		free(follower);
		return status;
	}
	pthread_detach(thread);
	return ACCEL_OK;
}

accel_status follow_stop(accel_profiler *profiler)
{
	NO_CANCELLING;

	if (own_profiler == profiler)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "a profiler's function cannot stop a profiler");
	atomic_compare_exchange_strong(&profiler->end_ns, &(uint64_t){ 0 }, their_time(profiler));
	while (!profiler->stopped)
		usleep(PERIOD_US);
	return ACCEL_OK;
}
