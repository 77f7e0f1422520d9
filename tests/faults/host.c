/* SPDX-License-Identifier: MIT */
/* The library as a guest: signals, fork, exit, and what it leaves behind. */
#include "faults/system.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int handled;

static void count_signal(int signal)
{
	handled++;
}

static void handle(int signal)
{
	CHECK(!sigaction(signal, &(struct sigaction){ .sa_handler = count_signal }, NULL));
}

static void raise_every(int signal, long first_ms, long period_ms)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal };
	struct itimerspec times = { { 0, period_ms * 1000000 }, { 0, first_ms * 1000000 } };
	timer_t timer;

	handle(signal);
	CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	CHECK(!timer_settime(timer, 0, &times, NULL));
}

static void interrupt_each_call(int signal)
{
	accel_thunk *thunk;
	accel_queue *queue;
	struct gate gate;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	thunk = fixture_thunk(&f, "sum", "", NULL);
	CHECK_OK(accel_queue_create(f.device, ACCEL_DESC(accel_queue_desc, .depth = 1), &queue));
	gate = gate_close(&f, queue, "gate");

	raise_every(signal, 50, 50);
	CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_INTERRUPTED, "the work goes on");
	CHECK_FAILS(accel_submit(queue, thunk, NULL, 0, NULL), ACCEL_INTERRUPTED, "room");
	CHECK_FAILS(fixture_try_thunk(&f, "counter", "", "{delay_ms = 400}", &thunk),
		    ACCEL_INTERRUPTED, "waiting for the device");
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);

	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	accel_queue_destroy(queue);
	fixture_close(&f);
}

static void interrupted(void)
{
	interrupt_each_call(SIGINT);
	interrupt_each_call(SIGTERM);
}

TEST(host, ctrl_c_ends_any_blocking_call)
{
	test_in_child(interrupted);
}

static void under_a_timer(void)
{
	accel_buffer *count;
	accel_thunk *thunk;
	struct gate gate;
	struct fixture f;
	uint64_t began;

	handle(SIGINT);
	raise_every(SIGUSR1, 1, 1);
	fixture_open(&f, MODULE_PATH("probe"));
	fixture_thunk(&f, "counter", "", "{delay_ms = 50}");
	count = fixture_values(&f, 1);
	thunk = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	gate = gate_close(&f, f.queue, "gate");
	for (int i = 0; i < 100; i++)
		CHECK_OK(accel_submit(f.queue, thunk, &count, 1, NULL));

	handled = 0;
	began = test_now();
	CHECK_FAILS(accel_wait(gate.fence, 200 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	CHECK(test_now() - began >= 200 * ACCEL_MILLISECOND);
	/* The handler kept running while the call slept. */
	CHECK(handled > 20);
	gate_open(gate);
	CHECK_OK(accel_wait(accel_queue_fence(f.queue), PATIENCE));
	CHECK_EQ(VALUES(count)[0], 100);
	fixture_close(&f);
}

TEST(host, a_timer_signal_ends_none)
{
	test_in_child(under_a_timer);
}

static struct fixture parent;

static void use_inherited_handles(void)
{
	accel_buffer *buffer;

	CHECK_FAILS(accel_submit(parent.queue, parent.thunks[0], parent.buffers, 1, NULL),
		    ACCEL_FAILED_PRECONDITION, "before fork()");
	CHECK_FAILS(accel_wait(accel_queue_fence(parent.queue), PATIENCE),
		    ACCEL_FAILED_PRECONDITION, "before fork()");
	CHECK_FAILS(accel_buffer_create(parent.device, ACCEL_DESC(accel_buffer_desc), &buffer),
		    ACCEL_FAILED_PRECONDITION, "before fork()");
	fixture_close(&parent);
	check_device_works();
}

TEST(host, a_forked_child_needs_its_own_device)
{
	struct gate gate;

	fixture_open(&parent, MODULE_PATH("probe"));
	gate = gate_close(&parent, parent.queue, "gate");
	test_in_child(use_inherited_handles);
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	CHECK_OK(fixture_run(&parent, fixture_thunk(&parent, "sum", "", NULL), NULL, 0));
	fixture_close(&parent);
}

static void close_parent(void)
{
	accel_device_close(parent.device);
	_exit(43);
}

enum ending {
	EXIT,
	CLOSE_AT_EXIT,
	KILLED,
	KILLED_AFTER_FORK,
	ENDING_COUNT
};

static void own_and_end(enum ending ending, int report)
{
	accel_device_options options = { sizeof(options), .close_timeout_ns = ACCEL_MILLISECOND };
	pid_t pid;

	parent = (struct fixture){ 0 };
	CHECK_OK(accel_device_open(NULL, &options, &parent.device));
	CHECK_OK(accel_queue_create(parent.device, NULL, &parent.queue));
	CHECK_OK(accel_module_load(parent.device, MODULE_PATH("probe"), &parent.module));
	gate_close(&parent, parent.queue, "gate");
	pid = device_info(parent.device).pid;
	CHECK(write(report, &pid, sizeof(pid)) == sizeof(pid));

	/* It holds the control socket until the test closes its end of `report`. */
	if (ending == KILLED_AFTER_FORK && !fork())
		_exit((int)read(report, &pid, 1));
	if (ending == CLOSE_AT_EXIT) {
		atexit(close_parent);
		exit(0);
	}
	if (ending == EXIT)
		_exit(42);
	raise(SIGKILL);
}

static void watch_owners_end(void)
{
	static const int statuses[] = { 42 << 8, 43 << 8, SIGKILL, SIGKILL };

	CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	for (enum ending ending = EXIT; ending < ENDING_COUNT; ending++) {
		pid_t device;
		pid_t owner;
		int status;
		int pair[2];

		CHECK(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair));
		owner = fork();
		if (!owner) {
			close(pair[0]);
			own_and_end(ending, pair[1]);
		}
		close(pair[1]);
		CHECK(read(pair[0], &device, sizeof(device)) == sizeof(device));
		CHECK_EQ(waitpid(owner, &status, 0), owner);
		CHECK_EQ(status, statuses[ending]);
		EVENTUALLY(waitpid(device, NULL, WNOHANG) && is_gone(device));
		close(pair[0]);
	}
}

TEST(host, the_device_goes_with_its_owner)
{
	test_in_child(watch_owners_end);
}

static void spawn_from_an_untidy_host(void)
{
	int secret = open(test_path("secret"), O_CREAT | O_WRONLY, 0600);
	struct fixture f;
	sigset_t blocked;
	char path[64];
	pid_t pid;

	CHECK(dup2(secret, 200) == 200);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTERM);
	CHECK(!sigprocmask(SIG_BLOCK, &blocked, NULL) && !setpgid(0, 0));
	signal(SIGINT, SIG_IGN);
	fixture_open(&f, NULL);
	pid = device_info(f.device).pid;

	snprintf(path, sizeof(path), "/proc/%d/fd/200", pid);
	CHECK(access(path, F_OK));
	CHECK_EQ(strtoull(status_field(pid, "SigBlk"), NULL, 16) & 1 << (SIGTERM - 1), 0);
	CHECK_EQ(strtoull(status_field(pid, "SigIgn"), NULL, 16) & 1 << (SIGINT - 1), 0);
	CHECK(!killpg(getpid(), SIGINT) && !killpg(getpid(), SIGTERM));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "", NULL), NULL, 0));
	fixture_close(&f);
}

