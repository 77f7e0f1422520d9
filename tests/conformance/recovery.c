/* SPDX-License-Identifier: MIT */
/* Each way that a device stops, and what must work once it is back. */
#include "conformance/portable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WEIGHT 1000

struct scene {
	struct fixture f;
	struct counter counter;
	accel_buffer *weight; /* read-only */
	accel_buffer *count;
	accel_graph *graph; /* adds the weight to its parameter */
};

static void record(struct scene *s)
{
	accel_buffer *x;

	CHECK_OK(accel_graph_create(s->f.device, &s->graph));
	CHECK_OK(accel_graph_add_parameter(s->graph, 8, &x));
	CHECK_OK(accel_graph_add_call(
		s->graph, s->counter.add,
		ACCEL_DESC(accel_bindings, (accel_slice[]){ WHOLE(x), WHOLE(s->weight), WHOLE(x) },
			   3)));
	CHECK_OK(accel_graph_finish(s->graph));
}

/* Uses every handle that was made before the fault. */
static void check_all_works(struct scene *s)
{
	accel_queue_clear(s->f.queue);
	CHECK_OK(accel_submit_fill(s->f.queue, WHOLE(s->count), "", 1, NULL));
	CHECK_OK(counter_increment(&s->counter, s->f.queue, s->count, NULL));
	CHECK_OK(accel_submit_graph(s->f.queue, s->graph, &WHOLE(s->count), 1, NULL));
	fixture_finish(&s->f);
	CHECK_EQ(VALUES(s->count)[0], WEIGHT + 1);
	CHECK_EQ(health_of(s->f.device).state, ACCEL_HEALTH_UP);
}

static void start(struct scene *s, const char *keys)
{
	fixture_open_with(&s->f, keys, NULL);
	s->counter = counter_create(&s->f);
	s->count = fixture_values(&s->f, 1);
	s->weight = fixture_create(&s->f, 8, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_READ_ONLY);
	CHECK_OK(accel_submit_write(s->f.queue, WHOLE(s->weight), &(int64_t){ WEIGHT }, NULL));
	record(s);
	check_all_works(s);
}

/* The runner leaves it to a destructive case to see that there was no fault too many. */
static void finish(struct scene *s, uint64_t faults)
{
	check_all_works(s);
	CHECK_EQ(health_of(s->f.device).faults, faults);
	CHECK_EQ(health_of(s->f.device).restarts, faults);
	CHECK_EQ(health_of(s->f.device).refused_thunks, 0);
	accel_graph_destroy(s->graph);
	fixture_close(&s->f);
}

/* The fault comes at the second of three commands, and finds another queue with work too. */
static void strike(struct scene *s, uint32_t kind, const char *cause)
{
	struct hold holds[2];
	accel_fence fences[3];
	accel_queue *second;

	CHECK_OK(accel_queue_create(s->f.device, NULL, &second));
	holds[0] = hold_queue(&s->f, second);
	holds[1] = hold_queue(&s->f, s->f.queue);
	CHECK_OK(accel_device_inject(s->f.device, kind, 2, 0));
	for (int i = 0; i < 3; i++)
		CHECK_OK(counter_increment(&s->counter, s->f.queue, s->count, &fences[i]));
	hold_release(holds[1]);
	CHECK_FAILS(accel_wait(fences[2], PATIENCE), ACCEL_DEVICE_LOST, cause);
	CHECK_FAILS(accel_wait(fences[1], 0), ACCEL_DEVICE_LOST, cause);
	CHECK_OK(accel_wait(fences[0], 0));
	CHECK_FAILS(accel_wait(holds[0].fence, PATIENCE), ACCEL_DEVICE_LOST, cause);
	CHECK_CONTAINS(health_of(s->f.device).cause, cause);
	hold_release(holds[0]);
	accel_queue_destroy(second);
}

DESTRUCTIVE_TEST(recovery, handles_outlast_a_restart)
{
	struct scene s;

	start(&s, "");
	for (int i = 0; i < 3; i++) {
		CHECK_OK(accel_device_restart(s.f.device));
		CHECK_EQ(VALUES(s.count)[0], WEIGHT + 1);
		check_all_works(&s);
	}
	finish(&s, 3);
}

DESTRUCTIVE_TEST(recovery, a_crash_ends_every_pending_fence_and_the_device_comes_back)
{
	struct scene s;

	start(&s, "restart=auto");
	strike(&s, ACCEL_INJECT_CRASH, "");
	finish(&s, 1);
}

static void check_watchdog(uint32_t kind)
{
	struct scene s;
	char keys[64];

	snprintf(keys, sizeof(keys), "restart=auto,watchdog_ms=%u",
		 (unsigned)(PATIENCE / 60 / ACCEL_MILLISECOND));
	start(&s, keys);
	strike(&s, kind, "watchdog");
	finish(&s, 1);
}

DESTRUCTIVE_TEST(recovery, the_watchdog_ends_a_hang)
{
	check_watchdog(ACCEL_INJECT_HANG);
}

DESTRUCTIVE_TEST(recovery, the_watchdog_notices_a_dropped_completion)
{
	check_watchdog(ACCEL_INJECT_DROP);
}

