/* SPDX-License-Identifier: MIT */
/* The calls of <accel/numa.h>. */
#include "core/desc.h"
#include "core/queue.h"
#include "memory/residency.h"
#include "thunk/bind.h"

#include <string.h>

_Static_assert(ACCEL_MAX_NUMA_NODES == MAX_NUMA_NODES && ACCEL_MAX_CPUS == IDSET_SIZE,
	       "the public limits are the topology's");

static accel_id_set publish(const struct idset *ours)
{
	accel_id_set set = { 0 };

	idset_for_each(id, ours)
		set.words[id / 64] |= UINT64_C(1) << id % 64;
	return set;
}

static accel_status describe(const struct topology *topology, const struct numa_node *ours,
			     accel_numa_node *theirs)
{
	struct idset allowed = idset_both(&ours->cpus, &topology->allowed_cpus);
	accel_numa_node node = {
		.id = (uint32_t)ours->id,
		.memory_allowed = ours->memory && idset_has(&topology->allowed_memory, ours->id),
		.memory_size = ours->memory,
		.memory_free = ours->memory_free,
		.cpus = publish(&ours->cpus),
		.allowed_cpus = publish(&allowed),
	};

	memcpy(node.distances, ours->distances, sizeof(node.distances));
	return desc_write(theirs, &node, sizeof(node), "accel_numa_node");
}

accel_status accel_numa_list(size_t index, accel_numa_node *node)
{
	NO_CANCELLING;
	struct topology topology;
	accel_status status = DESC_WRITE(accel_numa_node, node) ?: topology_read("", &topology);

	if (status)
		return status;
	if (index < topology.count)
		status = describe(&topology, &topology.nodes[index], node);
	else
		status = fail(ACCEL_NOT_FOUND,
			      "the kernel shows %zu NUMA nodes, so none has index %zu",
			      topology.count, index);
	topology_free(&topology);
	return status;
}

accel_status accel_device_get_placement(accel_device *device, accel_placement *placement)
{
	accel_status status = DESC_WRITE(accel_placement, placement);
	static const struct idset none;
	const struct placement *ours;
	const char *unbound;

	if (status)
		return status;
	if (!device || device_inherited(device))
		return device_refuse(device);
	ours = &device->placement;
	unbound = ours->unbound;
	return DESC_WRITE(accel_placement, placement,
			  .flags = ours->request.strict ? ACCEL_NUMA_STRICT : 0,
			  .policy = ours->request.policy, .device_node = ours->request.device_node,
			  .unbound_reason = unbound ?: "",
			  .memory_nodes = publish(unbound ? &none : &ours->host.nodes),
			  .host_cpus = publish(&ours->host.cpus),
			  .device_nodes = publish(&ours->device.nodes),
			  .device_cpus = publish(&ours->device.cpus));
}

static accel_status report(accel_residency *theirs, const accel_residency *totals)
{
	return desc_write(theirs, totals, sizeof(*totals), "accel_residency");
}

accel_status accel_numa_locate_slice(accel_slice slice, accel_residency *residency)
{
	accel_residency totals = { 0 };
	accel_status status = report(residency, &totals) ?: buffer_check(slice.buffer);
	const char *data;

	if (status)
		return status;
	status = bind_slice((struct scope){ slice.buffer->device }, &slice, 1, 0);
	if (status)
		return fail(status, "cannot locate the slice: %s", error_message());
	data = accel_buffer_data(slice.buffer);
	if (!data)
		return fail(ACCEL_INVALID_ARGUMENT, "cannot locate the slice: its buffer is the "
						    "device's own and has no mirror");
	return residency_add(&totals, data + slice.offset, slice.size)
		       ?: report(residency, &totals);
}

accel_status accel_numa_locate_staging(accel_device *device, accel_residency *residency)
{
	accel_residency totals = { 0 };
	accel_status status = report(residency, &totals);

	if (status)
		return status;
	if (!device || device_inherited(device))
		return device_refuse(device);
	device_lock(device);
	for (uint64_t i = 0; !status && !device->staging.stopped && i < device->staging.count; i++)
		status = residency_add(&totals, lane_chunk(device->staging.lanes[i], 0), LANE_SIZE);
	device_unlock(device);
	return status ?: report(residency, &totals);
}

accel_status accel_numa_locate_rings(accel_queue *queue, accel_residency *residency)
{
	accel_residency totals = { 0 };
	accel_status status = report(residency, &totals) ?: queue_check(queue, NULL);

	if (!status)
		status = residency_add(&totals, queue->arena->dma.base, queue->arena->dma.size);
	return status ?: report(residency, &totals);
}
