/* SPDX-License-Identifier: MIT */
/* dma-bufs: memory that drivers share, and that the CPU must ask for before it touches it. */
#ifndef TRANSPORT_DMABUF_H
#define TRANSPORT_DMABUF_H

#include <accel/status.h>
#include <stdbool.h>
#include <stdint.h>

/* A new dma-buf for all of a sealed memfd, from /dev/udmabuf. */
accel_status dmabuf_from_memfd(int memfd, int *dmabuf);

/*
 * Waits for the work that other drivers have attached to it, and has its exporter make the caches
 * right. ACCEL_DEADLINE_EXCEEDED or ACCEL_INTERRUPTED if the wait ends early.
 */
accel_status dmabuf_begin(int dmabuf, bool writes, uint64_t deadline);
accel_status dmabuf_end(int dmabuf, bool writes);

#endif
