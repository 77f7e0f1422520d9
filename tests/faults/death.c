/* SPDX-License-Identifier: MIT */
/* A device that dies, hangs or lies costs its work, and nothing else. */
#include "faults/system.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WAITERS 6

struct waiter {
	pthread_t thread;
	accel_queue *queue;
	accel_thunk *thunk; /* if set, it submits this instead of waiting */
	accel_status status;
};

static void *waiter_main(void *arg)
{
	struct waiter *waiter = arg;

	if (waiter->thunk)
		waiter->status = accel_submit(waiter->queue, waiter->thunk, NULL, 0, NULL);
	else
		waiter->status = accel_wait(accel_queue_fence(waiter->queue), PATIENCE);
	return NULL;
}

/* Fills a ring behind a hung kernel, and puts several waiters and one submitter to sleep. */
static void block_threads(struct fixture *f, struct waiter *waiters)
{
	accel_thunk *hang = fixture_thunk(f, "hang", "", NULL);

	for (uint32_t i = 0; i < queue_info(f->queue).depth; i++)
		CHECK_OK(accel_submit(f->queue, hang, NULL, 0, NULL));
	for (int i = 0; i < WAITERS; i++) {
		waiters[i] = (struct waiter){ .queue = f->queue, .thunk = i ? NULL : hang };
		CHECK(!pthread_create(&waiters[i].thread, NULL, waiter_main, &waiters[i]));
	}
	EVENTUALLY(queue_info(f->queue).host_sleeps >= WAITERS);
}

TEST(death, is_explained)
{
	static const char *const cases[][2] = {
		{ "segfault", "crashed in kernel 'segfault' with SIGSEGV at address 0x1234" },
		{ "segfault_on_helper", "in kernel 'segfault_on_helper' with SIGSEGV" },
		{ "overflow_stack", "in kernel 'overflow_stack' with SIGSEGV" },
		{ "abort", "crashed in kernel 'abort' with SIGABRT" },
		{ "exit", "exited with status 0 in kernel 'exit'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fixture f = { 0 };
		accel_buffer *buffer;
		pid_t pid;

		fixture_open_named(&f, "soft:threads=2,restart=manual", MODULE_PATH("hostile"));
		pid = device_info(f.device).pid;
		CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, cases[i][0], "", NULL), NULL, 0),
			    ACCEL_DEVICE_LOST, cases[i][1]);
		CHECK(is_gone(pid));
		CHECK_EQ(device_info(f.device).pid, 0);
		CHECK_EQ(health_of(f.device).state, ACCEL_HEALTH_DOWN);
		CHECK_FAILS(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc), &buffer),
			    ACCEL_DEVICE_LOST, cases[i][1]);
		fixture_close(&f);
	}
}

TEST(death, in_a_hook_fails_the_call_that_ran_it)
{
	accel_thunk *thunk;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_FAILS(fixture_try_thunk(&f, "segfault_early", "", NULL, &thunk), ACCEL_DEVICE_LOST,
		    "in kernel 'segfault_early'");
	fixture_close(&f);
}

static void kill_under_waiters(const char *name)
{
	struct waiter waiters[WAITERS];
	struct fixture f = { 0 };
	struct fixture bystander;
	accel_buffer *kept;
	accel_fence before;

	fixture_open(&bystander, NULL);
	fixture_open_named(&f, name, NULL);
	kept = fixture_buffer(&f, "kept", 5);
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "noop", "", NULL), NULL, 0, &before));
	CHECK_OK(accel_wait(before, PATIENCE));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("hostile"), &f.module));
	block_threads(&f, waiters);

	device_signal(f.device, SIGKILL);
	for (int i = 0; i < WAITERS; i++) {
		pthread_join(waiters[i].thread, NULL);
		CHECK_EQ(waiters[i].status, ACCEL_DEVICE_LOST);
	}
	CHECK_FAILS(accel_wait(accel_queue_fence(f.queue), 0), ACCEL_DEVICE_LOST, "SIGKILL");
	CHECK_OK(accel_wait(before, 0));
	CHECK(!strcmp(accel_buffer_data(kept), "kept"));
	CHECK_OK(fixture_run(&bystander, fixture_thunk(&bystander, "noop", "", NULL), NULL, 0));
	fixture_close(&f);
	fixture_close(&bystander);
}

