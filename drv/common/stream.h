/* SPDX-License-Identifier: MIT */
/* Copying to memory that nobody will read before the cache has forgotten it. Freestanding. */
#ifndef COMMON_STREAM_H
#define COMMON_STREAM_H

#include "writer.h"

/* From this size on, a transfer is taken not to fit in the cache. */
#define STREAM_THRESHOLD (UINT64_C(8) << 20)

#ifdef __x86_64__
#define STREAM_PAGE ((size_t)4096)

/* Two pages in step keep more of the memory busy. The CPU's own prefetching stops at each. */
static inline void stream_two_pages(char *to, const char *from)
{
	for (size_t at = 0; at < STREAM_PAGE; at += CACHE_LINE) {
		__builtin_prefetch(from + at + 2 * STREAM_PAGE, 0, 2);
		__builtin_prefetch(from + at + 3 * STREAM_PAGE, 0, 2);
		stream_lanes(to + at, from + at);
		stream_lanes(to + at + STREAM_PAGE, from + at + STREAM_PAGE);
	}
}

/* As memcpy(). */
static inline void stream_copy(void *to, const void *from, size_t size)
{
	size_t at = -(uintptr_t)to % CACHE_LINE < size ? -(uintptr_t)to % CACHE_LINE : size;

	__builtin_memcpy(to, from, at);
	for (; size - at >= 2 * STREAM_PAGE; at += 2 * STREAM_PAGE)
		stream_two_pages((char *)to + at, (const char *)from + at);
	for (; size - at >= CACHE_LINE; at += CACHE_LINE)
		stream_lanes((char *)to + at, (const char *)from + at);
	__builtin_memcpy((char *)to + at, (const char *)from + at, size - at);
	stream_end();
}
#else
#define stream_copy __builtin_memcpy
#endif

#endif
