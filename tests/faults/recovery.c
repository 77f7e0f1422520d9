/* SPDX-License-Identifier: MIT */
/* After a fault the device comes back, and every handle with it. */
#include "faults/fragile.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static accel_graph *graph_of(struct fixture *f, accel_thunk *thunk, accel_buffer *x,
			     accel_buffer *y)
{
	accel_slice slices[] = { WHOLE(x), WHOLE(y) };
	accel_graph *graph;

	CHECK_OK(accel_graph_create(f->device, &graph));
	CHECK_OK(accel_graph_add_call(graph, thunk, ACCEL_DESC(accel_bindings, slices, 2)));
	CHECK_OK(accel_graph_finish(graph));
	return graph;
}

static void survive(const char *name)
{
	accel_buffer *x;
	accel_buffer *y;
	accel_thunk *inferred;
	accel_thunk *thunk;
	accel_graph *graph;
	accel_health health;
	struct fixture f;
	char queue[32];

	fragile_open(&f, name);
	x = pair_of(&f, 5, 6);
	y = pair_of(&f, 0, 0);
	thunk = fixture_thunk(&f, "times", PAIR, "{by = 7}");
	inferred = fixture_thunk(&f, "times", "s64[2] -> _", NULL);
	graph = graph_of(&f, thunk, x, y);
	CHECK_EQ(health_of(f.device).faults, 0);

	CHECK_FAILS(fixture_run(&f, thunk, BUFFERS(pair_of(&f, CRASH, 0), y)), ACCEL_DEVICE_LOST,
		    "in kernel 'times' with SIGSEGV at address 0x40");
	snprintf(queue, sizeof(queue), "on queue %d", (int)queue_info(f.queue).number);
	CHECK_CONTAINS(accel_error_message(), queue);
	CHECK_OK(accel_submit_graph(f.queue, graph, NULL, 0, NULL));
	fixture_finish(&f);
	CHECK_EQ(VALUES(y)[1], 42);
	check_times(&f, inferred, 2);
	check_times(&f, fixture_thunk(&f, "times", PAIR, "{by = 9}"), 9);

	health = health_of(f.device);
	CHECK(health.state == ACCEL_HEALTH_UP && health.faults == 1 && health.restarts == 1);
	CHECK(health.fault_ns && health.fault_ns < test_now() && !health.lost_buffers);
	CHECK_CONTAINS(health.cause, "SIGSEGV");
	CHECK_EQ(queue_info(f.queue).executed, 4);
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(recovery, brings_back_buffers_modules_thunks_and_graphs)
{
	survive("soft");
	survive("soft:io=syscalls,memory=discrete");
}

TEST(recovery, fails_only_what_was_in_flight_and_what_follows_it)
{
	accel_fence fences[5];
	accel_thunk *thunk;
	accel_queue *other;
	accel_queue *idle;
	accel_buffer *y;
	struct fixture f;

	fragile_open(&f, "soft");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	y = pair_of(&f, 0, 0);
	CHECK_OK(accel_queue_create(f.device, NULL, &idle));
	CHECK_OK(accel_queue_create(f.device, NULL, &other));
	CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(pair_of(&f, 1, 1), y), &fences[0]));
	CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(pair_of(&f, HANG, 0), y), &fences[1]));
	CHECK_OK(accel_submit_wait(other, fences[1], &fences[2]));
	EVENTUALLY(VALUES(y)[0] == 2 * HANG);
	kill_device(&f);

	CHECK_OK(accel_wait(fences[0], 0));
	CHECK_FAILS(accel_wait(fences[1], 0), ACCEL_DEVICE_LOST, "SIGKILL in kernel 'times'");
	CHECK_FAILS(accel_wait(fences[2], 0), ACCEL_DEVICE_LOST, "SIGKILL");
	/* The device passes the verdict on these two, as neither has ended yet. */
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(y), "x", 1, &fences[3]));
	accel_queue_clear(other);
	CHECK_OK(accel_submit_wait(other, fences[3], &fences[4]));
	CHECK_FAILS(accel_wait(fences[3], PATIENCE), ACCEL_ABORTED, "SIGKILL");
	CHECK_EQ(accel_wait(fences[4], PATIENCE), ACCEL_ABORTED);
	CHECK_EQ(VALUES(y)[0], 2 * HANG);

	CHECK_OK(accel_submit(idle, thunk, BUFFERS(pair_of(&f, 4, 4), y), &fences[0]));
	CHECK_OK(accel_wait(fences[0], PATIENCE));
	CHECK_EQ(VALUES(y)[1], 8);
	accel_queue_destroy(idle);
	accel_queue_destroy(other);
	fixture_close(&f);
}