TEST(death, reaches_every_waiter_and_spares_other_devices)
{
	kill_under_waiters("soft:restart=manual");
	kill_under_waiters("soft:restart=manual,io=syscalls");
}

TEST(death, is_seen_although_a_child_holds_the_socket)
{
	accel_buffer *child;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("hostile"));
	child = fixture_values(&f, 1);
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "fork_and_die", "-> s64[]", NULL), &child, 1),
		    ACCEL_DEVICE_LOST, "SIGKILL");
	CHECK(VALUES(child)[0] > 1 && !kill((pid_t)VALUES(child)[0], SIGKILL));
	fixture_close(&f);
}

TEST(death, closing_a_hung_device_cancels_its_work)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = 20 * ACCEL_MILLISECOND };
	struct waiter waiters[WAITERS];
	struct fixture f = { 0 };
	pid_t pid;

	CHECK_OK(accel_device_open(NULL, &options, &f.device));
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("hostile"), &f.module));
	block_threads(&f, waiters);
	pid = device_info(f.device).pid;
	accel_device_close(f.device);
	f.device = NULL;

	CHECK(is_gone(pid));
	for (int i = 0; i < WAITERS; i++) {
		pthread_join(waiters[i].thread, NULL);
		CHECK_EQ(waiters[i].status, i ? ACCEL_CANCELLED : ACCEL_FAILED_PRECONDITION);
	}
	CHECK_FAILS(accel_wait(accel_queue_fence(f.queue), 0), ACCEL_CANCELLED, "was closed");
	fixture_close(&f);
}

TEST(death, a_stopped_device_times_requests_out_and_then_catches_up)
{
	accel_device_desc options = { sizeof(options), .control_timeout_ns = ACCEL_SECOND };
	struct fixture f = { 0 };
	accel_buffer *count;
	accel_thunk *thunk;
	pid_t pid;

	CHECK_OK(accel_device_open(NULL, &options, &f.device));
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	pid = device_info(f.device).pid;
	CHECK(!kill(pid, SIGSTOP));
	EVENTUALLY(status_field(pid, "State")[0] == 'T');
	test_sleep(10 * ACCEL_MILLISECOND);
	CHECK_FAILS(fixture_try_thunk(&f, "counter", "", NULL, &thunk), ACCEL_DEADLINE_EXCEEDED,
		    "did not answer within 1 s");
	CHECK(!kill(pid, SIGCONT));

	/* The thunk that nobody waited for was made, and destroyed again. */
	count = fixture_buffer(&f, &(int64_t){ -1 }, 8);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "count_states", "-> s64[]", NULL), &count, 1));
	CHECK_EQ(VALUES(count)[0], 0);
	fixture_close(&f);
}

TEST(death, a_device_that_corrupts_its_rings_is_stopped)
{
	/* seed, done, completions. One command has ended before, and this is the second. */
	static const uint64_t cases[][3] = {
		{ 1, 3, 0 }, { 2, UINT64_MAX, 0 }, { 3, 0, 0 },
		{ 4, 2, 1 }, { 5, 2, 2000 },	   { 6, 2, UINT64_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		accel_status status;
		accel_buffer *values;
		accel_fence fence;
		struct fixture f;

		fixture_open(&f, NULL);
		CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
		CHECK_OK(accel_module_load(f.device, MODULE_PATH("hostile"), &f.module));
		values = fixture_buffer(&f, cases[i], sizeof(cases[i]));
		CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "scribble", "u64[3] ->", NULL),
				      &values, 1, &fence));
		EVENTUALLY((status = accel_wait(fence, 0)) != ACCEL_DEADLINE_EXCEEDED);
		CHECK_FAILS(status, ACCEL_DEVICE_LOST, "corrupted a queue's rings");
		fixture_close(&f);
	}
}

