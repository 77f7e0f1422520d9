/* SPDX-License-Identifier: MIT */
/* What the supervisor gives the process of a context. */
#ifndef PORTS_PCI_SHARED_H
#define PORTS_PCI_SHARED_H

#include <accel/process.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MAX_RAM_FILES 8

/* After the control socket come a struct guest, and then the files of the guest's RAM. */
#define GUEST_FD (ACCEL_CONTROL_FD + 1)
#define FIRST_RAM_FD (GUEST_FD + 1)

/* The guest's CLOCK_MONOTONIC, as a line through one reading of it and of ours. */
struct guest_clock {
	uint64_t own_ns;
	uint64_t guest_ns;
	double drift; /* what it gains in each of our nanoseconds */
};

struct guest {
	int node;
	atomic_uint version; /* odd while the clock changes */
	_Atomic uint64_t own_ns;
	_Atomic uint64_t guest_ns;
	_Atomic double drift;
};

/*
 * The handle of an arena, or of the device page, is this context's page table for it: a sealed
 * memfd that holds these and then the extents. It is at least as long as the memory is.
 */
struct page_table {
	uint32_t extent_count;
	uint32_t writable;
};

struct extent {
	uint64_t file; /* the index of a RAM file */
	uint64_t offset;
	uint64_t size;
};

static inline uint64_t own_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t guest_time(const struct guest_clock *clock, uint64_t own_ns)
{
	int64_t elapsed = (int64_t)(own_ns - clock->own_ns);

	return clock->guest_ns + (uint64_t)(elapsed + (int64_t)((double)elapsed * clock->drift));
}

#endif
