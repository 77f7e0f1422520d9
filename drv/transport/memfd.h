/* SPDX-License-Identifier: MIT */
/* Sealed memfds: memory to share with a process that need not trust us, nor we it. */
#ifndef TRANSPORT_MEMFD_H
#define TRANSPORT_MEMFD_H

#include "transport/transport.h"

/* Rounds size up. With `huge` it uses the system's pool of huge pages if that has enough. */
accel_status memfd_alloc(const char *name, uint64_t size, bool huge, struct dma *dma);
void memfd_free(struct dma *dma);

/* An unchangeable copy of a regular file. */
accel_status memfd_snapshot(const char *path, int *fd);

/* The largest page that backs the mapping at base so far. */
uint64_t mapping_page_size(const void *base);

#endif
