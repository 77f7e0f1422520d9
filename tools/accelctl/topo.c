/* SPDX-License-Identifier: MIT */
/* The report is gathered as JSON, and topo_text.c prints that for people. */
#include "topo.h"
#include "command.h"
#include "nodes.h"

#define SAMPLE_SIZE (4 << 20)

struct sample {
	accel_queue *queue;
	accel_buffer *shared;
	accel_buffer *private;
};

static const char *const policies[] = {
	[ACCEL_NUMA_DEVICE] = "device",
	[ACCEL_NUMA_CALLER] = "caller",
	[ACCEL_NUMA_NODE] = "node",
	[ACCEL_NUMA_INTERLEAVE] = "interleave",
};

static json_t *describe_set(const accel_id_set *set)
{
	json_t *ids = json_array();

	for (uint32_t id = 0; id < ACCEL_MAX_CPUS; id++) {
		if (accel_id_set_has(set, id))
			json_append(&ids, json_integer(id));
	}
	return ids;
}

static json_t *describe_node(const accel_numa_node *node)
{
	json_t *distances = json_array();

	for (size_t id = 0; id < ACCEL_MAX_NUMA_NODES; id++) {
		if (node->distances[id])
			json_append(&distances, json_integer(node->distances[id]));
	}
	/* clang-format off */
	return json_pack("{s:i, s:o, s:o, s:I, s:I, s:b, s:o}",
			 "id", (int)node->id,
			 "cpus", describe_set(&node->cpus),
			 "allowed_cpus", describe_set(&node->allowed_cpus),
			 "memory_size", (json_int_t)node->memory_size,
			 "memory_free", (json_int_t)node->memory_free,
			 "memory_allowed", (int)node->memory_allowed,
			 "distances", distances);
	/* clang-format on */
}

static int list_nodes(json_t **nodes)
{
	accel_numa_node node = { .struct_size = sizeof(node) };
	accel_status status;

	*nodes = json_array();
	for (size_t i = 0; !(status = accel_numa_list(i, &node)); i++)
		json_append(nodes, describe_node(&node));
	return status == ACCEL_NOT_FOUND ? 0 : print_library_error();
}

static json_t *describe_node_id(int32_t id)
{
	return id == ACCEL_NODE_UNKNOWN ? json_null() : json_integer(id);
}

/* One that does not open must not keep the others from being shown. */
static json_t *describe_device(const char *name)
{
	accel_placement placement = { .struct_size = sizeof(placement) };
	accel_device *device;
	json_t *entry;

	if (accel_device_open(name, NULL, &device) ||
	    accel_device_get_placement(device, &placement))
		entry = json_pack("{s:o, s:n, s:o}", "name", json_text(name), "node", "error",
				  json_text(accel_error_message()));
	else
		entry = json_pack("{s:o, s:o}", "name", json_text(name), "node",
				  describe_node_id(placement.device_node));
	accel_device_close(device);
	return entry;
}

static json_t *describe_devices(void)
{
	accel_device_entry entry = { .struct_size = sizeof(entry) };
	json_t *devices = json_array();

	for (size_t i = 0; !accel_device_list(i, &entry); i++)
		json_append(&devices, describe_device(entry.name));
	return devices;
}

/* Containers often deny the query, which is worth a line of the report and not the whole of it. */
static json_t *describe_pages(accel_status status, const accel_residency *pages)
{
	json_t *nodes;

	if (status)
		return json_pack("{s:o}", "error", json_text(accel_error_message()));
	nodes = json_array();
	for (int id = 0; id < ACCEL_MAX_NUMA_NODES; id++) {
		if (pages->on_node[id])
			json_append(&nodes, json_pack("{s:i, s:I}", "node", id, "size",
						      (json_int_t)pages->on_node[id]));
	}
	return json_pack("{s:I, s:I, s:o}", "size", (json_int_t)pages->size, "absent",
			 (json_int_t)pages->absent, "nodes", nodes);
}

