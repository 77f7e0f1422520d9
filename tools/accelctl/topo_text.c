/* SPDX-License-Identifier: MIT */
#include "nodes.h"
#include "print.h"
#include "topo.h"

static long long number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static bool flag(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static bool has_at(const json_t *ids, size_t index, long long id)
{
	return index < json_array_size(ids) && json_integer_value(json_array_get(ids, index)) == id;
}

/* As the kernel writes them and taskset reads them: "0-3,8". */
static void print_ids(const char *before, const json_t *ids, const char *if_none)
{
	json_t *value;
	size_t i;

	printf("%s", json_array_size(ids) ? before : if_none);
	json_array_foreach(ids, i, value) {
		long long id = json_integer_value(value);

		if (!i || !has_at(ids, i - 1, id - 1))
			printf("%s%lld", i ? "," : "", id);
		else if (!has_at(ids, i + 1, id + 1))
			printf("-%lld", id);
	}
}

static void print_node(const json_t *node)
{
	const json_t *cpus = json_object_get(node, "cpus");
	const json_t *allowed = json_object_get(node, "allowed_cpus");

	printf("  %-6lld", number(node, "id"));
	if (number(node, "memory_size"))
		printf("%lld MiB, %lld MiB free%s", number(node, "memory_size") >> 20,
		       number(node, "memory_free") >> 20,
		       flag(node, "memory_allowed") ? "" : " (not allowed)");
	else
		printf("no memory");
	print_ids("; CPUs ", cpus, "; no CPUs");
	if (!json_equal(cpus, allowed)) {
		print_ids(" (", allowed, " (none");
		printf(" allowed)");
	}
	printf("\n");
}

static void print_nodes(const json_t *nodes)
{
	json_t *node;
	size_t i;

	if (!json_array_size(nodes)) {
		printf("The kernel shows no NUMA nodes.\n");
		return;
	}
	printf("Nodes:\n");
	json_array_foreach(nodes, i, node)
		print_node(node);
	printf("\nDistances:\n%6s", "");
	json_array_foreach(nodes, i, node)
		printf("%5lld", number(node, "id"));
	json_array_foreach(nodes, i, node) {
		const json_t *row = json_object_get(node, "distances");

		printf("\n  %-4lld", number(node, "id"));
		for (size_t to = 0; to < json_array_size(row); to++)
			printf("%5lld", (long long)json_integer_value(json_array_get(row, to)));
	}
	printf("\n");
}

static void print_devices(const json_t *devices)
{
	json_t *device;
	size_t i;

	printf("\nDevices:\n");
	json_array_foreach(devices, i, device) {
		if (text(device, "error"))
			print_line(stdout, "  %-15s %s", text(device, "name"),
				   text(device, "error"));
		else if (json_is_null(json_object_get(device, "node")))
			print_line(stdout, "  %-15s node unknown", text(device, "name"));
		else
			print_line(stdout, "  %-15s node %lld", text(device, "name"),
				   number(device, "node"));
	}
}

static void print_pages(const char *label, const json_t *pages)
{
	const char *comma = "";
	json_t *part;
	size_t i;

	printf("  %-16s", label);
	if (text(pages, "error")) {
		print_line(stdout, "unknown (%s)", text(pages, "error"));
		return;
	}
	json_array_foreach(json_object_get(pages, "nodes"), i, part) {
		printf("%s%lld KiB on node %lld", comma, number(part, "size") >> 10,
		       number(part, "node"));
		comma = ", ";
	}
	if (number(pages, "absent"))
		printf("%s%lld KiB absent", comma, number(pages, "absent") >> 10);
	printf("%s\n", number(pages, "size") ? "" : "none, as this device's copies need none");
}

static void print_choice(const char *label, const json_t *placement, const char *key,
			 const char *kind, const char *if_none)
{
	printf("  %-16s", label);
	print_ids(kind, json_object_get(placement, key), if_none);
	printf("\n");
}

static void print_placement(const json_t *placement)
{
	const json_t *pages = json_object_get(placement, "pages");

	printf("\n");
	print_line(stdout, "Placement of %s:", text(placement, "device"));
	if (json_is_null(json_object_get(placement, "device_node")))
		printf("  Device's node:  unknown\n");
	else
		printf("  Device's node:  %lld\n", number(placement, "device_node"));
	printf("  Policy:         %s, %s\n", text(placement, "policy"),
	       flag(placement, "strict") ? "strict" : "preferred");
	if (flag(placement, "bound"))
		print_choice("Host memory:", placement, "memory_nodes", "node ", "");
	else
		print_line(stdout, "  Host memory:    unbound (%s)",
			   text(placement, "unbound_reason"));
	print_choice("Host threads:", placement, "host_cpus", "CPUs ", "not pinned");
	print_choice("Device memory:", placement, "device_nodes", "node ", "unbound");
	print_choice("Device threads:", placement, "device_cpus", "CPUs ", "not pinned");
	print_pages("Staging pages:", json_object_get(pages, "staging"));
	print_pages("Ring pages:", json_object_get(pages, "rings"));
	print_pages("Buffer pages:", json_object_get(pages, "buffer"));
}

void topo_print(const json_t *report)
{
	print_nodes(json_object_get(report, "nodes"));
	print_devices(json_object_get(report, "devices"));
	nodes_print(json_object_get(report, "drm"));
	print_placement(json_object_get(report, "placement"));
}
