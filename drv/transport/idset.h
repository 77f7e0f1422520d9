/* SPDX-License-Identifier: MIT */
/* A set of CPUs or of NUMA nodes, laid out as the kernel's masks are. */
#ifndef TRANSPORT_IDSET_H
#define TRANSPORT_IDSET_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most CPUs that Linux can be built for. */
#define IDSET_SIZE 8192

struct idset {
	unsigned long words[IDSET_SIZE / LONG_BIT];
};

static inline bool idset_has(const struct idset *set, int id)
{
	return id >= 0 && id < IDSET_SIZE && set->words[id / LONG_BIT] >> id % LONG_BIT & 1;
}

static inline void idset_add(struct idset *set, int id)
{
	set->words[id / LONG_BIT] |= 1UL << id % LONG_BIT;
}

/* The least member from id on, or -1. */
int idset_next(const struct idset *set, int id);

/* NOLINTBEGIN(bugprone-macro-parentheses): id is a name to declare */
#define idset_for_each(id, set) \
	for (int id = idset_next(set, 0); (id) >= 0; (id) = idset_next(set, (id) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

uint32_t idset_count(const struct idset *set);
struct idset idset_both(const struct idset *a, const struct idset *b);

/* The CPUs that the calling thread may run on, which its cpuset bounds. Empty if it is not told. */
struct idset idset_of_affinity(void);

/* Reads a line like "0-3,8", which may be empty. False if it is NULL or anything else. */
bool idset_parse(const char *text, struct idset *set);

/* Writes one, and ends it with "..." if it does not fit. */
void idset_format(const struct idset *set, char *text, size_t size);

#endif
