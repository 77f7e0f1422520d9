/* SPDX-License-Identifier: MIT */
/* The two innermost loops of a strided copy, which is where its time goes. */
#ifndef COMMON_PLANE_H
#define COMMON_PLANE_H

#include "box.h"
#include "writer.h"

#define LANE INT64_C(16)

/* The most rows that are interleaved with vectors. */
#define PLANE_WAYS 4

/* y.count rows of x.count units, each of which is contiguous on both sides. */
struct plane {
	int64_t unit;
	struct box_axis x;
	struct box_axis y;
	int64_t ahead;		/* from this plane's source to one that is worth prefetching */
	struct writer *writers; /* PLANE_WAYS of them if it is to stream, or NULL */
	bool portable;		/* BOX_PORTABLE */
};

typedef void plane_fn(const struct plane *p, char *to, const char *from);

/* The fastest function for this plane. */
plane_fn *plane_choose(const struct plane *p);

/* What a vector loop has left: the plane from column x and row y on. */
void plane_copy_rest(const struct plane *p, char *to, const char *from, int64_t x, int64_t y);

/* The vector loops for one size of unit. The destination is contiguous along x in all of them. */
struct plane_loops {
	plane_fn *fill;		   /* each row repeats one unit */
	plane_fn *interleave[2];   /* 2 or 4 rows of the source become one */
	plane_fn *deinterleave[2]; /* and back */
	plane_fn *transpose;	   /* never streams */
};

/* For units of 1, 2, 4 and 8 bytes. */
extern const struct plane_loops plane_portable[4];
extern const struct plane_loops plane_avx2[4];

static inline int64_t least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

/* The address may be outside the array, which a prefetch does not mind. */
static inline void prefetch(const char *from, int64_t offset)
{
	__builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)offset), 0, 2);
}

/* Copies a lane to a multiple of its size, past the cache if the CPU can. */
static inline void stream_lane(char *to, const char *from)
{
	typedef char lane __attribute__((vector_size(LANE), may_alias));
	lane v;

	__builtin_memcpy(&v, from, sizeof(v));
#ifdef __x86_64__
	__asm__ volatile("movntdq %1, %0" : "=m"(*(lane *)to) : "x"(v));
#else
	*(lane *)to = v;
#endif
}

#endif
