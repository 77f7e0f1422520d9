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
#include <sys/epoll.h>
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

/* Sends one signal, a given time after the queue's next wait has gone to sleep. */
struct sniper {
	pthread_t thread;
	pthread_t victim;
	accel_queue *queue;
	uint64_t sleeps;
	uint64_t delay_ms;
	int signal;
	bool to_process;
};

static void *sniper_main(void *arg)
{
	struct sniper *sniper = arg;
	accel_queue_info info = { sizeof(info) };

	while (sniper->queue && !accel_queue_get_info(sniper->queue, &info) &&
	       info.host_sleeps == sniper->sleeps)
		test_sleep(100000);
	test_sleep(sniper->delay_ms * ACCEL_MILLISECOND);
	if (sniper->to_process)
		kill(getpid(), sniper->signal);
	else
		pthread_kill(sniper->victim, sniper->signal);
	return NULL;
}

static void aim(struct sniper *sniper, accel_queue *queue, int signal, uint64_t delay_ms)
{
	if (sniper->signal)
		pthread_join(sniper->thread, NULL);
	*sniper = (struct sniper){ .victim = pthread_self(),
				   queue,
				   queue ? queue_info(queue).host_sleeps : 0,
				   delay_ms,
				   signal };
	/* In earnest a signal goes to the process, and the kernel offers it to the main thread. */
	sniper->to_process = gettid() == getpid() && delay_ms > 20;
	CHECK(!pthread_create(&sniper->thread, NULL, sniper_main, sniper));
}

static void *interrupt_each_call(void *unused)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = ACCEL_FOREVER };
	struct sniper sniper = { 0 };
	struct fixture f = { 0 };
	accel_thunk *thunk;
	accel_event *event;
	struct gate gate;

	CHECK_OK(accel_device_open(NULL, &options, &f.device));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	CHECK_OK(accel_queue_create(f.device, ACCEL_DESC(accel_queue_desc, .depth = 1), &f.queue));
	CHECK_OK(accel_event_create(f.device, &event));
	thunk = fixture_thunk(&f, "sum", "", NULL);
	gate = gate_close(&f, f.queue, "gate");

	for (uint64_t delay_ms = 4; delay_ms < 200; delay_ms += 100) {
		aim(&sniper, f.queue, SIGINT, delay_ms);
		CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_INTERRUPTED,
			    "the work goes on");
		aim(&sniper, f.queue, SIGTERM, delay_ms);
		CHECK_FAILS(accel_submit(f.queue, thunk, NULL, 0, NULL), ACCEL_INTERRUPTED, "room");
		aim(&sniper, accel_event_fence(event).queue, SIGINT, delay_ms);
		CHECK_FAILS(accel_wait(accel_event_fence(event), PATIENCE), ACCEL_INTERRUPTED, "");
	}
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));

	gate = gate_close(&f, f.queue, "gate");
	aim(&sniper, NULL, SIGINT, 100);
	CHECK_FAILS(fixture_try_thunk(&f, "counter", "", "{delay_ms = 20000}", &thunk),
		    ACCEL_INTERRUPTED, "waiting for the device");
	aim(&sniper, NULL, SIGINT, 100);
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_FAILS(accel_wait(gate.fence, 0), ACCEL_CANCELLED, "closed");
	pthread_join(sniper.thread, NULL);
	accel_event_destroy(event);
	fixture_close(&f);
	return NULL;
}

static void interrupted(void)
{
	pthread_t thread;

	handle(SIGINT);
	handle(SIGTERM);
	interrupt_each_call(NULL);
	CHECK(!pthread_create(&thread, NULL, interrupt_each_call, NULL));
	pthread_join(thread, NULL);
}

TEST(host, ctrl_c_ends_any_blocking_call)
{
	test_in_child(interrupted);
}

