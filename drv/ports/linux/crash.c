/* SPDX-License-Identifier: MIT */
/* The crash record: which kernel ended the process, and how. */
#include "ports/linux/linux.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <unistd.h>

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS };

static struct sigaction previous[NSIG];
static struct accel_crash *record;
static pid_t device_pid;
static __thread struct running {
	const char *target;
	uint32_t queue;
	uint32_t thunk;
} running;

void port_set_running(const char *target, uint32_t queue, uint32_t thunk)
{
	running = (struct running){ target, queue, thunk };
}

static void write_record(int signal, const siginfo_t *fault)
{
	static atomic_flag taken = ATOMIC_FLAG_INIT;

	/* A child that a kernel forked shares the page, but its end is not ours. */
	if (getpid() != device_pid || atomic_flag_test_and_set(&taken))
		return;
	record->signal = (uint32_t)signal;
	record->has_address = fault != NULL;
	record->address = fault ? (uintptr_t)fault->si_addr : 0;
	record->queue = running.queue;
	record->thunk = running.thunk;
	for (size_t i = 0; running.target && running.target[i] && i < sizeof(record->target) - 1;
	     i++)
		record->target[i] = running.target[i];
	/* Pairs with the host's acquire, after the process has gone. */
	accel_publish(&record->valid, 1);
}

/* The signal then takes its course: a sanitizer's report, a core dump or plain death. */
static void on_signal(int signal, siginfo_t *info, void *context)
{
	bool memory_fault = info->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS);

	write_record(signal, memory_fault ? info : NULL);
	sigaction(signal, &previous[signal], NULL);
	if (!memory_fault)
		raise(signal);
}

static void on_exit_call(void)
{
	write_record(0, NULL);
}

void crash_record_attach(struct accel_crash *crash)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	record = crash;
	device_pid = getpid();
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(fatal_signals[0]); i++)
		sigaction(fatal_signals[i], &action, &previous[fatal_signals[i]]);
	atexit(on_exit_call);
}
