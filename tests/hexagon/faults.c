/* SPDX-License-Identifier: MIT */
/* Kernels that really crash and hang, where the conformance suite only injects such faults. */
#include "faults/system.h"
#include "hexagon/trial.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void check_recovers(struct fixture *f, uint64_t faults)
{
	accel_buffer *pair = fixture_buffer(f, (uint8_t[]){ 1, 7 }, 2);

	CHECK_OK(fixture_run(f, fixture_thunk(f, "ends", "-> u8[2]", NULL), &pair, 1));
	CHECK(!memcmp(accel_buffer_data(pair), (uint8_t[]){ 2, 8 }, 2));
	CHECK_EQ(health_of(f->device).faults, faults);
}

static void check_lost(struct fixture *f, const char *target, accel_buffer *argument,
		       const char *cause)
{
	accel_thunk *thunk = fixture_thunk(f, target, argument ? "u32[]" : "", NULL);

	CHECK_FAILS(fixture_run(f, thunk, &argument, argument != NULL), ACCEL_DEVICE_LOST, cause);
	accel_queue_clear(f->queue);
}

TEST(faults, a_crash_names_its_kernel_and_the_device_comes_back)
{
	struct fixture f;

	trial_open(&f, TRIAL_DEVICE ",backoff_ms=1");
	check_lost(&f, "scribble", fixture_buffer(&f, &(uint32_t){ 0x1234 }, 4),
		   "in kernel 'scribble' with SIGSEGV at address 0x1234");
	check_recovers(&f, 1);
	check_lost(&f, "recurse", NULL, "in kernel 'recurse' with SIGSEGV");
	check_recovers(&f, 2);
	check_lost(&f, "give_up", NULL, "in kernel 'give_up' with SIGABRT");
	check_recovers(&f, 3);
	fixture_close(&f);
}

TEST(faults, a_read_only_buffer_cannot_be_written)
{
	accel_buffer *weight;
	struct fixture f;

	trial_open(&f, TRIAL_DEVICE);
	weight = fixture_create(&f, 4, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_READ_ONLY);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(weight), &(uint32_t){ 0 }, NULL));
	check_lost(&f, "scribble", weight, "in kernel 'scribble' with SIGSEGV");
	CHECK(fixture_holds(&f, WHOLE(weight), &(uint32_t){ 0 }));
	fixture_close(&f);
}

TEST(faults, the_watchdog_ends_an_endless_loop)
{
	struct fixture f;

	trial_open(&f, TRIAL_DEVICE ",watchdog_ms=1000");
	check_lost(&f, "spin", NULL, "watchdog");
	CHECK_CONTAINS(health_of(f.device).cause, "'spin'");
	check_recovers(&f, 1);
	fixture_close(&f);
}

TEST(faults, a_killed_emulator_is_restarted)
{
	struct fixture f;

	trial_open(&f, TRIAL_DEVICE);
	device_signal(f.device, SIGKILL);
	EVENTUALLY(health_of(f.device).restarts == 1);
	accel_queue_clear(f.queue);
	check_recovers(&f, 1);
	fixture_close(&f);
}

static int pipe_ends[2];

static void leave_a_spinning_device(void)
{
	struct fixture f;
	pid_t pid;

	trial_open(&f, TRIAL_DEVICE);
	pid = device_info(f.device).pid;
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "spin", "", NULL), NULL, 0, NULL));
	CHECK_EQ(write(pipe_ends[1], &pid, sizeof(pid)), sizeof(pid));
	raise(SIGKILL);
}

TEST_IN_CHILD(faults, the_device_ends_with_its_owner)
{
	pid_t device;

	CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1) && !pipe(pipe_ends));
	CHECK(waitpid(test_start_child(leave_a_spinning_device), NULL, 0) > 0);
	close(pipe_ends[1]);
	CHECK_EQ(read(pipe_ends[0], &device, sizeof(device)), sizeof(device));
	EVENTUALLY(waitpid(device, NULL, WNOHANG) == device || is_gone(device));
}

/* With no polling, each call is a sleep and a wake-up on both sides, which a weak fence loses. */
TEST(faults, no_wake_up_is_lost_without_polling)
{
	accel_thunk *thunk;
	struct fixture f;

	fixture_open_named(&f, "hexagon:spin_us=0", NULL);
	thunk = fixture_thunk(&f, "noop", "", NULL);
	for (int i = 0; i < 10000; i++)
		CHECK_OK(fixture_run(&f, thunk, NULL, 0));
	CHECK_EQ(health_of(f.device).faults, 0);
	fixture_close(&f);
}

TEST(faults, freed_buffers_leave_no_fd_or_mapping)
{
	accel_thunk *thunk;
	struct fixture f;
	size_t fds;
	pid_t pid;

	trial_open(&f, TRIAL_DEVICE);
	pid = device_info(f.device).pid;
	thunk = fixture_thunk(&f, "gate", "u8[1] -> s64[2]", NULL);
	fixture_buffer(&f, (int64_t[]){ 1, 0 }, 16);
	fds = count_fds(pid);
	for (int i = 0; i < 20; i++) {
		accel_buffer *own;

		CHECK_OK(accel_buffer_create(
			f.device,
			ACCEL_DESC(accel_buffer_desc, .size = 1, .flags = ACCEL_BUFFER_EXPORTABLE),
			&own));
		CHECK_OK(fixture_run(&f, thunk, BUFFERS(own, f.buffers[0])));
		accel_buffer_destroy(own);
	}
	EVENTUALLY(count_fds(pid) == fds && count_mappings(pid, "accel-buffers") == 1);
	fixture_close(&f);
}
