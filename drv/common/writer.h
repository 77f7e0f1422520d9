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

/* Small, so that the reads for one piece overlap the writes of the last. */
#define WRITER_PIECE INT64_C(512)

struct writer {
	char *next;   /* where the next piece goes, if it continues the row */
	int64_t held; /* bytes before that which are not yet written; they end buffer's first line
		       */
	_Alignas(CACHE_LINE) char buffer[CACHE_LINE + WRITER_PIECE];
};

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

/* Passes `size` bytes on. The two functions are for whole lines, and should be inline. */
__attribute__((always_inline)) static inline void
writer_end(struct writer *w, int64_t size, void (*stream)(char *to, const char *from),
	   void (*move)(char *to, const char *from))
{
	const char *from = w->buffer + CACHE_LINE - w->held;
	char *to = w->next - w->held;
	int64_t left = w->held + size;
	int64_t head = (int64_t)(-(uintptr_t)to % CACHE_LINE);
	int64_t at = 0;

	if (head && head <= left) {
		__builtin_memcpy(to, from, (size_t)head);
		at = head;
	}
	for (; left - at >= CACHE_LINE; at += CACHE_LINE)
		stream(to + at, from + at);
	move(w->buffer, w->buffer + size);
	w->held = left - at;
	w->next = to + left;
}

#endif