static void copy_file(const char *from, const char *to)
{
	char command[1024];

	snprintf(command, sizeof(command), "cp '%s' '%s'", from, to);
	CHECK_EQ(system(command), 0); /* NOLINT(cert-env33-c) */
}

TEST(recovery, runs_the_code_that_was_first_loaded)
{
	struct fixture f = { 0 };
	accel_thunk *thunk;

	copy_file(MODULE_PATH("fragile"), test_path("m.so"));
	fixture_open_named(&f, "soft", test_path("m.so"));
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	copy_file(MODULE_PATH("probe"), test_path("m.so"));
	kill_device(&f);
	check_times(&f, thunk, 2);
	CHECK(!unlink(test_path("m.so")));
	kill_device(&f);
	check_times(&f, thunk, 2);
	fixture_close(&f);
}

TEST_IN_CHILD(recovery, runs_the_firmware_that_was_first_started)
{
	const char *path = BUILD_DIR "/lib/accel/accel-soft";
	accel_thunk *thunk;
	struct fixture f;

	own_mounts();
	fragile_open(&f, "soft");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	CHECK(!mount("/bin/false", path, NULL, MS_BIND, NULL));
	kill_device(&f);
	check_times(&f, thunk, 2);
	CHECK_CONTAINS(status_field(device_info(f.device).pid, "Name"), "accel-soft");
	fixture_close(&f);
}

TEST(recovery, can_be_left_to_the_caller)
{
	accel_buffer *refused;
	accel_thunk *thunk;
	struct fixture f;

	fragile_open(&f, "soft:restart=manual");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	kill_device(&f);
	CHECK_EQ(health_of(f.device).state, ACCEL_HEALTH_DOWN);
	CHECK_FAILS(accel_submit(f.queue, thunk, NULL, 0, NULL), ACCEL_DEVICE_LOST, "SIGKILL");
	CHECK_FAILS(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc), &refused),
		    ACCEL_DEVICE_LOST, "SIGKILL");
	CHECK_OK(accel_device_restart(f.device));
	CHECK_EQ(health_of(f.device).state, ACCEL_HEALTH_UP);
	check_times(&f, thunk, 2);

	CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(pair_of(&f, HANG, 0), pair_of(&f, 0, 0)),
			      NULL));
	CHECK_OK(accel_device_restart(f.device));
	CHECK_FAILS(accel_wait(accel_queue_fence(f.queue), 0), ACCEL_DEVICE_LOST,
		    "accel_device_restart() was called");
	accel_queue_clear(f.queue);
	check_times(&f, thunk, 2);
	CHECK_EQ(health_of(f.device).restarts, 2);
	fixture_close(&f);
}

TEST(recovery, backs_off_from_a_device_that_keeps_dying)
{
	accel_thunk *thunk;
	struct fixture f;

	fragile_open(&f, "soft");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	kill_device(&f);
	for (uint64_t pause = 10; pause <= 160; pause *= 2) {
		kill_device(&f);
		check_times(&f, thunk, 2);
		CHECK(test_now() - health_of(f.device).fault_ns >= pause * ACCEL_MILLISECOND);
	}
	/* Closing in mid-pause still gives work its chance. */
	kill_device(&f);
	CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(f.buffers[1], f.buffers[0]), NULL));
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_OK(accel_wait(accel_queue_fence(f.queue), 0));
	fixture_close(&f);
}

