/* SPDX-License-Identifier: MIT */
/*
 * Copies an array between two ways of storing it: tiled layouts, strided tensors, transposes and
 * broadcasts. Freestanding, and it allocates nothing.
 *
 * One side is packed, which means that its axes fill its bytes. A call does any range of those,
 * so the work can go chunk by chunk, or to several threads at once.
 */
#ifndef COMMON_REORDER_H
#define COMMON_REORDER_H

#include "box.h"
#include "indexing.h"
#include "stream.h"

/* Flags, besides those of box.h. */
enum {
	/* From the packed side to the other. Otherwise to it, with zeros for its padding. */
	REORDER_UNPACK = 1 << 8,
	/* Both sides count bits, from each byte's lowest. Ranges still count bytes. */
	REORDER_BITS = 1 << 9,
};

/* Both are for one width and the same dimensions. */
struct reorder {
	struct indexing packed;
	struct indexing other;
	unsigned int flags;
};

/*
 * Sets r up for two checked layouts, with the side packed that suits them. False if a size does
 * not fit in 63 bits.
 */
bool reorder_layouts(struct reorder *r, uint64_t width, uint32_t rank, const int64_t *dims,
		     const accel_layout *to, const accel_layout *from);

/*
 * Moves the packed side's bytes [offset, offset + size), which are at `bytes`. `other` is where the
 * other side has its first element. `flags` are added to r's.
 */
void reorder_range(const struct reorder *r, void *bytes, void *other, uint64_t offset,
		   uint64_t size, unsigned int flags);

/* The same for [begin, end) of the packed side, given the start of both arrays. */
static inline void reorder_part(const struct reorder *r, void *to, const void *from, uint64_t begin,
				uint64_t end)
{
	bool unpack = r->flags & REORDER_UNPACK;

	reorder_range(r, (char *)(unpack ? from : to) + begin, (void *)(unpack ? to : from), begin,
		      end - begin, r->packed.size >= STREAM_THRESHOLD ? BOX_STREAM : 0);
}

#endif
