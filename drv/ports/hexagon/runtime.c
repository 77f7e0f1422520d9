/* SPDX-License-Identifier: MIT */
/* The crash record, the log, and time. */
#include "ports/hexagon/hexagon.h"

#include "firmware/text.h"
#include "kernels/simd.h"

#include <stdlib.h>
#include <string.h>

#define SIGABRT 6

static struct accel_crash *record;

void crash_record_attach(struct accel_crash *crash)
{
	record = crash;
}

void port_set_running(const char *target, uint32_t queue, uint32_t thunk)
{
	struct thread *thread = this_thread();

	thread->target = target;
	thread->queue = queue;
	thread->thunk = thunk;
}

/* It exits, since dying of the signal would have the emulator print, and dump all of the window. */
void firmware_crash(uint32_t signal, bool has_address, uintptr_t address)
{
	static struct port_lock first;
	const struct thread *thread = this_thread() ?: &(struct thread){ 0 };

	port_lock(&first);
	if (record) {
		record->signal = signal;
		record->has_address = has_address;
		record->address = has_address ? address : 0;
		record->queue = thread->queue;
		record->thunk = thread->thunk;
		if (thread->target)
			memcpy(record->target, thread->target,
			       smaller(strlen(thread->target), sizeof(record->target) - 1));
		/* Pairs with the host's acquire, after the process has gone. */
		accel_publish(&record->valid, 1);
	}
	sys_exit(128 + (int)signal);
}

void abort(void)
{
	firmware_crash(SIGABRT, false, 0);
}

/* A line may quote a user's data, which must not drive the terminal: it comes out as ASCII. */
void port_log(const char *target, const char *line)
{
	char plain[2 * ACCEL_MESSAGE_SIZE] = "";
	char escaped[4 * sizeof(plain) + 16] = "accel: ";
	char *end = escaped + strlen(escaped);

	text_append(plain, sizeof(plain), "%s: %s", target, line);
	for (const char *c = plain; *c; c++, end += strlen(end))
		text_append(end, sizeof("\\x00"), *c >= ' ' && *c <= '~' ? "%c" : "\\x%02x", *c);
	*end++ = '\n';
	sys_print(escaped, (size_t)(end - escaped));
}

uint64_t port_clock_ns(void)
{
	return sys_clock_ns();
}

uint32_t port_cpu(void)
{
	return ACCEL_NO_CPU;
}

int port_node(void)
{
	return sys_node();
}

/* There is no BLAS. */
void product_f32(const struct product *p)
{
	simd_best()->product_f32(p);
}
