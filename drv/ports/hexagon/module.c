/* SPDX-License-Identifier: MIT */
/* Modules are linked into the image. Loading one finds it by name: "lib/scale.so" is "scale". */
#include "ports/hexagon/hexagon.h"

#include "firmware/text.h"

#include <linked.h>
#include <string.h>

/* In the linker's order, so a user's come before libaccel's own. */
extern const struct linked_module __start_linked_modules[], __stop_linked_modules[];

static bool is_named(const struct linked_module *module, const char *path)
{
	const char *name = path;
	size_t length = 0;

	for (; *path; path++) {
		if (*path == '/')
			name = path + 1;
	}
	while (name[length] && name[length] != '.')
		length++;
	return length == strlen(module->name) && !memcmp(name, module->name, length);
}

accel_status port_module_open(struct port *port, const char *path, struct port_module **module,
			      const accel_module_info **table, char *message)
{
	char names[ACCEL_MESSAGE_SIZE / 2] = "";

	*module = NULL;
	for (const struct linked_module *at = __start_linked_modules; at != __stop_linked_modules;
	     at++) {
		if (!at->table)
			continue;
		*table = at->table;
		if (is_named(at, path))
			return ACCEL_OK;
		text_append(names, sizeof(names), "%s%s", names[0] ? ", " : "", at->name);
	}
	return fw_fail(
		message, ACCEL_NOT_FOUND,
		"it is not linked into the firmware: see accel-hexagon-link(1). This one has %s",
		names);
}

void port_module_close(struct port_module *module)
{
}

const char *port_module_function(const struct port_module *module, size_t index)
{
	return NULL;
}

accel_status port_module_adapt(struct port_module *module, const char *target, uint32_t api_version,
			       bool tuple, accel_kernel *kernel, void **state, char *message)
{
	return fw_fail(message, ACCEL_NOT_FOUND, "no target '%s'", target);
}
