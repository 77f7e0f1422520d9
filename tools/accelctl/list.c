/* SPDX-License-Identifier: MIT */
#include "command.h"

static int list_devices(const struct options *options)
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
	return options->json ? print_json(stdout, json_pack("{s:o}", "devices", devices)) : 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "list the devices",
	.details = "Lists the devices that -d can name, without opening them.\n",
	.examples = "  accelctl list\n"
		    "  accelctl list --json | jq -r '.devices[].name'\n",
	/* -d changes nothing here, but a script may put it before every command. */
	.options = OPTION(DEVICE) | OPTION(JSON),
	.run = list_devices,
};