static json_t *describe_placement(const char *name, const accel_placement *placement, json_t *pages)
{
	/* clang-format off */
	return json_pack("{s:o, s:o, s:s, s:b, s:b, s:o, s:o, s:o, s:o, s:o, s:o}",
			 "device", json_text(name),
			 "device_node", describe_node_id(placement->device_node),
			 "policy", policies[placement->policy],
			 "strict", !!(placement->flags & ACCEL_NUMA_STRICT),
			 "bound", !*placement->unbound_reason,
			 "unbound_reason", json_text(placement->unbound_reason),
			 "memory_nodes", describe_set(&placement->memory_nodes),
			 "host_cpus", describe_set(&placement->host_cpus),
			 "device_nodes", describe_set(&placement->device_nodes),
			 "device_cpus", describe_set(&placement->device_cpus),
			 "pages", pages);
	/* clang-format on */
}

/* A device has no staging pool, and a buffer no pages, until a copy needs them. */
static accel_status make_copy(accel_device *device, struct sample *sample)
{
	accel_buffer_desc desc = { sizeof(desc), .size = SAMPLE_SIZE };
	accel_fence fence;
	accel_status status = accel_queue_create(device, NULL, &sample->queue);

	if (!status)
		status = accel_buffer_create(device, &desc, &sample->shared);
	desc.scope = ACCEL_SCOPE_DEVICE;
	if (!status)
		status = accel_buffer_create(device, &desc, &sample->private);
	if (!status)
		status = accel_submit_read(sample->queue, accel_buffer_data(sample->shared),
					   accel_buffer_slice(sample->private), &fence);
	return status ?: accel_wait(fence, ACCEL_FOREVER);
}

static json_t *locate(accel_device *device, const struct sample *sample)
{
	accel_residency pages = { .struct_size = sizeof(pages) };
	json_t *staging = describe_pages(accel_numa_locate_staging(device, &pages), &pages);
	json_t *rings = describe_pages(accel_numa_locate_rings(sample->queue, &pages), &pages);
	json_t *buffer = describe_pages(
		accel_numa_locate_slice(accel_buffer_slice(sample->shared), &pages), &pages);

	return json_pack("{s:o, s:o, s:o}", "staging", staging, "rings", rings, "buffer", buffer);
}

static int inspect(const char *name, json_t **report)
{
	accel_placement placement = { .struct_size = sizeof(placement) };
	accel_device_info info = { .struct_size = sizeof(info) };
	struct sample sample = { 0 };
	accel_device *device;
	int status = 0;

	if (accel_device_open(name, NULL, &device))
		return print_library_error();
	if (make_copy(device, &sample) || accel_device_get_info(device, &info) ||
	    accel_device_get_placement(device, &placement))
		status = print_library_error();
	else
		*report = describe_placement(info.name, &placement, locate(device, &sample));
	accel_device_close(device);
	accel_buffer_destroy(sample.shared);
	accel_buffer_destroy(sample.private);
	accel_queue_destroy(sample.queue);
	return status;
}

static int show_topology(const struct options *options)
{
	json_t *placement = NULL;
	json_t *drm = NULL;
	json_t *report;
	json_t *nodes;
	int status = list_nodes(&nodes) ?: nodes_gather(&drm);

	status = status ?: inspect(options->device, &placement);
	if (status) {
		json_decref(nodes);
		json_decref(drm);
		return status;
	}
	report = json_pack("{s:o, s:o, s:o, s:o}", "nodes", nodes, "devices", describe_devices(),
			   "drm", drm, "placement", placement);
	if (options->json || !report)
		return print_json(stdout, report);
	topo_print(report);
	json_decref(report);
	return 0;
}

const struct command topo_command = {
	.name = "topo",
	.summary = "show the NUMA nodes, and where a device's memory and threads go",
	.details = "Shows the NUMA nodes, their distances and each device's node. Then opens a\n"
		   "device, and shows its placement and where the pages of a copy really are.\n",
	.examples = "  accelctl topo\n"
		    "  accelctl topo -d soft:memory=discrete,node=0\n"
		    "  accelctl topo --json | jq .placement.bound\n",
	.options = OPTION(DEVICE) | OPTION(JSON),
	.run = show_topology,
};
