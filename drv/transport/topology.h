/* SPDX-License-Identifier: MIT */
/* The machine's NUMA nodes, and what the calling thread may use of them. */
#ifndef TRANSPORT_TOPOLOGY_H
#define TRANSPORT_TOPOLOGY_H

#include "transport/idset.h"

#include <accel/status.h>

/* The most that Linux can be built for. Ids are below it. */
#define MAX_NUMA_NODES 1024
#define NO_NODE (-1)

struct numa_node {
	int id;
	uint64_t memory; /* bytes */
	uint64_t memory_free;
	uint64_t memory_room; /* free, or in caches that the kernel can drop */
	struct idset cpus;
	uint8_t distances[MAX_NUMA_NODES]; /* to each node, by id */
};

struct topology {
	size_t count;		 /* 0 if the kernel shows no NUMA */
	struct numa_node *nodes; /* in order of id */
	struct idset allowed_cpus;
	struct idset allowed_memory; /* nodes */
};

/* root is "" except in tests, and stands before /proc and /sys. */
accel_status topology_read(const char *root, struct topology *topology);
void topology_free(struct topology *topology);

/* NULL if there is none. */
const struct numa_node *topology_node(const struct topology *topology, int id);

/* The node of the device that has this folder in sysfs, or NO_NODE if that is not known. */
int topology_device_node(const char *folder);

#endif