/* The calls that wait for the device to answer, and the waits for several fences. */
TEST_IN_CHILD(host, ctrl_c_ends_a_call_on_a_stopped_device_which_then_carries_on)
{
	accel_buffer_desc large = { sizeof(large), .size = 64 << 20 };
	accel_fence fences[2];
	accel_module *module;
	accel_buffer *buffer;
	accel_queue *queue;
	accel_graph *graph;
	struct fixture f;
	size_t index;

	fixture_open(&f, MODULE_PATH("probe"));
	buffer = fixture_values(&f, 1);
	fixture_thunk(&f, "increment", "-> s64[]", NULL);
	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_fill(graph, WHOLE(buffer), "", 1));
	pid_t pid = device_info(f.device).pid;

	CHECK(!kill(pid, SIGSTOP) && !waitid(P_PID, (id_t)pid, &(siginfo_t){ 0 }, WSTOPPED));
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_submit(f.queue, f.thunks[0], f.buffers, 1, &fences[i]));
	raise_every(SIGINT, 20, 20);
	CHECK_FAILS(accel_wait_all(fences, 2, PATIENCE), ACCEL_INTERRUPTED, "");
	CHECK_FAILS(accel_wait_any(fences, 2, PATIENCE, &index), ACCEL_INTERRUPTED, "");
	CHECK_FAILS(accel_queue_create(f.device, NULL, &queue), ACCEL_INTERRUPTED, "");
	CHECK_FAILS(accel_buffer_create(f.device, &large, &buffer), ACCEL_INTERRUPTED, "");
	CHECK_FAILS(accel_module_load(f.device, MODULE_PATH("cli"), &module), ACCEL_INTERRUPTED,
		    "");
	CHECK_FAILS(accel_graph_finish(graph), ACCEL_INTERRUPTED, "");

	signal(SIGINT, SIG_IGN);
	CHECK(!kill(pid, SIGCONT));
	CHECK_OK(accel_wait_all(fences, 2, PATIENCE));
	CHECK_EQ(VALUES(f.buffers[0])[0], 2);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "sum", "", NULL), NULL, 0));
	accel_graph_destroy(graph);
	fixture_close(&f);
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
#ifndef __SANITIZE_THREAD__ /* which cannot start a thread after a fork that left others behind */
	check_device_works();
#endif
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

/* A sanitizer's handler would put its own status on a forked child that still has a device. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define LEAVE _exit
#else
#define LEAVE exit
#endif

enum ending {
	EXIT,
	CLOSE_AT_EXIT,
	KILLED,
	KILLED_AFTER_FORK,
	ENDING_COUNT
};

static void own_and_end(enum ending ending, int report)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = ACCEL_MILLISECOND };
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
		LEAVE(42);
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
	CHECK(!strcmp(text, "printed\naccel: talk: logged 7\\x1b[2J é\\xc2\\x9b\\xff\n"));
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

static struct fixture shared;

static void *wait_main(void *fence)
{
	return accel_wait(*(accel_fence *)fence, PATIENCE) ? NULL : fence;
}

TEST(host, sleeping_threads_take_no_fds_and_outlast_their_queue)
{
	pthread_t threads[100];
	struct gate gate;
	size_t before;
	void *result;

	fixture_open(&shared, MODULE_PATH("probe"));
	gate = gate_close(&shared, shared.queue, "gate");
	before = count_fds(getpid());
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK(!pthread_create(&threads[i], NULL, wait_main, &gate.fence));
	EVENTUALLY(queue_info(shared.queue).host_sleeps == ARRAY_SIZE(threads));
	test_sleep(30 * ACCEL_MILLISECOND);
	/* The one that the device wakes itself has a ring and a signalfd. */
	CHECK(count_fds(getpid()) <= before + 2);

	accel_queue_destroy(shared.queue);
	shared.queue = NULL;
	gate_open(gate);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK(!pthread_join(threads[i], &result) && result);
	fixture_close(&shared);
}

/* A cancellation that is pending throughout would act at any cancellation point. */
static void *work_while_cancelled(void *status)
{
	struct fixture f = { .buffer_count = 1, .thunk_count = 1 };

	pthread_cancel(pthread_self());
	*(accel_status *)status =
		accel_device_open("soft:spin_us=0", NULL, &f.device) ||
		accel_queue_create(f.device, NULL, &f.queue) ||
		accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc), f.buffers) ||
		accel_thunk_create(f.device, ACCEL_DESC(accel_thunk_desc, .target = "noop"),
				   f.thunks) ||
		fixture_run(&f, f.thunks[0], NULL, 0);
	fixture_close(&f);
	return status;
}

TEST(host, no_call_is_a_cancellation_point)
{
	accel_status status = ACCEL_UNKNOWN;
	pthread_t thread;
	void *result;

	CHECK(!pthread_create(&thread, NULL, work_while_cancelled, &status));
	CHECK(!pthread_join(thread, &result) && result == &status);
	CHECK_EQ(status, ACCEL_OK);
}

/* io_uring interrupts a thread to tell it of a completion, or that one of its rings has gone. */
TEST(host, its_own_system_calls_are_not_interrupted)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event;

	check_device_works();
	CHECK_EQ(epoll_wait(epoll, &event, 1, 200), 0);
	close(epoll);
}