TEST(death, while_closing_is_still_explained)
{
	accel_event *event;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "abort_soon", "", NULL), NULL, 0, &fence));
	CHECK_OK(accel_event_create(f.device, &event));
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_FAILS(accel_wait(fence, 0), ACCEL_DEVICE_LOST, "SIGABRT");
	CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
	accel_event_destroy(event);
	fixture_close(&f);
}

static void note_status(void *context, accel_status status, const char *message)
{
	*(_Atomic accel_status *)context = status;
}

/* Context: [entered, may leave]. */
static accel_status linger(void *context, void *const *data, char *message)
{
	_Atomic int *flags = context;

	flags[0] = 1;
	while (!flags[1])
		test_sleep(100000);
	memset(data[0], 1, 100 << 20);
	return ACCEL_OK;
}

TEST(death, reaches_callbacks_pollers_and_other_devices_but_waits_for_a_host_call)
{
	static _Atomic accel_status notified;
	static _Atomic int flags[2];
	accel_fence fences[3];
	accel_buffer *buffer;
	accel_queue *polled;
	struct fixture other;
	struct fixture f;
	uint64_t count;

	fixture_open(&other, NULL);
	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_OK(accel_queue_create(
		f.device, ACCEL_DESC(accel_queue_desc, .flags = ACCEL_QUEUE_POLLABLE), &polled));
	CHECK_OK(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, .size = 100 << 20),
				     &buffer));
	CHECK_OK(accel_submit_host_call(
		f.queue, ACCEL_DESC(accel_host_call, linger, flags, &WHOLE(buffer), 0, 1),
		&fences[0]));
	accel_buffer_destroy(buffer);
	CHECK_OK(accel_submit(polled, fixture_thunk(&f, "hang", "", NULL), NULL, 0, &fences[1]));
	CHECK_OK(accel_notify(fences[1], note_status, &notified));
	CHECK_OK(accel_submit_wait(other.queue, fences[1], &fences[2]));
	CHECK_FAILS(accel_poll(fences[1]), ACCEL_DEADLINE_EXCEEDED, "");
	EVENTUALLY(flags[0]);

	device_signal(f.device, SIGKILL);
	CHECK_FAILS(accel_wait(fences[2], PATIENCE), ACCEL_ABORTED, "SIGKILL");
	EVENTUALLY(notified == ACCEL_DEVICE_LOST);
	CHECK(read(accel_queue_fd(polled), &count, sizeof(count)) == sizeof(count));
	CHECK_FAILS(accel_poll(fences[1]), ACCEL_DEVICE_LOST, "SIGKILL");
	CHECK_FAILS(accel_wait(fences[0], ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	flags[1] = 1;
	CHECK_FAILS(accel_wait(fences[0], PATIENCE), ACCEL_DEVICE_LOST, "SIGKILL");
	accel_queue_destroy(polled);
	fixture_close(&f);
	fixture_close(&other);
}

static void note_slowly(void *context, accel_status status, const char *message)
{
	test_sleep(20 * ACCEL_MILLISECOND);
	note_status(context, status, message);
}

TEST(death, closing_waits_for_the_callbacks_of_the_work_that_it_cancels)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = ACCEL_MILLISECOND };
	static _Atomic accel_status notified;
	struct fixture f = { 0 };
	accel_fence fence;

	CHECK_OK(accel_device_open(NULL, &options, &f.device));
	CHECK_OK(accel_queue_create(f.device, NULL, &f.queue));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("hostile"), &f.module));
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "hang", "", NULL), NULL, 0, &fence));
	CHECK_OK(accel_notify(fence, note_slowly, &notified));
	fixture_close(&f);
	CHECK_EQ(notified, ACCEL_CANCELLED);
}
