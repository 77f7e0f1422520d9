/* SPDX-License-Identifier: MIT */
/* The crash record: which kernel ended the process, how and where. */
#include "ports/linux/linux.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* The longest that a crash can put off the end of the process. */
#define PATIENCE_S 1

static const int fatal_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS };

static struct sigaction previous[NSIG];
static struct accel_device_page *page;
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

/* Whether this is the first thread to end the process. Another gives that one time to finish. */
static bool is_first(void)
{
	static atomic_int first;
	int other = 0;

	/* A child that a kernel forked is not the device. */
	if (getpid() != device_pid)
		return false;
	if (atomic_compare_exchange_strong(&first, &other, gettid()))
		return true;
	if (other != gettid())
		sleep(PATIENCE_S);
	return false;
}

static void write_record(int signal, const siginfo_t *fault)
{
	struct accel_crash *record = &page->crash;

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

/* After the record, as this reads memory that the kernel may have damaged. */
static void add_details(const siginfo_t *fault, ucontext_t *context)
{
	struct accel_diagnostics *diagnostics = &page->diagnostics;

	alarm(PATIENCE_S);
	if (fault)
		guard_explain(fault->si_addr, diagnostics->crash_note,
			      sizeof(diagnostics->crash_note));
	unwind_signal(diagnostics, fault, context);
	modules_name_for_core();
	alarm(0);
}

/* The signal then takes its course: a sanitizer's report, a core dump or plain death. */
static void on_signal(int signal, siginfo_t *info, void *context)
{
	bool memory_fault = info->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS);
	/*
	 * A wild pointer or a misaligned vector gives SI_KERNEL, and an si_addr of 0 that is none.
	 */
	const siginfo_t *fault = memory_fault && info->si_code != SI_KERNEL ? info : NULL;

	if (is_first()) {
		write_record(signal, fault);
		add_details(fault, context);
	}
	sigaction(signal, &previous[signal], NULL);
	if (!memory_fault)
		raise(signal);
}

static void on_exit_call(void)
{
	if (!is_first())
		return;
	write_record(0, NULL);
	unwind_from(&page->diagnostics, __builtin_return_address(0));
}

void crash_record_attach(struct accel_device_page *device_page)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	page = device_page;
	device_pid = getpid();
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(fatal_signals[0]); i++)
		sigaction(fatal_signals[i], &action, &previous[fatal_signals[i]]);
	atexit(on_exit_call);
}
