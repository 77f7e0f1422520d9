/* SPDX-License-Identifier: MIT */
/* Sealed memfds: memory to share with a process that need not trust us, nor we it. */
#ifndef TRANSPORT_MEMFD_H
#define TRANSPORT_MEMFD_H

#include "transport/transport.h"

enum {
	MEMFD_HUGE = 1 << 0,	   /* from the system's pool of huge pages, if that has enough */
	MEMFD_ONE_WRITER = 1 << 1, /* no later mapping or write() can change it */
};

/* To the largest base page of any device or host. */
static inline uint64_t dma_round(uint64_t size)
{
	return size + -size % (UINT64_C(64) << 10);
}

/* Rounds size up. */
accel_status memfd_alloc(const char *name, uint64_t size, unsigned flags, struct dma *dma);

/* Maps another's, or a dma-buf, through a duplicate of fd. */
accel_status memfd_import(int fd, struct dma *dma);

void memfd_free(struct dma *dma);

/* An unchangeable copy of a regular file. */
accel_status memfd_snapshot(const char *path, int *fd);

/* The largest page that backs the mapping at base so far. */
uint64_t mapping_page_size(const void *base);

#endif
