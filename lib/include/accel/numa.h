/* SPDX-License-Identifier: MIT */
/* NUMA: the machine's nodes, the placement that a device has got, and where pages really are. */
#ifndef ACCEL_NUMA_H
#define ACCEL_NUMA_H

#include <accel/buffer.h>

/* Ids are below these, which are the most that Linux can be built for. */
#define ACCEL_MAX_NUMA_NODES 1024
#define ACCEL_MAX_CPUS 8192

#define ACCEL_NODE_UNKNOWN (-1)

/* accel_device_desc.numa_policy: where the memory that the host maps goes. */
enum {
	ACCEL_NUMA_DEVICE,     /* near the device */
	ACCEL_NUMA_CALLER,     /* near the CPU that opens it */
	ACCEL_NUMA_NODE,       /* near numa_node */
	ACCEL_NUMA_INTERLEAVE, /* over all the nodes that the cpuset allows */
};

/* accel_device_desc.numa_flags: fail rather than settle for another node, or for none. */
#define ACCEL_NUMA_STRICT UINT64_C(1)

/* Nodes or CPUs. */
typedef struct accel_id_set {
	uint64_t words[ACCEL_MAX_CPUS / 64];
} accel_id_set;

static inline bool accel_id_set_has(const accel_id_set *set, uint32_t id)
{
	return id < ACCEL_MAX_CPUS && (set->words[id / 64] >> id % 64 & 1);
}

typedef struct accel_numa_node {
	size_t struct_size;
	uint32_t id;
	uint32_t memory_allowed; /* 1 if it has memory that the calling thread's cpuset allows */
	uint64_t memory_size;	 /* bytes */
	uint64_t memory_free;
	accel_id_set cpus;
	accel_id_set allowed_cpus;		 /* those in the calling thread's affinity mask */
	uint8_t distances[ACCEL_MAX_NUMA_NODES]; /* by id: 10 to itself, and 0 to no node */
} accel_numa_node;

/* An empty set means that the library leaves that choice to the kernel. */
typedef struct accel_placement {
	size_t struct_size;
	uint64_t flags; /* ACCEL_NUMA_STRICT */
	uint32_t policy;
	int32_t device_node;	    /* or ACCEL_NODE_UNKNOWN */
	const char *unbound_reason; /* why memory_nodes is empty, else ""; a constant */
	accel_id_set memory_nodes;  /* of shared buffers, staging and rings */
	accel_id_set host_cpus;	    /* of the library's threads */
	accel_id_set device_nodes;  /* of the private memory of the device's process */
	accel_id_set device_cpus;   /* of its threads */
} accel_placement;

/* In bytes. */
typedef struct accel_residency {
	size_t struct_size;
	uint64_t size;
	uint64_t absent;			/* never touched, or swapped out */
	uint64_t on_node[ACCEL_MAX_NUMA_NODES]; /* by id */
} accel_residency;

/* Describes the index-th node, in order of id. ACCEL_NOT_FOUND ends the list. */
ACCEL_API accel_status accel_numa_list(size_t index, accel_numa_node *node);

ACCEL_API accel_status accel_device_get_placement(accel_device *device, accel_placement *placement);

/* These three ask the kernel where the pages are now. They allocate no page and move none. */
ACCEL_API accel_status accel_numa_locate_slice(accel_slice slice, accel_residency *residency);
ACCEL_API accel_status accel_numa_locate_staging(accel_device *device, accel_residency *residency);
ACCEL_API accel_status accel_numa_locate_rings(accel_queue *queue, accel_residency *residency);

#endif
