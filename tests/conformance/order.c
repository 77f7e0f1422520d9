/* SPDX-License-Identifier: MIT */
/* Waiting for other queues, for events and for several fences, and cancelling. */
#include "conformance/portable.h"

#include <pthread.h>

struct pair {
	struct fixture f;
	accel_queue *second;
	accel_buffer *count;
	struct counter counter;
};

static void start(struct pair *p, uint32_t depth)
{
	fixture_open(&p->f, NULL);
	CHECK_OK(accel_queue_create(p->f.device, ACCEL_DESC(accel_queue_desc, .depth = depth),
				    &p->second));
	p->count = fixture_values(&p->f, 1);
	p->counter = counter_create(&p->f);
}

static void stop(struct pair *p)
{
	accel_queue_destroy(p->second);
	fixture_close(&p->f);
}

static accel_fence increment(struct pair *p, accel_queue *queue)
{
	accel_fence fence;

	CHECK_OK(counter_increment(&p->counter, queue, p->count, &fence));
	return fence;
}

static accel_fence wait_on(accel_queue *queue, accel_fence awaited)
{
	accel_fence fence;

	CHECK_OK(accel_submit_wait(queue, awaited, &fence));
	return fence;
}

static void check_pending(accel_fence fence)
{
	CHECK_FAILS(accel_wait(fence, 3 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
}

/* The increments are not atomic, and TSan would see any that were not ordered. */
TEST(order, two_queues_take_turns)
{
	accel_fence fence;
	struct pair p;

	start(&p, 0);
	fence = accel_queue_fence(p.second);
	for (int i = 0; i < 4000; i++) {
		accel_queue *queue = i % 2 ? p.second : p.f.queue;

		wait_on(queue, fence);
		fence = increment(&p, queue);
	}
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_EQ(VALUES(p.count)[0], 4000);
	stop(&p);
}

TEST(order, several_queues_wait_for_different_fences_of_one)
{
	accel_queue *waiters[3];
	accel_fence fences[3];
	struct hold holds[3];
	struct pair p;

	start(&p, 0);
	for (int i = 0; i < 3; i++) {
		holds[i] = hold_queue(&p.f, p.second);
		CHECK_OK(accel_queue_create(p.f.device, NULL, &waiters[i]));
	}
	for (int i = 2; i >= 0; i--)
		fences[i] = wait_on(waiters[i], holds[i].fence);
	/* The queue that they wait for may go. */
	accel_queue_destroy(p.second);
	p.second = NULL;
	for (int i = 0; i < 3; i++) {
		check_pending(fences[i]);
		hold_release(holds[i]);
		CHECK_OK(accel_wait(fences[i], PATIENCE));
		accel_queue_destroy(waiters[i]);
	}
	stop(&p);
}

TEST(order, a_failure_crosses_a_wait_and_a_later_success_does_not_hide_it)
{
	accel_fence failed;
	accel_fence fence;
	struct hold holds[2];
	struct pair p;

	start(&p, 0);
	holds[0] = hold_queue(&p.f, p.second);
	holds[1] = hold_queue(&p.f, p.f.queue);
	CHECK_OK(counter_fail(&p.counter, p.second, &failed));
	accel_queue_clear(p.second);
	fence = wait_on(p.f.queue, increment(&p, p.second));
	wait_on(p.f.queue, failed);
	increment(&p, p.f.queue);
	hold_release(holds[0]);
	CHECK_OK(accel_wait(accel_queue_fence(p.second), PATIENCE));
	hold_release(holds[1]);

	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_FAILS(accel_wait(accel_queue_fence(p.f.queue), PATIENCE), ACCEL_ABORTED,
		    FAILURE_TEXT);
	CHECK_EQ(VALUES(p.count)[0], 1);
	/* And when it had failed before the wait was submitted. */
	accel_queue_clear(p.f.queue);
	CHECK_FAILS(accel_wait(wait_on(p.f.queue, failed), PATIENCE), ACCEL_ABORTED, FAILURE_TEXT);
	stop(&p);
}

TEST(order, a_wait_for_a_forgotten_failure_does_not_succeed)
{
	accel_fence fence;
	struct hold holds[2];
	struct pair p;

	start(&p, 4);
	holds[0] = hold_queue(&p.f, p.second);
	holds[1] = hold_queue(&p.f, p.f.queue);
	CHECK_OK(counter_fail(&p.counter, p.second, &fence));
	fence = wait_on(p.f.queue, fence);
	hold_release(holds[0]);
	for (int i = 0; i < 100; i++) {
		accel_queue_clear(p.second);
		CHECK_OK(counter_fail(&p.counter, p.second, NULL));
	}
	hold_release(holds[1]);
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_ABORTED, "too old to judge");
	stop(&p);
}

TEST(order, a_queue_waits_for_another_device)
{
	struct fixture other;
	accel_fence fence;
	struct hold hold;
	struct pair p;

	start(&p, 0);
	fixture_open(&other, NULL);
	hold = hold_queue(&other, other.queue);
	wait_on(p.f.queue, hold.fence);
	fence = increment(&p, p.f.queue);
	check_pending(fence);
	hold_release(hold);
	fixture_close(&other);
	CHECK_OK(accel_wait(fence, PATIENCE));
	stop(&p);
}

TEST(order, events_end_in_any_order_and_any_way)
{
	accel_event *events[4];
	accel_fence fences[4];
	struct pair p;

	start(&p, 0);
	for (int i = 0; i < 4; i++) {
		CHECK_OK(accel_event_create(p.f.device, &events[i]));
		accel_queue_clear(p.f.queue);
		wait_on(p.f.queue, accel_event_fence(events[i]));
		fences[i] = increment(&p, p.f.queue);
	}
	CHECK_OK(accel_cancel(accel_event_fence(events[3])));
	accel_event_destroy(events[2]);
	events[2] = NULL;
	CHECK_OK(accel_event_signal(events[1], ACCEL_NOT_FOUND, "no input"));
	check_pending(fences[0]);
	check_pending(accel_event_fence(events[0]));
	CHECK_OK(accel_event_signal(events[0], ACCEL_OK, NULL));

	CHECK_FAILS(accel_wait(fences[3], PATIENCE), ACCEL_ABORTED, "cancelled");
	CHECK_FAILS(accel_wait(fences[2], 0), ACCEL_ABORTED, "destroyed");
	CHECK_FAILS(accel_wait(fences[1], 0), ACCEL_ABORTED, "no input");
	CHECK_OK(accel_wait(fences[0], 0));
	CHECK_EQ(VALUES(p.count)[0], 1);
	CHECK_FAILS(accel_wait(accel_event_fence(events[1]), 0), ACCEL_NOT_FOUND, "no input");
	CHECK_FAILS(accel_event_signal(events[1], ACCEL_OK, NULL), ACCEL_FAILED_PRECONDITION,
		    "already");
	CHECK_FAILS(counter_fail(&p.counter, accel_event_fence(events[0]).queue, NULL),
		    ACCEL_INVALID_ARGUMENT, "an event's");
	for (int i = 0; i < 4; i++)
		accel_event_destroy(events[i]);
	stop(&p);
}

static void *release_soon(void *hold)
{
	test_sleep(20 * ACCEL_MILLISECOND);
	hold_release(*(struct hold *)hold);
	return NULL;
}

TEST(order, waiting_for_any_and_for_all)
{
	accel_fence fences[3];
	struct fixture other;
	struct hold holds[2];
	accel_event *event;
	pthread_t thread;
	struct pair p;
	size_t index;

	start(&p, 0);
	fixture_open(&other, NULL);
	CHECK_OK(accel_event_create(p.f.device, &event));
	holds[0] = hold_queue(&p.f, p.f.queue);
	holds[1] = hold_queue(&other, other.queue);
	fences[0] = holds[0].fence;
	fences[1] = accel_event_fence(event);
	fences[2] = holds[1].fence;

	CHECK_FAILS(accel_wait_any(fences, 3, ACCEL_MILLISECOND, &index), ACCEL_DEADLINE_EXCEEDED,
		    "");
	CHECK_EQ(index, 3);
	CHECK(!pthread_create(&thread, NULL, release_soon, &holds[1]));
	CHECK_OK(accel_wait_any(fences, 3, PATIENCE, &index));
	CHECK_EQ(index, 2);
	pthread_join(thread, NULL);

	CHECK_OK(accel_event_signal(event, ACCEL_DATA_LOSS, "lost"));
	CHECK_FAILS(accel_wait_any(fences, 3, 0, &index), ACCEL_DATA_LOSS, "lost");
	CHECK_EQ(index, 1);
	CHECK_FAILS(accel_wait_all(fences, 3, ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	hold_release(holds[0]);
	CHECK_FAILS(accel_wait_all(fences, 3, PATIENCE), ACCEL_DATA_LOSS, "lost");
	CHECK_OK(accel_wait(fences[0], 0));

	CHECK_OK(accel_wait_all(NULL, 0, 0));
	CHECK_FAILS(accel_wait_any(fences, 0, 0, &index), ACCEL_INVALID_ARGUMENT, "no fence");
	fences[2].queue = NULL;
	CHECK_FAILS(accel_wait_all(fences, 3, 0), ACCEL_INVALID_ARGUMENT, "fence 2");
	accel_event_destroy(event);
	fixture_close(&other);
	stop(&p);
}

TEST(order, cancelling_spares_what_came_before_and_after_a_clear)
{
	accel_fence fences[4];
	struct hold hold;
	struct pair p;

	start(&p, 0);
	hold = hold_queue(&p.f, p.f.queue);
	for (int i = 0; i < 4; i++) {
		if (i == 3)
			accel_queue_clear(p.f.queue);
		fences[i] = increment(&p, p.f.queue);
	}
	CHECK_OK(accel_cancel(fences[1]));
	hold_release(hold);
	CHECK_OK(accel_wait(fences[3], PATIENCE));
	CHECK_FAILS(accel_wait(fences[2], 0), ACCEL_ABORTED, "cancelled");
	CHECK_FAILS(accel_wait(fences[1], 0), ACCEL_CANCELLED, "before it started");
	CHECK_OK(accel_wait(fences[0], 0));
	CHECK_EQ(VALUES(p.count)[0], 2);
	stop(&p);
}

TEST(order, cancelling_a_finished_command_leaves_its_slot_alone)
{
	accel_fence old;
	struct gate gate;
	struct pair p;

	start(&p, 1);
	fixture_load(&p.f, MODULE_PATH("probe"));
	old = increment(&p, p.second);
	gate = gate_close(&p.f, p.second, "gate");
	CHECK_OK(accel_cancel(old));
	check_pending(gate.fence);
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	CHECK_OK(accel_wait(old, 0));
	stop(&p);
}

TEST(order, cancelling_reaches_running_kernels_and_parked_waits)
{
	static const char *const targets[] = { "gate", "deferred_gate" };
	accel_event *event;
	struct pair p;

	start(&p, 0);
	fixture_load(&p.f, MODULE_PATH("probe"));
	CHECK_OK(accel_event_create(p.f.device, &event));
	for (int i = 0; i < 2; i++) {
		struct gate gate = gate_close(&p.f, p.second, targets[i]);
		accel_fence fence = wait_on(p.f.queue, i ? gate.fence : accel_event_fence(event));

		check_pending(fence);
		CHECK_OK(accel_cancel(fence));
		CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_CANCELLED, "while it waited");
		CHECK_OK(accel_cancel(gate.fence));
		CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_CANCELLED, "gave up");
		accel_queue_clear(p.f.queue);
		accel_queue_clear(p.second);
	}
	stop(&p);
	accel_event_destroy(event);
}
