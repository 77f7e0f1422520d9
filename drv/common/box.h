/* SPDX-License-Identifier: MIT */
/* Strided copies of any rank. The two sides are apart. A call may rearrange the box. */
#ifndef COMMON_BOX_H
#define COMMON_BOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOX_AXES 65

enum {
	/* Bypass the cache where that is possible, since nobody will soon read the result. */
	BOX_STREAM = 1 << 0,
	/* Use the loops for any CPU, whatever this one has, so that they can be tested. */
	BOX_PORTABLE = 1 << 1,
};

struct box_axis {
	int64_t count;
	int64_t to; /* strides, in bytes */
	int64_t from;
};

/* A set of single bytes, so an element's own bytes are one of the axes. */
struct box {
	int64_t to; /* offsets of the first byte */
	int64_t from;
	uint32_t rank;
	struct box_axis axes[BOX_AXES];
};

/* Swaps the two sides. */
void box_reverse(struct box *box);

void box_copy(struct box *box, char *to, const char *from, unsigned int flags);
void box_zero(struct box *box, char *to, unsigned int flags);

/* For a box that counts bits, from each byte's lowest. It changes no other bit. */
void box_copy_bits(struct box *box, char *to, const char *from);

#endif