TEST(recovery, refuses_a_thunk_that_keeps_crashing_and_no_other)
{
	accel_thunk *innocent;
	accel_thunk *guilty;
	accel_graph *graph;
	accel_queue *other;
	accel_buffer *bad;
	accel_buffer *y;
	struct fixture f;

	fragile_open(&f, "soft");
	innocent = fixture_thunk(&f, "times", PAIR, NULL);
	guilty = fixture_thunk(&f, "times", PAIR, NULL);
	bad = pair_of(&f, CRASH, 0);
	y = pair_of(&f, 0, 0);
	graph = graph_of(&f, guilty, bad, y);
	CHECK_OK(accel_queue_create(f.device, NULL, &other));
	for (int i = 0; i < 3; i++) {
		accel_buffer *busy = pair_of(&f, 0, 0);

		accel_queue_clear(other);
		CHECK_OK(accel_submit(other, innocent, BUFFERS(pair_of(&f, HANG, 0), busy), NULL));
		EVENTUALLY(VALUES(busy)[0]);
		CHECK_EQ(fixture_run(&f, guilty, BUFFERS(bad, y)), ACCEL_DEVICE_LOST);
	}
	CHECK_FAILS(accel_submit(f.queue, guilty, BUFFERS(bad, y), NULL), ACCEL_FAILED_PRECONDITION,
		    "refused, as it has caused 3 faults; the last: device 'soft' was lost");
	CHECK_FAILS(accel_submit_graph(f.queue, graph, NULL, 0, NULL), ACCEL_FAILED_PRECONDITION,
		    "in kernel 'times'");
	CHECK_EQ(health_of(f.device).refused_thunks, 1);
	check_times(&f, innocent, 2);

	accel_graph_destroy(graph);
	accel_thunk_destroy(f.thunks[--f.thunk_count]);
	EVENTUALLY(!health_of(f.device).refused_thunks);
	accel_queue_destroy(other);
	fixture_close(&f);
}

static void spoil_instantiate(mode_t mode, int faults, const char *why)
{
	accel_thunk *spoilt;
	accel_thunk *sound;
	struct fixture f;
	char config[512];

	snprintf(config, sizeof(config), "{unless = \"%s\"}", test_path("flag"));
	fragile_open(&f, "soft");
	spoilt = fixture_thunk(&f, "times", PAIR, config);
	sound = fixture_thunk(&f, "times", PAIR, NULL);
	check_times(&f, spoilt, 2);
	CHECK(!close(creat(test_path("flag"), mode)));
	kill_device(&f);
	EVENTUALLY(health_of(f.device).state == ACCEL_HEALTH_UP);
	CHECK_FAILS(accel_submit(f.queue, spoilt, BUFFERS(f.buffers[0], f.buffers[1]), NULL),
		    ACCEL_FAILED_PRECONDITION, why);
	CHECK_EQ(health_of(f.device).faults, faults);
	check_times(&f, sound, 2);
	CHECK(!unlink(test_path("flag")));
	fixture_close(&f);
}

TEST(recovery, goes_on_without_a_thunk_that_cannot_be_made_again)
{
	spoil_instantiate(0600, 1, "did not survive a restart: kernel 'times': not today");
	spoil_instantiate(01600, 4, "did not survive a restart: kernel 'times': not today");
	spoil_instantiate(0700, 4, "has caused 3 faults");
}

TEST(recovery, blames_no_running_thunk_for_a_crash_in_making_another)
{
	accel_thunk *innocent;
	accel_thunk *thunk;
	accel_buffer *y;
	struct fixture f;
	char config[512];

	snprintf(config, sizeof(config), "{unless = \"%s\"}", test_path("flag"));
	CHECK(!close(creat(test_path("flag"), 0700)));
	fragile_open(&f, "soft:crash_limit=1");
	innocent = fixture_thunk(&f, "times", PAIR, NULL);
	y = pair_of(&f, 0, 0);
	CHECK_OK(accel_submit(f.queue, innocent, BUFFERS(pair_of(&f, HANG, 0), y), NULL));
	EVENTUALLY(VALUES(y)[0]);
	CHECK_FAILS(fixture_try_thunk(&f, "times", PAIR, config, &thunk), ACCEL_DEVICE_LOST,
		    "in kernel 'times' with SIGSEGV");
	CHECK(!strstr(accel_error_message(), "on queue"));
	accel_queue_clear(f.queue);
	check_times(&f, innocent, 2);
	fixture_close(&f);
}

struct revival {
	accel_device *device;
	_Atomic accel_status status;
};

static void revive(void *context, accel_status status, const char *message)
{
	struct revival *revival = context;

	revival->status = accel_device_restart(revival->device);
}

TEST(recovery, does_not_revive_a_device_that_is_being_closed)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = ACCEL_MILLISECOND };
	static struct revival revival;
	struct fixture f = { 0 };
	accel_fence fence;

	CHECK_OK(accel_device_open("soft", &options, &revival.device));
	f.device = revival.device;
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	fixture_load(&f, MODULE_PATH("fragile"));
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "never_finish", "", NULL), NULL, 0,
			      &fence));
	CHECK_OK(accel_notify(fence, revive, &revival));
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_FAILS(accel_submit(f.queue, f.thunks[0], NULL, 0, NULL), ACCEL_FAILED_PRECONDITION,
		    "has been closed");
	EVENTUALLY(revival.status == ACCEL_FAILED_PRECONDITION);
	fixture_close(&f);
}

