/* SPDX-License-Identifier: MIT */
/* Order, failure and back-pressure on one queue. */
#include "conformance/portable.h"

struct counting {
	struct fixture f;
	accel_buffer *count;
	struct counter counter;
};

/* desc, unless NULL, replaces the fixture's queue. */
static void start(struct counting *c, const accel_queue_desc *desc)
{
	fixture_open(&c->f, NULL);
	if (desc) {
		accel_queue_destroy(c->f.queue);
		CHECK_OK(accel_queue_create(c->f.device, desc, &c->f.queue));
	}
	c->count = fixture_values(&c->f, 1);
	c->counter = counter_create(&c->f);
}

static accel_status increment(struct counting *c, accel_fence *fence)
{
	return counter_increment(&c->counter, c->f.queue, c->count, fence);
}

TEST(queue, runs_every_call_at_any_depth)
{
	static const uint32_t depths[][2] = { { 1, 1 }, { 3, 4 }, { 0, 1024 }, { 65536, 65536 } };

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		struct counting c;

		start(&c, ACCEL_DESC(accel_queue_desc, .depth = depths[i][0]));
		CHECK_EQ(queue_info(c.f.queue).depth, depths[i][1]);
		CHECK_OK(accel_wait(accel_queue_fence(c.f.queue), 0));
		for (int j = 0; j < 5000; j++)
			CHECK_OK(increment(&c, NULL));
		CHECK_OK(accel_wait(accel_queue_fence(c.f.queue), PATIENCE));
		CHECK_EQ(VALUES(c.count)[0], 5000);
		CHECK_EQ(queue_info(c.f.queue).executed, 5000);
		fixture_close(&c.f);
	}
}

TEST(queue, refuses_what_it_cannot_hold)
{
	accel_queue *queue;
	struct counting c;

	start(&c, ACCEL_DESC(accel_queue_desc, .depth = 1));
	CHECK_FAILS(accel_queue_create(c.f.device, ACCEL_DESC(accel_queue_desc, .depth = 65537),
				       &queue),
		    ACCEL_INVALID_ARGUMENT, "at most 65536");
	CHECK_FAILS(
		accel_queue_create(c.f.device, ACCEL_DESC(accel_queue_desc, .flags = 4), &queue),
		ACCEL_INVALID_ARGUMENT, "flags");
	CHECK_FAILS(fixture_run(&c.f,
				fixture_thunk(&c.f, "noop", "s64[] s64[] s64[] -> s64[]", NULL),
				BUFFERS(c.count, c.count, c.count, c.count)),
		    ACCEL_RESOURCE_EXHAUSTED, "needs 2 slots, but the queue's depth is 1");
	CHECK_FAILS(accel_wait((accel_fence){ c.f.queue, 1 }, PATIENCE), ACCEL_INVALID_ARGUMENT,
		    "has not been submitted");
	fixture_close(&c.f);
}

