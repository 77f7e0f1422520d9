/* SPDX-License-Identifier: MIT */
/* The interpreter's hooks, with a mock that behaves as CPython does. */
#include "faults/system.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MS ACCEL_MILLISECOND

static struct fixture f;
static struct gate gate;

static atomic_int checks;
static atomic_int misuses;
static __thread int depth;

/* What the next check runs. */
static int (*_Atomic handler)(void);

/* The outermost state is 0, which must be released like any other. */
static int mock_lock(void)
{
	return depth++;
}

static void mock_unlock(int state)
{
	misuses += state != --depth;
}

static int mock_check(void)
{
	int (*pending)(void) = atomic_exchange(&handler, NULL);

	checks++;
	misuses += !depth;
	return pending ? pending() : 0;
}

static int raises(void)
{
	return -1;
}

static void hook(void)
{
	CHECK_OK(accel_env_register("PyErr_CheckSignals", mock_check));
	CHECK_OK(accel_env_register("PyGILState_Ensure", mock_lock));
	CHECK_OK(accel_env_register("PyGILState_Release", mock_unlock));
}

static void get_stuck(void)
{
	hook();
	fixture_open(&f, MODULE_PATH("probe"));
	gate = gate_close(&f, f.queue, "gate");
}

static void finish(void)
{
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	fixture_close(&f);
	CHECK_EQ(misuses, 0);
	CHECK_EQ(depth, 0);
}

TEST_IN_CHILD(env, the_check_runs_only_under_its_lock)
{
	CHECK_FAILS(accel_env_register("Py_IncRef", raises), ACCEL_INVALID_ARGUMENT, "'Py_IncRef'");
	CHECK_FAILS(accel_env_register(NULL, raises), ACCEL_INVALID_ARGUMENT, "name");
	CHECK_OK(accel_env_check_signals());
	CHECK_OK(accel_env_register("PyErr_CheckSignals", mock_check));
	CHECK_FAILS(accel_env_check_signals(), ACCEL_FAILED_PRECONDITION, "PyGILState_Ensure");
	CHECK_OK(accel_env_register("PyGILState_Ensure", mock_lock));
	CHECK_FAILS(accel_env_check_signals(), ACCEL_FAILED_PRECONDITION, "PyGILState_Release");
	CHECK_EQ(checks, 0);

	hook();
	CHECK_OK(accel_env_check_signals());
	handler = raises;
	CHECK_FAILS(accel_env_check_signals(), ACCEL_INTERRUPTED, "exception");
	CHECK_OK(accel_env_register("PyErr_CheckSignals", NULL));
	CHECK_OK(accel_env_check_signals());
	CHECK_EQ(checks, 2);
	CHECK_EQ(misuses, 0);
	CHECK_EQ(depth, 0);
}

static int raises_next_time(void)
{
	handler = raises;
	return 0;
}

/* No signal reaches this thread, as when another has taken it. */
#define CHECK_INTERRUPTED(call)                           \
	do {                                              \
		handler = raises_next_time;               \
		CHECK_FAILS(call, ACCEL_INTERRUPTED, ""); \
	} while (0)

static void *interrupt_each_call(void *unused)
{
	accel_device_desc options = { sizeof(options), .close_timeout_ns = ACCEL_FOREVER };
	accel_thunk *thunk;
	size_t index;

	f = (struct fixture){ 0 };
	CHECK_OK(accel_device_open(NULL, &options, &f.device));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("probe"), &f.module));
	CHECK_OK(accel_queue_create(f.device, ACCEL_DESC(accel_queue_desc, .depth = 1), &f.queue));
	thunk = fixture_thunk(&f, "sum", "", NULL);
	gate = gate_close(&f, f.queue, "gate");

	CHECK_INTERRUPTED(accel_wait(gate.fence, PATIENCE));
	CHECK_INTERRUPTED(accel_wait_any(&gate.fence, 1, PATIENCE, &index));
	CHECK_INTERRUPTED(accel_submit(f.queue, thunk, NULL, 0, NULL));
	CHECK_OK(accel_cancel(gate.fence));
	CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_CANCELLED, "gave up");
	accel_queue_clear(f.queue);

	gate = gate_close(&f, f.queue, "gate");
	CHECK_INTERRUPTED(fixture_try_thunk(&f, "counter", "", "{delay_ms = 20000}", &thunk));
	handler = raises;
	accel_device_close(f.device);
	f.device = NULL;
	CHECK_FAILS(accel_wait(gate.fence, 0), ACCEL_CANCELLED, "closed");
	fixture_close(&f);
	return NULL;
}

TEST_IN_CHILD(env, an_exception_ends_any_blocking_call)
{
	pthread_t thread;

	hook();
	interrupt_each_call(NULL);
	CHECK(!pthread_create(&thread, NULL, interrupt_each_call, NULL));
	pthread_join(thread, NULL);
	CHECK_EQ(misuses, 0);
}

static void *write_once(void *status)
{
	static char bytes[1 << 20];

	*(accel_status *)status = accel_submit_write(f.queue, WHOLE(f.buffers[0]), bytes, NULL);
	return NULL;
}

