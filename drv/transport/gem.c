/* SPDX-License-Identifier: MIT */
#include "transport/gem.h"

#include "common/map.h"
#include "transport/dmabuf.h"
#include "transport/error.h"
#include "transport/fd.h"
#include "transport/memfd.h"
#include "transport/topology.h"

#include <accel/drm.h>
#include <numaif.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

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
		return fail_errno(errno, "cannot make %llu bytes of DMA memory", create.size);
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

static accel_status attach(struct gem_file *file, int dmabuf, uint32_t *handle)
{
	accel_status status;

	pthread_mutex_lock(&file->lock);
	if (drmPrimeFDToHandle(file->fd, dmabuf, handle))
		status = fail_errno(errno, "the driver cannot reach the dma-buf");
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
		status = attach(file, dma->dmabuf, &handle);
	if (status) {
		memfd_free(dma);
		return status;
	}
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
	return *fd < 0 ? fail_errno(errno, "the driver cannot make a dma-buf of it") : ACCEL_OK;
}

void gem_free(struct gem_file *file, struct dma *dma)
{
	if (!dma->base)
		return;
	munmap(dma->base, dma->size);
	drop(file, (uint32_t)dma->handle);
	if (dma->dmabuf > 0)
		close(dma->dmabuf);
	dma->base = NULL;
}
