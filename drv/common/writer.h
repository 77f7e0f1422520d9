/* SPDX-License-Identifier: MIT */
/*
 * Streams a row that is made in small pieces. Only whole lines stream well, and a row from
 * malloc() does not start on one, so what is left of a piece waits here for the next.
 */
#ifndef COMMON_WRITER_H
#define COMMON_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CACHE_LINE INT64_C(64)

/* The narrowest vector. */
#define LANE INT64_C(16)

/* Small, so that the reads for one piece overlap the writes of the last. */
#define WRITER_PIECE INT64_C(512)

struct writer {
	char *next; /* where the next piece goes, if it continues the row */
	/* Bytes before that which are not yet written; they end buffer's first line. */
	int64_t held;
	_Alignas(CACHE_LINE) char buffer[CACHE_LINE + WRITER_PIECE];
};

typedef char lane_vector __attribute__((vector_size(LANE), may_alias));

static inline lane_vector load_lane(const char *from)
{
	lane_vector v;

	__builtin_memcpy(&v, from, sizeof(v));
	return v;
}

/* To a multiple of its size, past the cache if the CPU can. */
static inline void stream_vector(char *to, lane_vector v)
{
#ifdef __x86_64__
	__asm__ volatile("movntdq %1, %0" : "=m"(*(lane_vector *)to) : "x"(v));
#else
	*(lane_vector *)to = v;
#endif
}

/* Orders such stores before a later release, as no other barrier does. */
static inline void stream_end(void)
{
#ifdef __x86_64__
	__asm__ volatile("sfence" : : : "memory");
#endif
}

static inline void stream_lane(char *to, const char *from)
{
	stream_vector(to, load_lane(from));
}

/*
 * A whole line, as any CPU can do it. The second allows overlap. All loads come first, since one
 * at the same offset in its page as a store of an unfinished line is many times slower.
 */
static inline void stream_lanes(char *to, const char *from)
{
	lane_vector a = load_lane(from);
	lane_vector b = load_lane(from + LANE);
	lane_vector c = load_lane(from + 2 * LANE);
	lane_vector d = load_lane(from + 3 * LANE);

#ifdef __x86_64__
	/* Or the compiler may move each load down to its store. */
	__asm__ volatile("" : "+x"(a), "+x"(b), "+x"(c), "+x"(d));
#endif
	stream_vector(to, a);
	stream_vector(to + LANE, b);
	stream_vector(to + 2 * LANE, c);
	stream_vector(to + 3 * LANE, d);
}

static inline void move_lanes(char *to, const char *from)
{
	char line[CACHE_LINE];

	__builtin_memcpy(line, from, sizeof(line));
	__builtin_memcpy(to, line, sizeof(line));
}

static inline void writer_flush(struct writer *w)
{
	if (w->held)
		__builtin_memcpy(w->next - w->held, w->buffer + CACHE_LINE - w->held,
				 (size_t)w->held);
	w->held = 0;
}

/* Where to make the piece that belongs at `to`. */
static inline char *writer_begin(struct writer *w, char *to)
{
	if (to != w->next) {
		writer_flush(w);
		w->next = to;
	}
	return w->buffer + CACHE_LINE;
}

/* Passes on a piece of any size, at any point of a row. */
void writer_end_any(struct writer *w, int64_t size);

/* The same, but quick for whole lines after the first. The two functions should be inline. */
__attribute__((always_inline)) static inline void
writer_end(struct writer *w, int64_t size, void (*stream)(char *to, const char *from),
	   void (*move)(char *to, const char *from))
{
	const char *from = w->buffer + CACHE_LINE - w->held;
	char *to = w->next - w->held;

	if (((uintptr_t)to | (uint64_t)size) % CACHE_LINE) {
		writer_end_any(w, size);
		return;
	}
#pragma GCC unroll 4
	for (int64_t at = 0; at < size; at += CACHE_LINE)
		stream(to + at, from + at);
	move(w->buffer, w->buffer + size);
	w->next += size;
}

#endif
