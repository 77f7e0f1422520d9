/* SPDX-License-Identifier: MIT */
/* Hands out the offsets of a workspace, which grows when no free range will do. */
#ifndef PROGRAM_SPACE_H
#define PROGRAM_SPACE_H

#include "core/list.h"

#include <stdint.h>

/*
 * The host computations that some work comes after, and those that it comes before, each with a
 * bit. One counts as both for itself. Past 64 they share bits, which costs only overlap.
 */
struct ties {
	uint64_t after;
	uint64_t before;
};

/* The ties of two pieces of work that have both to end. */
static inline struct ties ties_join(struct ties a, struct ties b)
{
	return (struct ties){ a.after | b.after, a.before & b.before };
}

/* Whether making `later` wait for `earlier` would tie neither to another host computation. */
static inline bool ties_allow(struct ties earlier, struct ties later)
{
	return !(earlier.after & ~later.after) && !(later.before & ~earlier.before);
}

struct range {
	struct list by_offset;
	struct list in_bin; /* while it is free */
	uint64_t offset;
	uint64_t size;
	struct ties ties; /* of the work that has used it since it was taken */
};

struct space {
	uint64_t size; /* sticks at UINT64_MAX */
	struct range *unused;
	struct list ranges;
	struct list bins[64]; /* by the size's top bit, the latest freed first */
};

/* Each space_take() needs at most one record, of which the caller keeps an array. */
void space_init(struct space *space, struct range *records);

/* A range whose earlier users the work may wait for. It is aligned as a buffer, and not empty. */
struct range *space_take(struct space *space, uint64_t size, struct ties ties);

void space_give(struct space *space, struct range *range);

#endif
