/* SPDX-License-Identifier: MIT */
/* The process of one case. However it fails, it first notes what its devices were doing. */
#include "validate/case.h"

#include "validate/devices.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int crash_signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };

static struct {
	struct result *result;
	uint64_t limit_ns;
	pthread_mutex_t lock; /* of the result */
	sem_t wake;	      /* the watcher, because the case has ended or crashed */
	atomic_int crash;     /* its signal */
	atomic_bool described;
	struct sigaction former[NSIG];
} state = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void note_end(enum outcome outcome, const char *why)
{
	struct result *result = state.result;

	pthread_mutex_lock(&state.lock);
	if (result->outcome != FAILED) {
		result->outcome = outcome;
		snprintf(result->message, sizeof(result->message), "%s", why);
		if (outcome == FAILED)
			devices_describe(result->report, sizeof(result->report));
	}
	pthread_mutex_unlock(&state.lock);
}

static void *watch(void *unused)
{
	uint64_t end = test_now() + state.limit_ns;
	struct timespec deadline = { (time_t)(end / ACCEL_SECOND), (long)(end % ACCEL_SECOND) };
	char why[128];

	while (sem_clockwait(&state.wake, CLOCK_MONOTONIC, &deadline)) {
		if (errno == EINTR)
			continue;
		snprintf(why, sizeof(why), "it did not end within its time limit of %g s",
			 (double)state.limit_ns / 1e9);
		note_end(FAILED, why);
		_exit(EXIT_FAILURE);
	}
	if (state.crash) {
		snprintf(why, sizeof(why), "it crashed: %s", strsignal(state.crash));
		note_end(FAILED, why);
		state.described = true;
	}
	return NULL;
}

/* Leaves the describing to the watcher, and the signal to a sanitizer or a core dump. */
static void on_crash(int number, siginfo_t *info, void *context)
{
	uint64_t give_up = test_now() + REPORT_LIMIT_NS;

	state.crash = number;
	sem_post(&state.wake);
	while (!state.described && test_now() < give_up)
		test_sleep(ACCEL_MILLISECOND);
	sigaction(number, &state.former[number], NULL);
	/* A fault comes again by itself, with its address. */
	if (info->si_code <= 0)
		raise(number);
}

static void start_watcher(pthread_t *watcher)
{
	struct sigaction action = { .sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	if (sem_init(&state.wake, 0, 0) || pthread_create(watcher, NULL, watch, NULL)) {
		note_end(FAILED, "cannot start a thread");
		_exit(EXIT_FAILURE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(crash_signals); i++)
		sigaction(crash_signals[i], &action, &state.former[crash_signals[i]]);
}

void case_main(const struct test *test, uint64_t seed, uint64_t limit_ns, struct result *result)
{
	enum outcome outcome;
	pthread_t watcher;
	const char *fault;

	state.result = result;
	state.limit_ns = limit_ns;
	start_watcher(&watcher);
	outcome = test_run(test, seed, note_end);
	fault = test->destructive ? NULL : devices_fault();
	if (fault)
		note_end(FAILED, fault);
	result->returned = true;
	fflush(NULL);
	/* One that ended early has released nothing, which is no leak for a sanitizer to report. */
	if (outcome != PASSED)
		_exit(EXIT_SUCCESS);
	sem_post(&state.wake);
	pthread_join(watcher, NULL);
	exit(EXIT_SUCCESS);
}
