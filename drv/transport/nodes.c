/* SPDX-License-Identifier: MIT */
/* This reads sysfs itself because drmGetDevices2() does not know accel nodes. */
#include "transport/nodes.h"

#include "transport/error.h"
#include "transport/fd.h"
#include "transport/sysfile.h"
#include "transport/topology.h"

#include <accel/drm.h>
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

/* The name of drv/kmod in sysfs. */
#define REFERENCE_MODULE "accel_pci"

/* Its devices admit one process at a time, and may be reset when that one closes the node. */
#define EXCLUSIVE_MODULE "habanalabs"

struct kind {
	const char *class;
	const char *prefix;
	const char *folder; /* in /dev */
	bool primary;	    /* whoever opens it first becomes the display's master */
};

static const struct kind kinds[] = {
	{ "accel", "accel", "accel" },
	{ "drm", "renderD", "dri" },
	{ "drm", "card", "dri", true },
};

struct search {
	const char *root;
	size_t left; /* to pass over */
	bool only_driveable;
	struct node *node;
};

/* Not drmGetVersion(), which does not survive a failed allocation. */
bool node_ask(int fd, struct node *node)
{
	char name[sizeof(node->driver)] = "";
	struct drm_version version = { .name_len = sizeof(name) - 1, .name = name };

	if (drmIoctl(fd, DRM_IOCTL_VERSION, &version))
		return false;
	memcpy(node->driver, name, sizeof(name));
	snprintf(node->version, sizeof(node->version), "%d.%d.%d", version.version_major,
		 version.version_minor, version.version_patchlevel);
	node->driveable = !strcmp(name, DRM_ACCEL_NAME) && version.version_major == DRM_ACCEL_MAJOR;
	return true;
}

/* The rest of the first line that starts with key. */
static void copy_value(const char *folder, const char *file, const char *key, char *to, size_t size)
{
	char *text = sysfile_read(folder, file);
	char *rest = text;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (!strncmp(line, key, strlen(key))) {
			snprintf(to, size, "%s", line + strlen(key));
			break;
		}
	}
	free(text);
}

/* What sysfs says stands in for the driver's own word, where the user may not open the node. */
static void describe(const struct search *search, const struct kind *kind, const char *name,
		     const char *device)
{
	struct node *node = search->node;
	char path[PATH_MAX];
	int fd;

	*node = (struct node){ .numa_node = topology_device_node(device) };
	snprintf(node->path, sizeof(node->path), "/dev/%s/%.32s", kind->folder, name);
	copy_value(device, "uevent", "DRIVER=", node->driver, sizeof(node->driver));
	copy_value(device, "uevent", "PCI_SLOT_NAME=", node->pci_address,
		   sizeof(node->pci_address));
	copy_value(device, "driver/module/version", "", node->version, sizeof(node->version));
	node->driveable = !strcmp(node->driver, REFERENCE_MODULE);
	if (kind->primary || !strcmp(node->driver, EXCLUSIVE_MODULE))
		return;

	snprintf(path, sizeof(path), "%s%s", search->root, node->path);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0)
		node_ask(fd, node);
	fd_close(&fd);
}

/* Connectors, such as card0-DP-1, are in the class too. */
static bool is_node(const char *name, const char *prefix)
{
	size_t length = strlen(prefix);

	return !strncmp(name, prefix, length) && name[length] &&
	       !name[length + strspn(name + length, "0123456789")];
}

static bool has_render_node(const char *device)
{
	char path[PATH_MAX + 8];
	const struct dirent *entry = NULL;
	DIR *folder;

	snprintf(path, sizeof(path), "%s/drm", device);
	folder = opendir(path);
	if (!folder)
		return false;
	do
		entry = readdir(folder);
	while (entry && !is_node(entry->d_name, "renderD"));
	closedir(folder);
	return entry;
}

/* True if this is the one, which has then been described. */
static bool consider(struct search *search, const struct kind *kind, const char *name)
{
	char device[PATH_MAX];

	snprintf(device, sizeof(device), "%s/sys/class/%s/%s/device", search->root, kind->class,
		 name);
	if (!is_node(name, kind->prefix) || (kind->primary && has_render_node(device)))
		return false;
	if (search->only_driveable || !search->left)
		describe(search, kind, name, device);
	if (search->only_driveable && !search->node->driveable)
		return false;
	return !search->left--;
}

static accel_status search_kind(struct search *search, const struct kind *kind)
{
	char class[PATH_MAX];
	struct dirent **entries;
	bool found = false;
	int count;

	snprintf(class, sizeof(class), "%s/sys/class/%s", search->root, kind->class);
	count = scandir(class, &entries, NULL, versionsort);
	if (count < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
		return fail_errno(errno, "cannot read %s", class);
	if (count < 0)
		return ACCEL_NOT_FOUND;
	for (int i = 0; i < count; i++) {
		found = found || consider(search, kind, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return found ? ACCEL_OK : ACCEL_NOT_FOUND;
}

accel_status node_describe(const char *root, size_t index, struct node *node)
{
	struct search search = { root, index, false, node };

	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		accel_status status = search_kind(&search, &kinds[i]);

		if (status != ACCEL_NOT_FOUND)
			return status;
	}
	return fail(ACCEL_NOT_FOUND, "the kernel shows %zu DRM devices, so none has index %zu",
		    index - search.left, index);
}

accel_status node_find_driveable(const char *root, size_t index, struct node *node)
{
	accel_status status = search_kind(&(struct search){ root, index, true, node }, &kinds[0]);

	if (status == ACCEL_NOT_FOUND)
		return fail(status, "no %snode in /dev/accel has the driver '" DRM_ACCEL_NAME "'",
			    index ? "further " : "");
	return status;
}
