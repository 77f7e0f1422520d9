/* SPDX-License-Identifier: MIT */
/* The memory of an accel node. In a struct dma from here, `handle` is a GEM handle. */
#ifndef TRANSPORT_GEM_H
#define TRANSPORT_GEM_H

#include "transport/transport.h"

#include <pthread.h>

struct gem_file {
	int fd;
	/* The kernel gives each import of a dma-buf the same handle, and does not count them. */
	pthread_mutex_t lock;
	uint32_t *users; /* by handle */
	size_t capacity;
	uint32_t turn; /* among interleaved nodes */
};

/* Fails unless it is a node of our driver. Close the file even then. */
accel_status gem_open(struct gem_file *file, const char *path);
void gem_close(struct gem_file *file);

/* Rounds size up. The pages are taken at once, and follow the thread's NUMA policy, if any. */
accel_status gem_alloc(struct gem_file *file, uint64_t size, struct dma *dma);

/* Starts with a copy of a sealed file, of *length bytes. */
accel_status gem_from_file(struct gem_file *file, int fd, struct dma *dma, uint64_t *length);

/* A dma-buf, or a sealed memfd that can become one. The fd stays the caller's. */
accel_status gem_import(struct gem_file *file, int fd, struct dma *dma);

/* An object has one dma-buf at a time, so ask for the same access each time. */
accel_status gem_export(struct gem_file *file, const struct dma *dma, bool writable, int *fd);

void gem_free(struct gem_file *file, struct dma *dma);

#endif
