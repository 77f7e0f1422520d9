/* SPDX-License-Identifier: MIT */
/* Where a device's memory and threads go. placement.c chooses, and binding.c carries it out. */
#ifndef MEMORY_PLACEMENT_H
#define MEMORY_PLACEMENT_H

#include "transport/error.h"
#include "transport/topology.h"

#include <accel/numa.h>

struct placement_request {
	uint32_t policy; /* ACCEL_NUMA_* */
	bool strict;
	int node;	 /* for ACCEL_NUMA_NODE */
	int caller_cpu;	 /* for ACCEL_NUMA_CALLER; negative if unknown */
	int device_node; /* or NO_NODE */
};

/* An empty set leaves the choice to the kernel. */
struct site {
	struct idset nodes;
	struct idset cpus;
	bool interleave;
	bool strict;
};

struct placement {
	struct placement_request request;
	struct site host;   /* the memory that the host maps, and the library's threads */
	struct site device; /* a device process's private memory, and its threads */
	uint64_t capacity;  /* the most bytes that the chosen nodes can take before an OOM kill */

	/* Why the host's memory is not bound, or not all of it; else NULL. */
	_Atomic(const char *) unbound;
};

/* The answer is then the same on any machine, so an empty topology will do. */
static inline bool placement_is_moot(const struct placement_request *request)
{
	return request->policy == ACCEL_NUMA_DEVICE && request->device_node == NO_NODE &&
	       !request->strict;
}

/* A pure function of its first two arguments. */
accel_status placement_choose(const struct topology *topology,
			      const struct placement_request *request, struct placement *placement);

/* Chooses for the calling thread on this machine, and gives up what the system denies. */
accel_status placement_init(struct placement *placement, struct placement_request request);

/* Binds a mapping whose pages have not been touched. Only a strict placement can fail. */
accel_status placement_bind(struct placement *placement, void *base, uint64_t size);

/*
 * Moves the calling thread, which must be one of the library's own, to the CPUs near the host's
 * memory. Threads that it then starts inherit that.
 */
void placement_enter(const struct placement *placement);

/*
 * Calls fn on a thread that has the site's CPUs and memory policy, and returns its status and
 * message. What fn allocates or starts is so placed, and the caller's thread is never changed.
 */
accel_status site_call(const struct site *site, accel_status (*fn)(void *arg), void *arg);

#define fail_strict(why) \
	fail(ACCEL_FAILED_PRECONDITION, "strict NUMA placement is impossible: %s", why)

#endif
