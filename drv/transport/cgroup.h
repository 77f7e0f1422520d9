/* SPDX-License-Identifier: MIT */
/* Finding this process's cgroup and its ancestors, under either version of the interface. */
#ifndef TRANSPORT_CGROUP_H
#define TRANSPORT_CGROUP_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct cgroup {
	bool v1;
	size_t top; /* the length of the part of folder that is the mount point */
	char folder[PATH_MAX];
};

/*
 * False if no hierarchy that could have the controller is mounted. root is "" except in tests, and
 * stands before /proc and the mount points.
 */
bool cgroup_find(const char *root, const char *controller, struct cgroup *cgroup);

/* Moves to the parent. False at the top of what is mounted. */
bool cgroup_ascend(struct cgroup *cgroup);

#endif
