/* SPDX-License-Identifier: MIT */
/*
 * The page through which a process is watched: a sealed memfd, which others reach as
 * /proc/PID/fd/N. So it needs no name in any folder or network namespace, the kernel decides who
 * may look, and it ends with the process.
 *
 * A visitor asks, and the owner's monitor thread answers; in between, nothing runs. Visitors hold
 * nothing, so any number may come, and die at any point. Neither side trusts what it reads.
 */
#ifndef MONITOR_PAGE_H
#define MONITOR_PAGE_H

#include "profiler/source.h"
#include "transport/clock.h"

#include <accel/stats.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE_NAME "accel-monitor"

/* Changes with the layout of all below, which includes public structs. */
#define PAGE_VERSION 2u

#define REPORT_DEVICES 64u
#define REPORT_QUEUES 4096u
#define STREAM_EVENTS 65536u

/* Tracing ends this long after it was last asked for. */
#define TRACE_LEASE_NS ACCEL_SECOND

enum {
	WANT_REPORT = 1 << 0,
	WANT_TRACE = 1 << 1, /* the answer follows all the events that had ended */
};

struct report {
	uint32_t device_count;
	uint32_t queue_count;
	accel_device_stats devices[REPORT_DEVICES];
	accel_queue_stats queues[REPORT_QUEUES]; /* in the order of their devices */
};

struct page {
	/* The owner, once. These two keep their places in every version. */
	uint32_t version; /* written last */
	int32_t pid;	  /* in its own namespace; tells it from a child that has the fd too */

	/* Visitors. */
	uint32_t wants;
	uint32_t asked; /* a futex that counts the questions */

	/* The owner. */
	uint32_t answered; /* a futex: `asked` as it was before the latest answer */
	uint32_t closed;
	uint32_t tracing;
	uint64_t answered_ns;

	/* The latest is reports[published % 2], so one is whole wherever the owner is stopped. */
	uint64_t published;
	struct report reports[2];

	/*
	 * The owner never waits: it overwrites, and each visitor counts what it was too slow for.
	 */
	_Alignas(128) uint64_t head;
	uint64_t dropped;
	_Alignas(128) struct reading stream[STREAM_EVENTS];
};

/* Reads a counter after a copy of what it guards: unlike an acquire, it keeps that copy before. */
#define page_recheck(p) __atomic_fetch_add(p, 0, __ATOMIC_ACQ_REL)

/* Returns at the deadline, or sooner. */
static inline void page_wait(uint32_t *word, uint32_t seen, uint64_t deadline)
{
	syscall(SYS_futex, word, FUTEX_WAIT, seen, time_left(deadline, &(struct timespec){ 0 }));
}

static inline void page_wake(uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/* Returns the ticket that `answered` will reach. */
static inline uint32_t page_ask(struct page *page, uint32_t wants)
{
	uint32_t ticket;

	__atomic_fetch_or(&page->wants, wants, __ATOMIC_RELAXED);
	/* Pairs with the monitor thread's acquire, and publishes wants. */
	ticket = __atomic_add_fetch(&page->asked, 1, __ATOMIC_RELEASE);
	page_wake(&page->asked);
	return ticket;
}

#endif
