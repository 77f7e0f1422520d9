/* SPDX-License-Identifier: MIT */
/* The innermost loops of a strided copy, which is where its time goes. */
#ifndef COMMON_PLANE_H
#define COMMON_PLANE_H

#include "box.h"
#include "writer.h"

#define INLINE __attribute__((always_inline)) static inline

/* How far to prefetch within a contiguous source. */
#define PLANE_AHEAD 4096

/* The most rows that are interleaved with vectors. */
#define PLANE_WAYS 4

/* z.count planes of y.count rows of x.count units, each of which is contiguous on both sides. */
struct plane {
	int64_t unit;
	struct box_axis x;
	struct box_axis y;
	struct box_axis z;
	int64_t ahead;		/* from a byte of the source to one that is worth prefetching */
	int64_t drift;		/* what each step along z adds to that */
	struct writer *writers; /* PLANE_WAYS of them if it is to stream, or NULL */
	bool portable;		/* BOX_PORTABLE */
};

typedef void plane_fn(const struct plane *p, char *to, const char *from);

/*
 * Makes one from a loop for a single plane. The copy tells the compiler that no store changes it.
 */
#define PLANE_FN(name, loop, ...)                                                      \
	static void name(const struct plane *planes, char *to, const char *from)       \
	{                                                                              \
		struct plane p = *planes;                                              \
                                                                                       \
		for (int64_t z = 0; z < p.z.count; z++, p.ahead += p.drift)            \
			loop(&p, to + z * p.z.to, from + z * p.z.from, ##__VA_ARGS__); \
	}

/* The fastest function for this plane. */
plane_fn *plane_choose(const struct plane *p);

/* What a vector loop has left: one plane from column x and row y on. */
void plane_copy_rest(struct plane p, char *to, const char *from, int64_t x, int64_t y);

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

#endif