TEST_IN_CHILD(env, an_exception_ends_a_wait_for_staging)
{
	pthread_t threads[6];
	accel_status statuses[6];

	fixture_open_named(&f, "soft:memory=discrete", NULL);
	fixture_create(&f, 1 << 20, ACCEL_SCOPE_DEVICE, 0);
	device_signal(f.device, SIGSTOP);
	hook();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK(!pthread_create(&threads[i], NULL, write_once, &statuses[i]));
	EVENTUALLY(checks > 30);
	CHECK_OK(accel_env_register("PyErr_CheckSignals", raises));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], NULL);
		CHECK_EQ(statuses[i], ACCEL_INTERRUPTED);
	}
	hook();
	device_signal(f.device, SIGCONT);
	write_once(statuses);
	CHECK_OK(statuses[0]);
	fixture_finish(&f);
	fixture_close(&f);
}

static atomic_int signals;

static void count_signal(int signal)
{
	signals++;
}

static int signals_later(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT };
	timer_t timer;

	CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	CHECK(!timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = MS }, NULL));
	return 0;
}

TEST_IN_CHILD(env, a_signal_that_raises_nothing_ends_none)
{
	CHECK(signal(SIGINT, count_signal) != SIG_ERR);
	get_stuck();
	handler = signals_later;
	while (!signals)
		CHECK_FAILS(accel_wait(gate.fence, 100 * MS), ACCEL_DEADLINE_EXCEEDED, "");
	finish();
}

static bool is_blocked(int signal)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signal);
}

static int reenters(void)
{
	sigset_t more;

	CHECK(!is_blocked(SIGINT) && !is_blocked(SIGTERM) && !is_blocked(SIGUSR1));
	fixture_thunk(&f, "counter", "", "{delay_ms = 20}");
	CHECK_INTERRUPTED(accel_wait(gate.fence, PATIENCE));
	sigemptyset(&more);
	sigaddset(&more, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &more, NULL);
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	return 0;
}

TEST_IN_CHILD(env, a_handler_has_the_callers_mask_and_may_make_any_call)
{
	get_stuck();
	handler = reenters;
	CHECK_OK(accel_wait(gate.fence, PATIENCE));
	CHECK(is_blocked(SIGUSR1) && !is_blocked(SIGINT));
	finish();
}

static int forks(void)
{
	pid_t child = fork();
	int status;

	if (child) {
		CHECK(waitpid(child, &status, 0) == child && status == 7 << 8);
		gate_open(gate);
	}
	return 0;
}

TEST_IN_CHILD(env, a_child_that_a_handler_forks_leaves_the_call)
{
	pid_t parent = getpid();
	accel_profiler *profiler;
	accel_status status;

	get_stuck();
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	handler = forks;
	status = accel_wait(gate.fence, PATIENCE);
	if (getpid() != parent)
		_exit(status == ACCEL_INTERRUPTED ? 7 : 1);
	CHECK_OK(status);
	accel_profiler_destroy(profiler);
	finish();
}

static void wait_in_callback(void *result, accel_status status, const char *message)
{
	*(atomic_int *)result = accel_env_check_signals() ?: accel_wait(gate.fence, 60 * MS);
}

TEST_IN_CHILD(env, own_threads_and_calls_that_do_not_sleep_never_check)
{
	atomic_int result = 0;

	get_stuck();
	checks = 0;
	CHECK_OK(accel_notify((accel_fence){ f.queue, 0 }, wait_in_callback, &result));
	EVENTUALLY(result);
	CHECK_EQ(result, ACCEL_DEADLINE_EXCEEDED);
	CHECK_FAILS(accel_wait(gate.fence, 0), ACCEL_DEADLINE_EXCEEDED, "");
	CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ gate.buffer, 8, 8 }, "", 1, NULL));
	CHECK_EQ(checks, 0);
	finish();
}

static sem_t resume;

static int lingers(void)
{
	sem_wait(&resume);
	return 0;
}

static void *wait_for_gate(void *status)
{
	*(accel_status *)status = accel_wait(gate.fence, PATIENCE);
	return NULL;
}

TEST_IN_CHILD(env, clearing_waits_for_other_threads_checks)
{
	pthread_t thread;
	accel_status status;
	int seen;

	get_stuck();
	sem_init(&resume, 0, 0);
	handler = lingers;
	CHECK(!pthread_create(&thread, NULL, wait_for_gate, &status));
	EVENTUALLY(!handler);
	CHECK_FAILS(accel_env_register("PyErr_CheckSignals", NULL), ACCEL_DEADLINE_EXCEEDED,
		    "still in a check");
	sem_post(&resume);
	CHECK_OK(accel_env_register("PyErr_CheckSignals", NULL));
	seen = checks;
	test_sleep(60 * MS);
	CHECK_EQ(checks, seen);
	gate_open(gate);
	pthread_join(thread, NULL);
	CHECK_OK(status);
	finish();
}
