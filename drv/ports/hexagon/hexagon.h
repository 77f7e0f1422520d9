/* SPDX-License-Identifier: MIT */
/* The Hexagon port: the firmware core on a 32-bit DSP, with no C library but its own. */
#ifndef PORTS_HEXAGON_H
#define PORTS_HEXAGON_H

#include "firmware/port.h"
#include "ports/hexagon/sys.h"

#define VTCM_SIZE ((size_t)8 << 20)

/* Of the 4 GiB of addresses, what buffers get. Code, heap, stacks and rings have the rest. */
#define WINDOW_SIZE ((size_t)2816 << 20)

/* A mapping outside the window. */
struct view {
	void *base;
	size_t size;
};

struct port {
	struct fw *fw;
	int handles[ACCEL_MAX_HANDLES]; /* of the current request; -1 if absent or taken */
	struct view request_data;	/* likewise */
	int service_line;
	struct accel_device_page *page;
	uint32_t threads;
	uint32_t spin_ns;
	uint32_t seats; /* how many more queues may poll */
};

struct port_arena {
	struct port *port;
	uint64_t size;
	int handle;
	bool writable;
	char *vtcm;		  /* instead of a handle */
	struct mapping *mappings; /* under the window's lock */
};

struct thread {
	struct claim *claim; /* while it steps a queue */
	unsigned long id;    /* its pthread_t, or 0 */

	/* For the crash record. */
	const char *target;
	uint32_t queue;
	uint32_t thunk;
};

/* The ABI keeps this register for the thread pointer. */
static inline struct thread *this_thread(void)
{
	struct thread *thread;

	__asm__ volatile("%0 = ugp" : "=r"(thread));
	return thread;
}

/* Fails unless the current request has that many handles. */
accel_status need_handles(const struct port *port, int count, char *message);

/* Takes one of them over, or returns -1. */
int take_handle(struct port *port, int index);

/* With the lock held: drops it, and sleeps until the condition is signalled. It may wake early. */
void condition_wait(uint32_t *condition, struct port_lock *lock);
void condition_signal(uint32_t *condition, int count);

void crash_record_attach(struct accel_crash *crash);

static inline void view_close(struct view *view)
{
	if (view->base)
		sys_unmap(view->base, view->size);
	view->base = NULL;
}

#endif
