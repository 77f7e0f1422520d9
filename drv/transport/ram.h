/* SPDX-License-Identifier: MIT */
/* How much memory this process may really use. */
#ifndef TRANSPORT_RAM_H
#define TRANSPORT_RAM_H

#include <stdint.h>

/*
 * How many more bytes this process and its children can touch without an OOM kill: the least of
 * physical memory and the room under the limit of its cgroup and of each ancestor, less a margin
 * of 1/32 of that and 32 MiB. Swap does not count. It may be 0.
 */
uint64_t memory_usable(void);

/* Takes that margin off. */
uint64_t memory_less_margin(uint64_t size);

/* memory_usable() for a made-up machine. root is as for cgroup_find(). */
uint64_t memory_usable_under(const char *root, uint64_t physical);

#endif
