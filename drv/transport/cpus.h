/* SPDX-License-Identifier: MIT */
/* How much CPU this process may really use. */
#ifndef TRANSPORT_CPUS_H
#define TRANSPORT_CPUS_H

#include <stdint.h>

/* The lesser of the calling thread's affinity mask and the cgroup's quota. At least 1. */
uint32_t cpus_usable(void);

/*
 * The tightest quota of this process's cgroup and its ancestors, in CPUs, or 0 for none.
 * root is "" except in tests, and stands before /proc and the mount points.
 */
double cpus_quota(const char *root);

#endif
