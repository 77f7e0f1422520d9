/* SPDX-License-Identifier: MIT */
/* The watchdog ends what hangs, and nothing else. */
#include "faults/fragile.h"

#include <stdio.h>

static accel_thunk *limited(struct fixture *f, const char *target, const char *config,
			    uint64_t limit)
{
	accel_thunk **thunk = &f->thunks[f->thunk_count++];

	CHECK_OK(accel_thunk_create(f->device,
				    ACCEL_DESC(accel_thunk_desc, .module = f->module,
					       .target = target, .config = config,
					       .watchdog_ns = limit),
				    thunk));
	return *thunk;
}

static void end_a_loop(const char *name)
{
	accel_thunk *thunk;
	struct fixture f;
	uint64_t start;
	char text[128];

	fragile_open(&f, name);
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	accel_buffer *buffers[] = { pair_of(&f, HANG, 0), pair_of(&f, 0, 0) };

	/* Long enough for the watchdog to fall asleep. */
	test_sleep(150 * ACCEL_MILLISECOND);
	start = test_now();
	snprintf(text, sizeof(text),
		 "kernel 'times', fence 1 on queue %d, passed the watchdog's limit of 0.3 s",
		 (int)queue_info(f.queue).number);
	CHECK_FAILS(fixture_run(&f, thunk, buffers, 2), ACCEL_DEVICE_LOST, text);
	CHECK(test_now() - start >= 300 * ACCEL_MILLISECOND);
	check_times(&f, thunk, 2);
	fixture_close(&f);
}

TEST(watchdog, ends_an_endless_loop_and_names_the_command)
{
	end_a_loop("soft:watchdog_ms=300");
	end_a_loop("soft:watchdog_ms=300,io=syscalls");
}

TEST(watchdog, ends_the_work_of_a_stopped_device_and_blames_no_thunk)
{
	accel_thunk *thunk;
	struct fixture f;
	pid_t pid;

	fragile_open(&f, "soft:watchdog_ms=200,crash_limit=1");
	thunk = fixture_thunk(&f, "nap", "", NULL);
	pid = device_info(f.device).pid;
	CHECK(!kill(pid, SIGSTOP));
	EVENTUALLY(status_field(pid, "State")[0] == 'T');
	test_sleep(10 * ACCEL_MILLISECOND);
	CHECK_FAILS(fixture_run(&f, thunk, NULL, 0), ACCEL_DEVICE_LOST,
		    "stopped by SIGSTOP, and kernel 'nap', fence 1 on queue");
	CHECK(is_gone(pid));
	CHECK_OK(fixture_run(&f, thunk, NULL, 0));
	fixture_close(&f);
}

TEST(watchdog, holds_a_thunk_to_its_own_limit)
{
	accel_thunk *strict;
	struct fixture f;

	fragile_open(&f, "soft:watchdog_ms=off,crash_limit=1");
	strict = limited(&f, "never_finish", NULL, 20 * ACCEL_MILLISECOND);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "nap", "", "{ms = 60}"), NULL, 0));
	CHECK_FAILS(fixture_run(&f, strict, NULL, 0), ACCEL_DEVICE_LOST, "limit of 0.02 s");
	CHECK_FAILS(fixture_run(&f, strict, NULL, 0), ACCEL_FAILED_PRECONDITION, "caused 1 fault;");
	fixture_close(&f);

	fragile_open(&f, "soft:watchdog_ms=20");
	CHECK_OK(fixture_run(&f, limited(&f, "nap", "{ms = 100}", ACCEL_FOREVER), NULL, 0));
	fixture_close(&f);
}

static accel_status run_graph(struct fixture *f, accel_thunk **thunks, size_t count)
{
	accel_graph *graph;
	accel_fence fence;

	CHECK_OK(accel_graph_create(f->device, &graph));
	for (size_t i = 0; i < count; i++)
		CHECK_OK(accel_graph_add_call(graph, thunks[i], ACCEL_DESC(accel_bindings)));
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(accel_submit_graph(f->queue, graph, NULL, 0, &fence));
	accel_graph_destroy(graph);
	return accel_wait(fence, PATIENCE);
}

TEST(watchdog, times_each_node_of_a_graph)
{
	accel_thunk *thunks[60];
	struct fixture f;

	fragile_open(&f, "soft:watchdog_ms=300,threads=2");
	thunks[0] = fixture_thunk(&f, "nap", "", "{ms = 15}");
	for (size_t i = 1; i < ARRAY_SIZE(thunks); i++)
		thunks[i] = thunks[0];
	CHECK_OK(run_graph(&f, thunks, ARRAY_SIZE(thunks)));
	thunks[1] = fixture_thunk(&f, "never_finish", "", NULL);
	CHECK_FAILS(run_graph(&f, thunks, 6), ACCEL_DEVICE_LOST, "kernel 'never_finish'");
	fixture_close(&f);
}

static accel_status dawdle(void *context, void *const *data, char *message)
{
	test_sleep(500 * ACCEL_MILLISECOND);
	return ACCEL_OK;
}

TEST(watchdog, does_not_count_waiting_for_the_host_or_another_queue)
{
	accel_queue *queues[2];
	accel_fence fences[3];
	accel_event *event;
	struct fixture f;

	fragile_open(&f, "soft:watchdog_ms=300");
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_queue_create(f.device, NULL, &queues[i]));
	CHECK_OK(accel_event_create(f.device, &event));
	CHECK_OK(accel_submit_host_call(f.queue, ACCEL_DESC(accel_host_call, dawdle), &fences[0]));
	CHECK_OK(accel_submit_wait(queues[0], accel_event_fence(event), &fences[1]));
	CHECK_OK(accel_submit_wait(queues[1], fences[1], &fences[2]));
	CHECK_OK(accel_wait(fences[0], PATIENCE));
	CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
	CHECK_OK(accel_wait_all(fences, 3, PATIENCE));
	CHECK_EQ(health_of(f.device).faults, 0);
	accel_event_destroy(event);
	for (int i = 0; i < 2; i++)
		accel_queue_destroy(queues[i]);
	fixture_close(&f);
}

TEST(watchdog, ends_a_request_that_is_never_answered)
{
	accel_device_desc options = { sizeof(options), .control_timeout_ns = ACCEL_SECOND,
				      .watchdog_ns = 200 * ACCEL_MILLISECOND };
	struct fixture f = { 0 };
	accel_thunk *thunk;

	CHECK_OK(accel_device_open("soft", &options, &f.device));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("hostile"), &f.module));
	CHECK(fixture_try_thunk(&f, "hang_early", "", NULL, &thunk));
	EVENTUALLY(health_of(f.device).restarts);
	CHECK_CONTAINS(health_of(f.device).cause, "creating or destroying an object passed");
	fixture_thunk(&f, "talk", "", NULL);
	fixture_close(&f);
}
