/* SPDX-License-Identifier: MIT */
/* Callbacks, host calls and the pollable fd. */
#include "conformance/portable.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CALLS 1000
#define PATIENCE_MS \
	(PATIENCE / ACCEL_MILLISECOND < INT32_MAX ? (int)(PATIENCE / ACCEL_MILLISECOND) : -1)

static struct journal {
	atomic_int count;
	int order[CALLS];
	accel_status statuses[CALLS];
	char last_message[256];
} journal;

/* The context points at the entry for its status, which gives its number. */
static void note(void *context, accel_status status, const char *message)
{
	*(accel_status *)context = status;
	journal.order[journal.count] = (int)((accel_status *)context - journal.statuses);
	snprintf(journal.last_message, sizeof(journal.last_message), "%s", message);
	journal.count++;
}

TEST(callbacks, fire_once_in_order_with_each_status_even_after_a_close)
{
	struct counter counter;
	accel_buffer *count;
	struct fixture f;

	journal.count = 0;
	fixture_open(&f, NULL);
	counter = counter_create(&f);
	count = fixture_values(&f, 1);
	for (int i = 0; i < CALLS; i++) {
		accel_fence fence;

		accel_queue_clear(f.queue);
		CHECK_OK(i % 3 ? counter_increment(&counter, f.queue, count, &fence)
			       : counter_fail(&counter, f.queue, &fence));
		CHECK_OK(accel_notify(fence, note, &journal.statuses[i]));
	}
	CHECK_FAILS(accel_notify(accel_queue_fence(f.queue), NULL, NULL), ACCEL_INVALID_ARGUMENT,
		    "fn");
	fixture_close(&f);

	EVENTUALLY(journal.count == CALLS);
	for (int i = 0; i < CALLS; i++) {
		CHECK_EQ(journal.order[i], i);
		CHECK_EQ(journal.statuses[i], i % 3 ? ACCEL_OK : FAILURE);
	}
	CHECK_CONTAINS(journal.last_message, FAILURE_TEXT);
}

static struct {
	struct fixture f;
	pthread_mutex_t lock;
	atomic_int rounds;
	atomic_bool done;
} relay = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Takes a lock that submitters hold, as the GIL is, submits, waits, and in the end closes. */
static void resubmit(void *context, accel_status status, const char *message)
{
	accel_fence fence;

	pthread_mutex_lock(&relay.lock);
	pthread_mutex_unlock(&relay.lock);
	if (!status && ++relay.rounds < 100 &&
	    !accel_submit(relay.f.queue, relay.f.thunks[0], NULL, 0, &fence) &&
	    !accel_wait(fence, PATIENCE) && !accel_notify(fence, resubmit, NULL))
		return;
	fixture_close(&relay.f);
	relay.done = true;
}

TEST(callbacks, may_take_a_submitters_lock_and_make_any_call)
{
	accel_thunk *noop;

	fixture_open(&relay.f, NULL);
	noop = fixture_thunk(&relay.f, "noop", "", NULL);
	pthread_mutex_lock(&relay.lock);
	CHECK_OK(accel_notify(accel_queue_fence(relay.f.queue), resubmit, NULL));
	for (int i = 0; i < 3000; i++)
		CHECK_OK(accel_submit(relay.f.queue, noop, NULL, 0, NULL));
	fixture_thunk(&relay.f, "noop", "", NULL);
	pthread_mutex_unlock(&relay.lock);
	EVENTUALLY(relay.done);
	CHECK_EQ(relay.rounds, 100);
}

static accel_status twice(void *context, void *const *data, char *message)
{
	*(int64_t *)data[1] = 2 * *(const int64_t *)data[0];
	if (*(int64_t *)data[1] < 1000)
		return ACCEL_OK;
	snprintf(message, ACCEL_MESSAGE_SIZE, "%s is too big", (const char *)context);
	return ACCEL_OUT_OF_RANGE;
}

TEST(callbacks, host_calls_keep_their_place_in_the_queue)
{
	accel_fence fences[12];
	accel_buffer *value;
	struct counter counter;
	struct fixture f;

	fixture_open(&f, NULL);
	value = fixture_values(&f, 1);
	counter = counter_create(&f);
	const accel_slice slices[] = { WHOLE(value), WHOLE(value) };
	accel_host_call call = { sizeof(call), twice, "the value", slices, 1, 1 };

	for (int i = 0; i < 12; i++) {
		CHECK_OK(counter_increment(&counter, f.queue, value, NULL));
		CHECK_OK(accel_submit_host_call(f.queue, &call, &fences[i]));
	}
	/* 2, 6, 14, ... 510, 1022. */
	CHECK_FAILS(accel_wait(fences[11], PATIENCE), ACCEL_ABORTED, "the value is too big");
	CHECK_FAILS(accel_wait(fences[8], 0), ACCEL_OUT_OF_RANGE, "the value is too big");
	CHECK_OK(accel_wait(fences[7], 0));
	CHECK_EQ(VALUES(value)[0], 1022);
	call.fn = NULL;
	CHECK_FAILS(accel_submit_host_call(f.queue, &call, NULL), ACCEL_INVALID_ARGUMENT,
		    "function");
	fixture_close(&f);
}

static accel_status wait_for(void *fence, void *const *data, char *message)
{
	return accel_wait(*(accel_fence *)fence, PATIENCE);
}

static accel_status signal_event(void *event, void *const *data, char *message)
{
	return accel_event_signal(event, ACCEL_OK, NULL);
}

