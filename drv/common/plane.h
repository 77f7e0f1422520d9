/* SPDX-License-Identifier: MIT */
/* The two innermost loops of a strided copy, which is where its time goes. */
#ifndef COMMON_PLANE_H
#define COMMON_PLANE_H

#include "box.h"

#define PLANE_VECTOR 16

/* y.count rows of x.count units, each of which is contiguous on both sides. */
struct plane {
	int64_t unit;
	struct box_axis x;
	struct box_axis y;
	bool stream;  /* the destination is large, and its contiguous stretches are long */
	bool aligned; /* the destination starts at a multiple of PLANE_VECTOR */
};

typedef void plane_fn(const struct plane *p, char *to, const char *from);

/* The fastest function for this plane. */
plane_fn *plane_choose(const struct plane *p);

/* The plain one, which does any plane. */
plane_fn plane_copy;

#endif