DESTRUCTIVE_TEST(recovery, a_device_that_restarts_by_hand_stays_down_until_then)
{
	accel_fence fence;
	struct scene s;

	start(&s, "restart=manual");
	strike(&s, ACCEL_INJECT_CRASH, "");
	EVENTUALLY(health_of(s.f.device).state == ACCEL_HEALTH_DOWN);
	accel_queue_clear(s.f.queue);
	CHECK_FAILS(accel_submit_fill(s.f.queue, WHOLE(s.count), "", 1, &fence)
			    ?: accel_wait(fence, PATIENCE),
		    ACCEL_DEVICE_LOST, "");
	CHECK_OK(accel_device_restart(s.f.device));
	finish(&s, 1);
}

DESTRUCTIVE_TEST(recovery, the_results_of_lost_work_cannot_be_read_until_they_are_written)
{
	accel_buffer *lost = NULL;
	struct scene s;
	size_t count;

	start(&s, "restart=auto");
	strike(&s, ACCEL_INJECT_CRASH, "");
	accel_queue_clear(s.f.queue);
	CHECK_FAILS(accel_slice_check(WHOLE(s.count)), ACCEL_DATA_LOSS, "");
	CHECK_FAILS(counter_increment(&s.counter, s.f.queue, s.count, NULL), ACCEL_DATA_LOSS, "");
	CHECK_OK(accel_slice_check(WHOLE(s.weight)));
	CHECK_OK(accel_device_get_lost(s.f.device, &lost, 1, &count));
	CHECK(count == 1 && lost == s.count);
	check_all_works(&s);
	CHECK_EQ(health_of(s.f.device).lost_bytes, 0);
	finish(&s, 1);
}

/* Whether a scope is kept is up to the device. Wrong bytes that read as good are not. */
DESTRUCTIVE_TEST(recovery, memory_is_either_intact_or_known_to_be_lost)
{
	enum {
		SIZE = 20000
	};
	unsigned char *data = random_bytes(SIZE);
	accel_buffer *buffers[ACCEL_SCOPE_HOST + 1] = { 0 };
	struct scene s;

	start(&s, "");
	for (accel_scope scope = 0; scope <= ACCEL_SCOPE_HOST; scope++) {
		if (scope == ACCEL_SCOPE_SCRATCH && !memory_info(s.f.device).scratch_size)
			continue;
		buffers[scope] = fixture_create(&s.f, SIZE, scope, 0);
		CHECK_OK(accel_submit_write(s.f.queue, WHOLE(buffers[scope]), data, NULL));
	}
	fixture_finish(&s.f);
	CHECK_OK(accel_device_restart(s.f.device));
	CHECK_OK(accel_slice_check(WHOLE(buffers[ACCEL_SCOPE_HOST])));
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		if (buffers[i] && accel_slice_check(WHOLE(buffers[i]))) {
			CHECK_FAILS(accel_submit_read(s.f.queue, data, WHOLE(buffers[i]), NULL),
				    ACCEL_DATA_LOSS, "");
			CHECK_OK(accel_submit_write(s.f.queue, WHOLE(buffers[i]), data, NULL));
		}
		CHECK(!buffers[i] || fixture_holds(&s.f, WHOLE(buffers[i]), data));
	}
	free(data);
	finish(&s, 1);
}

DESTRUCTIVE_TEST(recovery, a_module_is_loaded_again)
{
	accel_thunk *thunk;
	struct fixture f;
	accel_buffer *value;

	fixture_open(&f, MODULE_PATH("probe"));
	thunk = fixture_thunk(&f, "counter", "-> s64[]", "{start = 40}");
	value = fixture_values(&f, 1);
	for (int i = 0; i < 2; i++) {
		CHECK_OK(fixture_run(&f, thunk, &value, 1));
		CHECK_OK(fixture_run(&f, thunk, &value, 1));
		CHECK_EQ(VALUES(value)[0], 42);
		CHECK_OK(accel_device_restart(f.device));
	}
	fixture_close(&f);
}

DESTRUCTIVE_TEST(recovery, no_crash_at_a_random_command_passes_off_a_wrong_result)
{
	enum {
		ROUNDS = 5,
		CALLS = 200
	};
	struct scene s;

	start(&s, "restart=auto,backoff_ms=1");
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t nth = 1 + test_random() % CALLS;
		struct hold hold = hold_queue(&s.f, s.f.queue);
		accel_fence fences[CALLS];
		int64_t good = 0;

		CHECK_OK(accel_device_inject(s.f.device, ACCEL_INJECT_CRASH, nth, 0));
		for (int i = 0; i < CALLS; i++)
			CHECK_OK(counter_increment(&s.counter, s.f.queue, s.count, &fences[i]));
		hold_release(hold);
		while (good < CALLS && !accel_wait(fences[good], PATIENCE))
			good++;
		CHECK(good < (int64_t)nth);
		for (int64_t i = good; i < CALLS; i++)
			CHECK_EQ(accel_wait(fences[i], PATIENCE), ACCEL_DEVICE_LOST);
		CHECK(VALUES(s.count)[0] >= WEIGHT + 1 + good);
		check_all_works(&s);
	}
	finish(&s, ROUNDS);
}