TEST(queue, a_full_ring_pushes_back)
{
	static const struct {
		accel_queue_desc desc;
		accel_status status;
		const char *cause;
	} cases[] = {
		{ { sizeof(accel_queue_desc), 4, ACCEL_QUEUE_NONBLOCK },
		  ACCEL_UNAVAILABLE,
		  "would block" },
		{ { sizeof(accel_queue_desc), 4, 0, 20 * ACCEL_MILLISECOND },
		  ACCEL_DEADLINE_EXCEEDED,
		  "4 slots stayed full for 0.02 s" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		accel_fence fence;
		struct counting c;
		struct hold hold;
		uint64_t began;

		start(&c, &cases[i].desc);
		hold = hold_queue(&c.f, c.f.queue);
		for (int j = 0; j < 3; j++)
			CHECK_OK(increment(&c, &fence));
		began = test_now();
		CHECK_FAILS(increment(&c, &fence), cases[i].status, cases[i].cause);
		CHECK(!fence.queue && test_now() - began >= cases[i].desc.submit_timeout_ns);

		hold_release(hold);
		CHECK_OK(accel_wait(hold.fence, PATIENCE));
		CHECK_OK(increment(&c, &fence));
		CHECK_OK(accel_wait(fence, PATIENCE));
		CHECK_EQ(VALUES(c.count)[0], 4);
		fixture_close(&c.f);
	}
}

TEST(queue, a_wait_that_times_out_can_be_repeated)
{
	static const uint64_t timeouts[] = { 0, 1, 300000, 25 * ACCEL_MILLISECOND };
	struct counting c;
	struct hold hold;

	start(&c, NULL);
	hold = hold_queue(&c.f, c.f.queue);
	for (size_t i = 0; i < ARRAY_SIZE(timeouts); i++) {
		uint64_t began = test_now();

		CHECK_FAILS(accel_wait(hold.fence, timeouts[i]), ACCEL_DEADLINE_EXCEEDED,
			    "goes on");
		CHECK(test_now() - began >= timeouts[i]);
	}
	hold_release(hold);
	CHECK_OK(accel_wait(hold.fence, ACCEL_FOREVER));
	CHECK_OK(accel_wait(hold.fence, 0));
	fixture_close(&c.f);
}

TEST(queue, a_failure_aborts_what_follows_until_it_is_cleared)
{
	accel_fence fences[5];
	struct counting c;

	start(&c, NULL);
	CHECK_OK(increment(&c, &fences[0]));
	CHECK_OK(counter_fail(&c.counter, c.f.queue, &fences[1]));
	CHECK_OK(increment(&c, &fences[2]));
	CHECK_FAILS(accel_wait(fences[2], PATIENCE), ACCEL_ABORTED, FAILURE_TEXT);
	CHECK_OK(increment(&c, &fences[3]));
	accel_queue_clear(c.f.queue);
	CHECK_OK(increment(&c, &fences[4]));

	CHECK_OK(accel_wait(fences[4], PATIENCE));
	CHECK_FAILS(accel_wait(fences[3], 0), ACCEL_ABORTED, "earlier work");
	CHECK_FAILS(accel_wait(fences[1], 0), FAILURE, FAILURE_TEXT);
	CHECK_OK(accel_wait(fences[0], 0));
	CHECK_EQ(VALUES(c.count)[0], 2);
	fixture_close(&c.f);
}

TEST(queue, draining_clears_a_failure_but_a_timeout_does_not)
{
	struct counting c;
	struct hold hold;

	start(&c, NULL);
	CHECK_OK(accel_queue_drain(c.f.queue, 0));
	hold = hold_queue(&c.f, c.f.queue);
	CHECK_OK(counter_fail(&c.counter, c.f.queue, NULL));
	CHECK_EQ(accel_queue_drain(c.f.queue, 0), ACCEL_DEADLINE_EXCEEDED);
	CHECK_OK(increment(&c, NULL));
	hold_release(hold);
	CHECK_FAILS(accel_queue_drain(c.f.queue, PATIENCE), ACCEL_ABORTED, FAILURE_TEXT);
	CHECK_OK(accel_queue_drain(c.f.queue, 0));
	CHECK_EQ(accel_wait(accel_queue_fence(c.f.queue), 0), ACCEL_ABORTED);
	CHECK_OK(increment(&c, NULL));
	CHECK_OK(accel_queue_drain(c.f.queue, PATIENCE));
	CHECK_EQ(VALUES(c.count)[0], 1);
	CHECK_FAILS(accel_queue_drain(NULL, 0), ACCEL_INVALID_ARGUMENT, "queue");
	fixture_close(&c.f);
}

TEST(queue, random_failures_match_a_model)
{
	enum {
		BATCH = 60
	};
	accel_status want[BATCH];
	accel_fence fences[BATCH];
	bool failing = false;
	int64_t count = 0;
	struct counting c;

	start(&c, ACCEL_DESC(accel_queue_desc, .depth = 8));
	for (int round = 0; round < 200; round++) {
		for (int i = 0; i < BATCH; i++) {
			bool fails = test_random() % 3 == 0;

			if (test_random() % 2) {
				accel_queue_clear(c.f.queue);
				failing = false;
			}
			CHECK_OK(fails ? counter_fail(&c.counter, c.f.queue, &fences[i])
				       : increment(&c, &fences[i]));
			want[i] = failing ? ACCEL_ABORTED : fails ? FAILURE : ACCEL_OK;
			failing |= fails;
			count += !want[i];
		}
		for (int i = BATCH - 1; i >= 0; i--)
			CHECK_EQ(accel_wait(fences[i], PATIENCE), want[i]);
	}
	CHECK_EQ(VALUES(c.count)[0], count);
	fixture_close(&c.f);
}

TEST(queue, a_fence_too_old_to_judge_says_so)
{
	accel_fence fences[65];
	struct counting c;

	start(&c, ACCEL_DESC(accel_queue_desc, .depth = 4));
	for (size_t i = 0; i < ARRAY_SIZE(fences); i++) {
		CHECK_OK(counter_fail(&c.counter, c.f.queue, &fences[i]));
		accel_queue_clear(c.f.queue);
	}
	CHECK_FAILS(accel_wait(fences[64], PATIENCE), FAILURE, FAILURE_TEXT);
	CHECK_FAILS(accel_wait(fences[1], 0), FAILURE, FAILURE_TEXT);
	CHECK_FAILS(accel_wait(fences[0], 0), ACCEL_OUT_OF_RANGE, "too old to judge");
	fixture_close(&c.f);
}

TEST(queue, long_kernels_hold_up_only_their_own_queues)
{
	accel_queue *queues[20];
	struct gate gates[ARRAY_SIZE(queues)];
	struct counting c;

	start(&c, NULL);
	fixture_load(&c.f, MODULE_PATH("probe"));
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		CHECK_OK(accel_queue_create(c.f.device, NULL, &queues[i]));
		gates[i] = gate_close(&c.f, queues[i], "gate");
	}
	CHECK_OK(increment(&c, NULL));
	fixture_finish(&c.f);
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		gate_open(gates[i]);
		CHECK_OK(accel_wait(gates[i].fence, PATIENCE));
		accel_queue_destroy(queues[i]);
	}
	fixture_close(&c.f);
}

TEST(queue, an_idle_device_sleeps_and_one_doorbell_wakes_it)
{
	struct counting c;

	start(&c, NULL);
	for (uint64_t i = 1; i <= 20; i++) {
		EVENTUALLY(queue_info(c.f.queue).device_asleep);
		CHECK_OK(increment(&c, NULL));
		fixture_finish(&c.f);
		CHECK_EQ(queue_info(c.f.queue).doorbells, i);
		EVENTUALLY(queue_info(c.f.queue).device_sleeps >= i);
		test_sleep(ACCEL_MILLISECOND);
	}
	fixture_close(&c.f);
}
