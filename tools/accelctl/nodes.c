/* SPDX-License-Identifier: MIT */
#include "nodes.h"
#include "print.h"

#include <accel/device.h>

static json_t *text_or_null(const char *text)
{
	return *text ? json_text(text) : json_null();
}

static json_t *describe(const accel_drm_node *node)
{
	/* clang-format off */
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}",
			 "path", json_text(node->path),
			 "driver", text_or_null(node->driver),
			 "version", text_or_null(node->version),
			 "pci_address", text_or_null(node->pci_address),
			 "node", node->numa_node == ACCEL_NODE_UNKNOWN ? json_null()
								       : json_integer(node->numa_node),
			 "driveable", (int)node->driveable);
	/* clang-format on */
}

int nodes_gather(json_t **nodes)
{
	accel_drm_node node = { .struct_size = sizeof(node) };
	accel_status status;

	*nodes = json_array();
	for (size_t i = 0; !(status = accel_drm_list(i, &node)); i++)
		json_append(nodes, describe(&node));
	if (status == ACCEL_NOT_FOUND)
		return *nodes ? 0 : print_no_memory();
	json_decref(*nodes);
	*nodes = NULL;
	return print_library_error();
}

static const char *field(const json_t *node, const char *key)
{
	return json_string_value(json_object_get(node, key)) ?: "-";
}

void nodes_print(const json_t *nodes)
{
	static const char row[] = "  %-21s %-12s %-11s %-13s %-5s %s";
	json_t *node;
	size_t i;

	if (!json_array_size(nodes))
		return;
	printf("\nThe kernel's DRM devices:\n");
	print_line(stdout, row, "PATH", "DRIVER", "VERSION", "PCI", "NUMA", "LIBACCEL");
	json_array_foreach(nodes, i, node) {
		const json_t *id = json_object_get(node, "node");
		char numa[24] = "-";

		if (!json_is_null(id))
			snprintf(numa, sizeof(numa), "%lld", (long long)json_integer_value(id));
		print_line(stdout, row, field(node, "path"), field(node, "driver"),
			   field(node, "version"), field(node, "pci_address"), numa,
			   json_is_true(json_object_get(node, "driveable")) ? "driveable"
									    : "not driveable");
	}
}
