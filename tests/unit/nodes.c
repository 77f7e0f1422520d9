/* SPDX-License-Identifier: MIT */
/* DRM and accel nodes, read from a made-up /sys. */
#include "transport/nodes.h"
#include "harness/machine.h"

#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

static void put(const char *node, const char *file, const char *text)
{
	char name[128];

	snprintf(name, sizeof(name), "sys/class/%s/device/%s", node, file);
	put_file(name, text);
}

static void put_machine(void)
{
	put("accel/accel10", "uevent", "DRIVER=accel_pci\nPCI_SLOT_NAME=0000:81:00.0\n");
	put("accel/accel10", "numa_node", "1\n");
	put("accel/accel2", "uevent", "OF_DRIVER=no\nDRIVER=intel_vpu\nPCI_SLOT_NAME=0000:00:0b.0");
	put("accel/accel2", "numa_node", "-1\n");
	put("drm/card1", "drm/renderD128", "");
	put("drm/card1-DP-1", "uevent", "");
	put("drm/renderD128", "uevent", "DRIVER=nvidia\nPCI_SLOT_NAME=10000:01:00.0\n");
	put("drm/renderD128", "driver/module/version", "550.54.15\n");
	put("drm/renderD128", "numa_node", "0\n");
	put("drm/card0", "drm/card0", "");
	put_file("sys/class/drm/version", "drm 1.1.0 20060810\n");
	/* It opens, but is no DRM node. */
	put_file("dev/dri/renderD128", "");
}

static const char *summary(const struct node *node)
{
	static char text[256];

	snprintf(text, sizeof(text), "[%s|%s|%s|%s|%d|%d]", node->path, node->driver, node->version,
		 node->pci_address, node->numa_node, node->driveable);
	return text;
}

TEST(nodes, each_device_of_any_vendor_appears_once)
{
	static const char *const want[] = {
		"[/dev/accel/accel2|intel_vpu||0000:00:0b.0|-1|0]",
		"[/dev/accel/accel10|accel_pci||0000:81:00.0|1|1]",
		"[/dev/dri/renderD128|nvidia|550.54.15|10000:01:00.0|0|0]",
		"[/dev/dri/card0||||-1|0]",
	};
	struct node node;

	CHECK_FAILS(node_describe(test_path("."), 0, &node), ACCEL_NOT_FOUND, "shows 0 DRM");
	put_machine();
	for (size_t i = 0; i < ARRAY_SIZE(want); i++) {
		CHECK_OK(node_describe(test_path("."), i, &node));
		CHECK_CONTAINS(summary(&node), want[i]);
	}
	CHECK_FAILS(node_describe(test_path("."), 4, &node), ACCEL_NOT_FOUND, "shows 4 DRM");
	CHECK_FAILS(node_describe(test_path("."), SIZE_MAX, &node), ACCEL_NOT_FOUND, "shows 4 DRM");
}

TEST(nodes, only_our_drivers_nodes_are_offered)
{
	struct node node;

	CHECK_FAILS(node_find_driveable(test_path("."), 0, &node), ACCEL_NOT_FOUND,
		    "no node in /dev/accel");
	put_machine();
	CHECK_OK(node_find_driveable(test_path("."), 0, &node));
	CHECK_CONTAINS(node.path, "accel10");
	CHECK_FAILS(node_find_driveable(test_path("."), 1, &node), ACCEL_NOT_FOUND, "no further");
}

TEST(nodes, one_whose_opening_would_disturb_its_users_stays_closed)
{
	int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	struct inotify_event event;
	struct node node;

	put_machine();
	put("accel/accel0", "uevent", "DRIVER=habanalabs\n");
	put_file("dev/accel/accel0", "");
	put_file("dev/dri/card0", "");
	CHECK(inotify_add_watch(watcher, test_path("dev/accel/accel0"), IN_OPEN) >= 0);
	CHECK(inotify_add_watch(watcher, test_path("dev/dri/card0"), IN_OPEN) >= 0);
	CHECK_OK(node_find_driveable(test_path("."), 0, &node));
	for (size_t i = 0; i < 5; i++)
		CHECK_OK(node_describe(test_path("."), i, &node));
	CHECK(read(watcher, &event, sizeof(event)) < 0);

	put("accel/accel0", "uevent", "DRIVER=qaic\n");
	CHECK_OK(node_describe(test_path("."), 0, &node));
	CHECK(read(watcher, &event, sizeof(event)) > 0);
	close(watcher);
}

static void list_without_fds(void)
{
	struct node node;

	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }));
	CHECK_FAILS(node_describe("", 0, &node), ACCEL_RESOURCE_EXHAUSTED, "Too many open files");
}

TEST(nodes, running_out_of_fds_does_not_read_as_no_devices)
{
	test_in_child(list_without_fds);
}
