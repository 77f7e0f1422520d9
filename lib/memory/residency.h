/* SPDX-License-Identifier: MIT */
/* Where pages really are. */
#ifndef MEMORY_RESIDENCY_H
#define MEMORY_RESIDENCY_H

#include <accel/numa.h>

/* Adds a mapped range, which need not be aligned, to the totals. */
accel_status residency_add(accel_residency *totals, const void *data, uint64_t size);

#endif
