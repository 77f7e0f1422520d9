/* SPDX-License-Identifier: MIT */
/* What there is to open, and what else the kernel has. */
#include "transport/nodes.h"
#include "core/desc.h"
#include "transport/sleep.h"

#include <accel/device.h>
#include <stdio.h>

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", from)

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
