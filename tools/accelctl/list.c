/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "nodes.h"

static int report(const struct options *options, json_t *nodes)
{
	accel_device_entry entry = { .struct_size = sizeof(entry) };
	json_t *devices = options->json ? json_array() : NULL;
	accel_status status;

	for (size_t i = 0; !(status = accel_device_list(i, &entry)); i++) {
		if (options->json)
			json_append(&devices,
				    json_pack("{s:o, s:o}", "name", json_text(entry.name),
					      "description", json_text(entry.description)));
		else
			print_line(stdout, "%-11s %s", entry.name, entry.description);
	}
	if (status != ACCEL_NOT_FOUND) {
		json_decref(devices);
		return print_library_error();
	}
	if (options->json)
		return print_json(stdout,
				  json_pack("{s:o, s:O}", "devices", devices, "drm", nodes));
	nodes_print(nodes);
	return 0;
}

static int list_devices(const struct options *options)
{
	json_t *nodes;
	int status = nodes_gather(&nodes) ?: report(options, nodes);

	json_decref(nodes);
	return status;
}

const struct command list_command = {
	.name = "list",
	.summary = "list the devices",
	.details = "Lists the devices that -d can name, without starting them, and the\n"
		   "DRM and accel devices of any vendor that the kernel has.\n",
	.examples = "  accelctl list\n"
		    "  accelctl list --json | jq -r '.devices[].name'\n",
	/* -d changes nothing here, but a script may put it before every command. */
	.options = OPTION(DEVICE) | OPTION(JSON),
	.run = list_devices,
};