TEST(host, the_device_inherits_no_fd_signal_state_or_process_group)
{
	test_in_child(spawn_from_an_untidy_host);
}

static void capture_output(void)
{
	int log = open(test_path("log"), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
	char text[256] = "";
	struct fixture f;

	CHECK(dup2(log, STDERR_FILENO) == STDERR_FILENO);
	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "talk", "", NULL), NULL, 0));
	CHECK(pread(log, text, sizeof(text) - 1, 0) > 0);
	CHECK(!strcmp(text, "printed\naccel: talk: logged 7\\x1b[2J\n"));
	fixture_close(&f);
}

TEST(host, a_kernels_output_goes_to_standard_error)
{
	test_in_child(capture_output);
}

static void *use_a_device(void *unused)
{
	accel_device *device;

	if (!accel_device_open(NULL, NULL, &device))
		accel_device_close(device);
	return NULL;
}

TEST(host, nothing_is_left_behind)
{
	size_t threads;
	size_t fds;

	check_device_works();
	fds = count_fds(getpid());
	threads = count_entries("/proc/self/task");
	for (int i = 0; i < 5; i++) {
		pthread_t thread;

		check_device_works();
		CHECK(!pthread_create(&thread, NULL, use_a_device, NULL));
		pthread_join(thread, NULL);
	}
	CHECK_EQ(count_fds(getpid()), fds);
	CHECK_EQ(count_mappings(getpid(), "memfd:accel"), 0);
	EVENTUALLY(count_entries("/proc/self/task") <= threads);
}

TEST(host, fds_grow_with_arenas_and_are_closed_on_exec)
{
	static accel_buffer *buffers[20000];
	bool was_open[1024];
	size_t ours = 0;
	struct fixture f;
	pid_t pid;

	for (int fd = 0; fd < 1024; fd++)
		was_open[fd] = fcntl(fd, F_GETFD) >= 0;
	fixture_open(&f, MODULE_PATH("probe"));
	pid = device_info(f.device).pid;
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		CHECK_OK(accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, .size = 50000),
					     &buffers[i]));
	for (int fd = 0; fd < 1024; fd++) {
		int flags = fcntl(fd, F_GETFD);

		ours += !was_open[fd] && flags >= 0;
		CHECK(was_open[fd] || flags < 0 || flags & FD_CLOEXEC);
	}
	CHECK(ours > 10 && ours < 32);

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		accel_buffer_destroy(buffers[i]);
	EVENTUALLY(count_mappings(pid, "accel-buffers") <= 1);
	EVENTUALLY(count_mappings(getpid(), "accel-buffers") <= 1);
	fixture_close(&f);
}
