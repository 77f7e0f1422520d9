/* SPDX-License-Identifier: MIT */
/* The choice of nodes and CPUs. It asks the system nothing, so any machine can be tested. */
#include "memory/placement.h"

#include <sys/param.h>

typedef bool node_test(const struct topology *topology, const struct numa_node *node);

static bool has_memory(const struct topology *topology, const struct numa_node *node)
{
	return node->memory;
}

static bool has_allowed_memory(const struct topology *topology, const struct numa_node *node)
{
	return node->memory && idset_has(&topology->allowed_memory, node->id);
}

static bool has_cpus(const struct topology *topology, const struct numa_node *node)
{
	return idset_count(&node->cpus);
}

static bool has_allowed_cpus(const struct topology *topology, const struct numa_node *node)
{
	struct idset cpus = idset_both(&node->cpus, &topology->allowed_cpus);

	return idset_count(&cpus);
}

static bool exists(const struct topology *topology, const struct numa_node *node)
{
	return true;
}

static struct idset nodes_that(const struct topology *topology, node_test *suits)
{
	struct idset set = { 0 };

	for (size_t i = 0; i < topology->count; i++) {
		if (suits(topology, &topology->nodes[i]))
			idset_add(&set, topology->nodes[i].id);
	}
	return set;
}

/* The node itself if it suits, and the lowest id among equals. NULL if none suits. */
static const struct numa_node *nearest(const struct topology *topology,
				       const struct numa_node *from, node_test *suits)
{
	const struct numa_node *best = NULL;

	if (suits(topology, from))
		return from;
	for (size_t i = 0; i < topology->count; i++) {
		const struct numa_node *node = &topology->nodes[i];

		if (suits(topology, node) &&
		    (!best || from->distances[node->id] < from->distances[best->id]))
			best = node;
	}
	return best;
}

/* Where all CPUs are on one node, pinning could only take some away from a thread. */
static void choose_cpus(const struct topology *topology, const struct numa_node *from,
			struct site *site)
{
	struct idset candidates = nodes_that(topology, has_cpus);
	const struct numa_node *node = nearest(topology, from, has_allowed_cpus);

	if (node && idset_count(&candidates) > 1)
		site->cpus = idset_both(&node->cpus, &topology->allowed_cpus);
}

/* Strictness accepts the machine's own nearest memory, but no detour that the cpuset forces. */
static accel_status choose_memory(const struct topology *topology, const struct numa_node *from,
				  struct site *site)
{
	const struct numa_node *ideal = nearest(topology, from, has_memory);
	const struct numa_node *node = nearest(topology, from, has_allowed_memory);

	if (site->strict && ideal &&
	    (!node || from->distances[node->id] > from->distances[ideal->id]))
		return fail(ACCEL_FAILED_PRECONDITION,
			    "strict NUMA placement needs the memory of node %d, which the cpuset "
			    "does not allow",
			    ideal->id);
	if (node)
		idset_add(&site->nodes, node->id);
	return ACCEL_OK;
}

static accel_status check_node(const struct topology *topology, int id)
{
	struct idset all = nodes_that(topology, exists);
	char list[256];

	if (idset_has(&all, id))
		return ACCEL_OK;
	idset_format(&all, list, sizeof(list));
	return fail(ACCEL_NOT_FOUND, "there is no NUMA node %d; this machine has %s", id, list);
}

static accel_status leave_unbound(struct placement *placement, const char *why)
{
	if (placement->request.strict)
		return fail_strict(why);
	placement->unbound = why;
	return ACCEL_OK;
}

/* The node that the policy points at, or NULL if that is not known. */
static const struct numa_node *target_of(const struct topology *topology,
					 const struct placement_request *request)
{
	if (request->policy == ACCEL_NUMA_NODE)
		return topology_node(topology, request->node);
	if (request->policy == ACCEL_NUMA_DEVICE && request->device_node != NO_NODE)
		return topology_node(topology, request->device_node);
	/* Most machines of one node do not say that their devices are on it. */
	if (request->policy == ACCEL_NUMA_DEVICE)
		return topology->count == 1 ? topology->nodes : NULL;
	for (size_t i = 0; i < topology->count; i++) {
		if (idset_has(&topology->nodes[i].cpus, request->caller_cpu))
			return &topology->nodes[i];
	}
	return NULL;
}

static const char *why_no_target(const struct placement_request *request)
{
	return request->policy == ACCEL_NUMA_CALLER ? "the caller's node is unknown"
						    : "the device's node is unknown";
}

static accel_status place_host(const struct topology *topology, struct placement *placement)
{
	const struct placement_request *request = &placement->request;
	const struct numa_node *node = target_of(topology, request);
	struct site *site = &placement->host;
	accel_status status;

	if (site->interleave) {
		site->nodes = nodes_that(topology, has_allowed_memory);
		return ACCEL_OK;
	}
	if (!node)
		return leave_unbound(placement, why_no_target(request));
	if (request->strict && request->policy == ACCEL_NUMA_NODE && !node->memory)
		return leave_unbound(placement, "the given node has no memory");
	status = choose_memory(topology, node, site);

	/* The library's threads copy to and from the memory, so they follow it. */
	node = topology_node(topology, idset_next(&site->nodes, 0));
	if (node)
		choose_cpus(topology, node, site);
	return status;
}

static accel_status place_device(const struct topology *topology, struct placement *placement)
{
	const struct numa_node *node = topology_node(topology, placement->request.device_node);

	if (!node)
		return ACCEL_OK;
	choose_cpus(topology, node, &placement->device);
	return choose_memory(topology, node, &placement->device);
}

/* Strictly bound pages have nowhere else to go, so a full node means an OOM kill. */
static uint64_t capacity_of(const struct topology *topology, const struct site *site)
{
	const struct numa_node *node = topology_node(topology, idset_next(&site->nodes, 0));

	return node && site->strict && !site->interleave ? node->memory_room : UINT64_MAX;
}

accel_status placement_choose(const struct topology *topology,
			      const struct placement_request *request, struct placement *placement)
{
	accel_status status = ACCEL_OK;

	*placement = (struct placement){
		.request = *request,
		.host.interleave = request->policy == ACCEL_NUMA_INTERLEAVE,
		.host.strict = request->strict,
		.device.strict = request->strict,
		.capacity = UINT64_MAX,
	};
	if (placement_is_moot(request))
		return leave_unbound(placement, why_no_target(request));
	if (!topology->count)
		return leave_unbound(placement, "the kernel shows no NUMA nodes");

	if (request->device_node != NO_NODE)
		status = check_node(topology, request->device_node);
	if (!status && request->policy == ACCEL_NUMA_NODE)
		status = check_node(topology, request->node);
	if (!status)
		status = place_host(topology, placement) ?: place_device(topology, placement);
	placement->capacity = MIN(capacity_of(topology, &placement->host),
				  capacity_of(topology, &placement->device));
	if (!status && !placement->unbound && !idset_count(&placement->host.nodes))
		return leave_unbound(placement, "no node has memory that the cpuset allows");
	return status;
}
