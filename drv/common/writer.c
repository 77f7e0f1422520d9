/* SPDX-License-Identifier: MIT */
#include "writer.h"

void writer_end_any(struct writer *w, int64_t size)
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
		stream_lanes(to + at, from + at);
	move_lanes(w->buffer, w->buffer + size);
	w->held = left - at;
	w->next = to + left;
}
