/* SPDX-License-Identifier: MIT */
#include "transport/gem.h"

#include "common/map.h"
#include "transport/dmabuf.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/memfd.h"
#include "transport/nodes.h"
#include "transport/topology.h"

#include <accel/drm.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <xf86drm.h>

/* From the kernel's list of devices. */
#define GPU_MAJOR 226
#define ACCEL_MAJOR 261

/* Opening some other device, such as a watchdog or a tape, could set it going. */
accel_status gem_open(struct gem_file *file, const char *path)
{
	struct stat info;
	struct node node;

	*file = (struct gem_file){ .fd = -1 };
	pthread_mutex_init(&file->lock, NULL);
	if (stat(path, &info))
		return fail_errno(errno, "%s", path);
	if (!S_ISCHR(info.st_mode) ||
	    (major(info.st_rdev) != ACCEL_MAJOR && major(info.st_rdev) != GPU_MAJOR))
		return fail(ACCEL_INVALID_ARGUMENT, "%s is not a DRM or accel node", path);
	file->fd = fd_above_stdio(open(path, O_RDWR | O_CLOEXEC));
	if (file->fd < 0 || !node_ask(file->fd, &node))
		return fail_errno(errno, "%s", path);
	if (!node.driveable)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "its driver is %s %s, and libaccel needs " DRM_ACCEL_NAME " %d",
			    node.driver, node.version, DRM_ACCEL_MAJOR);
	return ACCEL_OK;
}

void gem_close(struct gem_file *file)
{
	fd_close(&file->fd);
	pthread_mutex_destroy(&file->lock);
	free(file->users);
}

/* After an ioctl has failed. */
static accel_status refused(const char *action, uint64_t size)
{
	if (errno == ENODEV)
		return fail(ACCEL_DEVICE_LOST, "the device was removed");
	return fail_errno(errno, "the driver cannot %s %llu bytes of DMA memory", action,
			  (unsigned long long)size);
}

/* Under the lock. A handle that cannot be counted has no other user, and is closed. */
static accel_status hold(struct gem_file *file, uint32_t handle)
{
	if (handle >= file->capacity) {
		size_t capacity = 2 * (size_t)handle + 16;
		uint32_t *grown = reallocarray(file->users, capacity, sizeof(*grown));

		if (!grown) {
			drmCloseBufferHandle(file->fd, handle);
			return fail_no_memory();
		}
		memset(grown + file->capacity, 0, (capacity - file->capacity) * sizeof(*grown));
		file->users = grown;
		file->capacity = capacity;
	}
	file->users[handle]++;
	return ACCEL_OK;
}

static void drop(struct gem_file *file, uint32_t handle)
{
	pthread_mutex_lock(&file->lock);
	if (!--file->users[handle])
		drmCloseBufferHandle(file->fd, handle);
	pthread_mutex_unlock(&file->lock);
}

/* An object lies on one node, so interleaving gives each object the next. */
static int node_by_policy(struct gem_file *file, bool *strict)
{
	struct idset nodes = { 0 };
	int mode = MPOL_DEFAULT;
	int node = NO_NODE;
	size_t steps = 1;

	get_mempolicy(&mode, nodes.words, MAX_NUMA_NODES + 1, NULL, 0);
	*strict = mode == MPOL_BIND && idset_count(&nodes) == 1;
	if (mode == MPOL_INTERLEAVE && idset_count(&nodes))
		steps += __atomic_fetch_add(&file->turn, 1, __ATOMIC_RELAXED) % idset_count(&nodes);
	while (steps--)
		node = idset_next(&nodes, node + 1);
	return node;
}

static accel_status map(struct gem_file *file, uint32_t handle, int needed_node, struct dma *dma)
{
	struct drm_accel_gem_info info = { .handle = handle };
	void *base;

	if (drmIoctl(file->fd, DRM_IOCTL_ACCEL_GEM_INFO, &info))
		return fail_errno(errno, "the driver does not describe its memory");
	if (needed_node != NO_NODE && info.node != needed_node)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "NUMA node %d has no room for %llu bytes, and the placement is strict",
			    needed_node, info.size);
	base = map_aligned_at(file->fd, info.offset, info.size, true);
	if (!base)
		return fail_errno(errno, "cannot map %llu bytes of DMA memory", info.size);
	*dma = (struct dma){ base, info.size, (int)handle };
	return ACCEL_OK;
}

accel_status gem_alloc(struct gem_file *file, uint64_t size, struct dma *dma)
{
	bool strict;
	int node = node_by_policy(file, &strict);
	struct drm_accel_gem_create create = { .size = dma_round(size), .node = node };
	accel_status status;

	if (drmIoctl(file->fd, DRM_IOCTL_ACCEL_GEM_CREATE, &create))
		return refused("make", create.size);
	pthread_mutex_lock(&file->lock);
	status = hold(file, create.handle);
	pthread_mutex_unlock(&file->lock);
	if (status)
		return status;
	status = map(file, create.handle, strict ? node : NO_NODE, dma);
	if (status)
		drop(file, create.handle);
	return status;
}

accel_status gem_from_file(struct gem_file *file, int fd, struct dma *dma, uint64_t *length)
{
	accel_status status;
	struct stat info;
	size_t size;

	if (fstat(fd, &info))
		return fail_errno(errno, "cannot examine it");
	*length = size = (size_t)info.st_size;
	status = gem_alloc(file, size, dma);
	for (size_t done = 0; !status && done < size;) {
		ssize_t got = pread(fd, (char *)dma->base + done, size - done, (off_t)done);

		if (got > 0) {
			done += (size_t)got;
			continue;
		}
		status = fail_errno(got ? errno : EIO, "cannot copy it to DMA memory");
		gem_free(file, dma);
	}
	return status;
}

static accel_status attach(struct gem_file *file, const struct dma *dma, uint32_t *handle)
{
	accel_status status;

	pthread_mutex_lock(&file->lock);
	if (drmPrimeFDToHandle(file->fd, dma->dmabuf, handle))
		status = refused("import", dma->size);
	else
		status = hold(file, *handle);
	pthread_mutex_unlock(&file->lock);
	return status;
}

/* The host maps the fd itself, since only an exporter knows how its memory may be mapped. */
accel_status gem_import(struct gem_file *file, int fd, struct dma *dma)
{
	accel_status status = memfd_import(fd, dma);
	uint32_t handle;

	if (status)
		return status;
	if (!dma->dmabuf)
		status = dmabuf_from_memfd(dma->handle, &dma->dmabuf);
	if (!status)
		status = attach(file, dma, &handle);
	if (status) {
		memfd_free(dma);
		return status;
	}
	if (dma->handle != dma->dmabuf)
		close(dma->handle);
	dma->handle = (int)handle;
	return ACCEL_OK;
}

accel_status gem_export(struct gem_file *file, const struct dma *dma, bool writable, int *fd)
{
	uint32_t flags = DRM_CLOEXEC | (writable ? DRM_RDWR : 0);

	if (drmPrimeHandleToFD(file->fd, (uint32_t)dma->handle, flags, fd))
		*fd = -1;
	*fd = fd_above_stdio(*fd);
	return *fd < 0 ? refused("export", dma->size) : ACCEL_OK;
}

void gem_free(struct gem_file *file, struct dma *dma)
{
	if (!dma->base)
		return;
	munmap(dma->base, dma->size);
	drop(file, (uint32_t)dma->handle);
	if (dma->dmabuf)
		close(dma->dmabuf);
	dma->base = NULL;
}