TEST(callbacks, a_blocked_host_call_holds_up_only_its_own_queue)
{
	accel_queue *second;
	accel_event *event;
	accel_fence awaited;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(accel_queue_create(f.device, NULL, &second));
	CHECK_OK(accel_event_create(f.device, &event));
	awaited = accel_event_fence(event);
	CHECK_OK(accel_submit_host_call(f.queue, ACCEL_DESC(accel_host_call, wait_for, &awaited),
					&fence));
	EVENTUALLY(queue_info(awaited.queue).host_sleeps);
	CHECK_OK(accel_submit_host_call(second, ACCEL_DESC(accel_host_call, signal_event, event),
					NULL));
	CHECK_OK(accel_wait(fence, PATIENCE));
	accel_event_destroy(event);
	accel_queue_destroy(second);
	fixture_close(&f);
}

static bool becomes_readable(accel_queue *queue, int timeout_ms)
{
	struct pollfd fd = { accel_queue_fd(queue), POLLIN };
	uint64_t count;

	return poll(&fd, 1, timeout_ms) == 1 && read(fd.fd, &count, sizeof(count)) == sizeof(count);
}

static accel_queue *pollable_queue(const struct fixture *f)
{
	accel_queue *queue;

	CHECK_OK(accel_queue_create(
		f->device, ACCEL_DESC(accel_queue_desc, .flags = ACCEL_QUEUE_POLLABLE), &queue));
	return queue;
}

TEST(callbacks, the_fd_tells_of_the_earliest_fence_that_was_polled)
{
	struct hold holds[2];
	accel_queue *queue;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_EQ(accel_queue_fd(f.queue), -1);
	CHECK_FAILS(accel_poll(accel_queue_fence(f.queue)), ACCEL_FAILED_PRECONDITION, "POLLABLE");
	queue = pollable_queue(&f);
	holds[0] = hold_queue(&f, queue);
	holds[1] = hold_queue(&f, queue);

	for (int i = 0; i < 2; i++) {
		CHECK_FAILS(accel_poll(holds[i].fence), ACCEL_DEADLINE_EXCEEDED, "not ended");
		CHECK_FAILS(accel_poll(holds[1].fence), ACCEL_DEADLINE_EXCEEDED, "not ended");
		CHECK(!becomes_readable(queue, 5));
		hold_release(holds[i]);
		CHECK(becomes_readable(queue, PATIENCE_MS));
		CHECK_OK(accel_poll(holds[i].fence));
	}
	accel_queue_destroy(queue);
	fixture_close(&f);
}

TEST(callbacks, an_event_loop_misses_nothing)
{
	accel_fence fences[8];
	accel_buffer *count;
	struct counter counter;
	accel_queue *queue;
	size_t submitted = 0;
	size_t ended = 0;
	struct fixture f;

	fixture_open(&f, NULL);
	queue = pollable_queue(&f);
	count = fixture_values(&f, 1);
	counter = counter_create(&f);
	while (ended < 20000) {
		accel_status status;

		for (size_t room = 1 + test_random() % 8; submitted - ended < room; submitted++)
			CHECK_OK(counter_increment(&counter, queue, count, &fences[submitted % 8]));
		status = accel_poll(fences[ended % 8]);
		CHECK(status == ACCEL_DEADLINE_EXCEEDED ? becomes_readable(queue, PATIENCE_MS)
							: !status);
		ended += !status;
	}
	accel_queue_destroy(queue);
	fixture_close(&f);
}

static struct {
	accel_fence awaited;
	_Atomic accel_status status;
	atomic_int entered;
	atomic_int left;
} blocker;

static void block_on(void *context, accel_status status, const char *message)
{
	blocker.entered++;
	blocker.status = accel_wait(blocker.awaited, PATIENCE);
	blocker.left++;
}

TEST(callbacks, do_not_hold_up_queues_that_wait_for_the_same_fence)
{
	struct fixture other;
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_open(&other, NULL);
	for (int i = 0; i < 2; i++) {
		accel_event *event;

		blocker.left = 0;
		CHECK_OK(accel_event_create(i ? other.device : f.device, &event));
		CHECK_OK(accel_notify(accel_event_fence(event), block_on, NULL));
		CHECK_OK(accel_submit_wait(f.queue, accel_event_fence(event), &blocker.awaited));
		CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
		EVENTUALLY(blocker.left);
		CHECK_EQ(blocker.status, ACCEL_OK);
		accel_event_destroy(event);
	}
	fixture_close(&other);
	fixture_close(&f);
}

static accel_status count_call(void *calls, void *const *data, char *message)
{
	++*(atomic_int *)calls;
	return ACCEL_OK;
}

TEST(callbacks, a_host_call_behind_a_slow_one_can_still_be_cancelled)
{
	static atomic_int calls;
	accel_event *event;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(accel_event_create(f.device, &event));
	blocker.awaited = accel_event_fence(event);
	blocker.entered = 0;
	CHECK_OK(accel_notify(accel_queue_fence(f.queue), block_on, NULL));
	EVENTUALLY(blocker.entered);
	CHECK_OK(accel_submit_host_call(f.queue, ACCEL_DESC(accel_host_call, count_call, &calls),
					&fence));
	EVENTUALLY(queue_info(f.queue).executed);
	test_sleep(5 * ACCEL_MILLISECOND);
	CHECK_OK(accel_cancel(fence));
	CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_CANCELLED, "before it started");
	CHECK_EQ(calls, 0);
	accel_event_destroy(event);
	fixture_close(&f);
}