/* Context: [entered, may leave]. */
static accel_status linger(void *context, void *const *data, char *message)
{
	_Atomic int *flags = context;

	flags[0] = 1;
	while (!flags[1])
		test_sleep(100000);
	*(int64_t *)data[0] = 1;
	return ACCEL_OK;
}

TEST(recovery, holds_a_queue_until_its_host_call_has_returned)
{
	static _Atomic int flags[2];
	accel_fence fences[2];
	accel_buffer *y;
	struct fixture f;

	fragile_open(&f, "soft");
	y = pair_of(&f, 0, 0);
	CHECK_OK(accel_submit_host_call(
		f.queue, ACCEL_DESC(accel_host_call, linger, flags, &WHOLE(y), 0, 1), &fences[0]));
	EVENTUALLY(flags[0]);
	kill_device(&f);
	kill_device(&f);
	accel_queue_clear(f.queue);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(y), &(int64_t){ 2 }, 8, &fences[1]));
	EVENTUALLY(health_of(f.device).state == ACCEL_HEALTH_UP);
	CHECK_EQ(accel_wait(fences[0], 20 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED);
	CHECK_EQ(VALUES(y)[0], 0);
	flags[1] = 1;
	CHECK_OK(accel_wait(fences[1], PATIENCE));
	CHECK_EQ(accel_wait(fences[0], 0), ACCEL_DEVICE_LOST);
	CHECK_EQ(VALUES(y)[0], 2);
	fixture_close(&f);
}

/* Context: [entered, the device]. */
static accel_status await_closing(void *context, void *const *data, char *message)
{
	void *_Atomic *words = context;
	accel_buffer *buffer;

	words[0] = context;
	while (accel_buffer_create(words[1], ACCEL_DESC(accel_buffer_desc), &buffer) !=
	       ACCEL_FAILED_PRECONDITION) {
		accel_buffer_destroy(buffer);
		test_sleep(100000);
	}
	test_sleep(50 * ACCEL_MILLISECOND);
	return ACCEL_OK;
}

TEST(recovery, lets_a_close_end_with_the_host_call_that_a_fault_left_running)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = PATIENCE };
	static void *_Atomic words[2];
	struct fixture f = { 0 };
	uint64_t start;

	CHECK_OK(accel_device_open("soft:restart=manual,watchdog_ms=off", &options, &f.device));
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	words[1] = f.device;
	CHECK_OK(accel_submit_host_call(f.queue, ACCEL_DESC(accel_host_call, await_closing, words),
					NULL));
	EVENTUALLY(words[0]);
	kill_device(&f);
	start = test_now();
	accel_device_close(f.device);
	CHECK(test_now() - start < PATIENCE);
	f.device = NULL;
	fixture_close(&f);
}

TEST(recovery, leaves_a_profiler_running)
{
	accel_profiler_info info = { sizeof(info) };
	accel_profiler *profiler;
	accel_trace_event event = { sizeof(event) };
	accel_thunk *thunk;
	size_t kernels = 0;
	struct fixture f;

	fragile_open(&f, "soft");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	check_times(&f, thunk, 2);
	kill_device(&f);
	check_times(&f, thunk, 2);
	CHECK_OK(accel_profiler_stop(profiler));
	CHECK_OK(accel_profiler_get_info(profiler, &info));
	for (size_t i = 0; i < info.event_count; i++) {
		CHECK_OK(accel_profiler_get_event(profiler, i, &event));
		kernels += event.kind == ACCEL_TRACE_KERNEL;
	}
	CHECK_EQ(kernels, 2);
	accel_profiler_destroy(profiler);
	fixture_close(&f);
}

TEST(recovery, refuses_bad_options)
{
	static const char *const cases[][2] = {
		{ "soft:restart=never", "must be auto or manual" },
		{ "soft:writable", "must be keep or lose" },
		{ "soft:watchdog_ms=0", "must be off or a number above 0" },
		{ "soft:crash_limit=0", "crash_limit is '0'" },
		{ "soft:backoff_ms=-1", "backoff_ms is '-1'" },
	};
	accel_device *device;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(accel_device_open(cases[i][0], NULL, &device), ACCEL_INVALID_ARGUMENT,
			    cases[i][1]);
	CHECK_FAILS(accel_device_open("soft", ACCEL_DESC(accel_device_desc, .flags = 4), &device),
		    ACCEL_INVALID_ARGUMENT, "unknown device flags");
}
