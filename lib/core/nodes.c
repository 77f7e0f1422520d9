/* SPDX-License-Identifier: MIT */
/* What there is to open, and what else the kernel has. */
#include "transport/nodes.h"
#include "core/desc.h"
#include "transport/error.h"
#include "transport/sleep.h"

#include <accel/device.h>
#include <stdio.h>

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", from)

static accel_status describe(const struct transport_ops *ops, const char *path,
			     accel_device_entry *entry)
{
	accel_device_entry known = { .description = ops->description };

	snprintf(known.name, sizeof(known.name), "%s%s%s", ops->name, *path ? ":" : "", path);
	return desc_write(entry, &known, sizeof(known), "accel_device_entry");
}

/* A kind whose devices have no paths counts as one. */
static accel_status find(const struct transport_ops *ops, size_t index, char *path)
{
	path[0] = '\0';
	if (ops->find)
		return ops->find(index, path, NODE_PATH_SIZE);
	return index ? ACCEL_NOT_FOUND : ACCEL_OK;
}

accel_status accel_device_list(size_t index, accel_device_entry *entry)
{
	NO_CANCELLING;
	char path[NODE_PATH_SIZE];
	size_t count = 0;

	for (size_t kind = 0; transports[kind]; kind++) {
		accel_status status;

		for (size_t i = 0; !(status = find(transports[kind], i, path)); i++) {
			if (count++ == index)
				return describe(transports[kind], path, entry);
		}
		if (status != ACCEL_NOT_FOUND)
			return status;
	}
	return fail(ACCEL_NOT_FOUND, "there is no device number %zu", index);
}

accel_status accel_drm_list(size_t index, accel_drm_node *node)
{
	NO_CANCELLING;
	accel_drm_node known = { 0 };
	struct node found;
	accel_status status = DESC_WRITE(accel_drm_node, node) ?: node_describe("", index, &found);

	if (status)
		return status;
	COPY_TEXT(known.path, found.path);
	COPY_TEXT(known.driver, found.driver);
	COPY_TEXT(known.version, found.version);
	COPY_TEXT(known.pci_address, found.pci_address);
	known.numa_node = found.numa_node;
	known.driveable = found.driveable;
	return desc_write(node, &known, sizeof(known), "accel_drm_node");
}
