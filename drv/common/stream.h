/* SPDX-License-Identifier: MIT */
/* Copying to memory that nobody will read before the cache has forgotten it. Freestanding. */
#ifndef COMMON_STREAM_H
#define COMMON_STREAM_H

#include <stddef.h>
#include <stdint.h>

/* From this size on, a transfer is taken not to fit in the cache. */
#define STREAM_THRESHOLD (UINT64_C(8) << 20)

#ifdef __x86_64__
typedef long long stream_vector __attribute__((vector_size(16), may_alias));

/* One line, to a multiple of 64. Such stores do not first read what they replace. */
static inline void stream_line(char *to, const char *from)
{
	stream_vector line[4];

	__builtin_memcpy(line, from, sizeof(line));
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		__asm__("movntdq %1, %0" : "=m"(((stream_vector *)to)[i]) : "x"(line[i]));
}

/* As memcpy(). */
static inline void stream_copy(void *to, const void *from, size_t size)
{
	size_t at = -(uintptr_t)to % 64 < size ? -(uintptr_t)to % 64 : size;

	__builtin_memcpy(to, from, at);
	for (; size - at >= 64; at += 64)
		stream_line((char *)to + at, (const char *)from + at);
	__builtin_memcpy((char *)to + at, (const char *)from + at, size - at);
	/* No other barrier orders these stores before a later release. */
	__asm__ volatile("sfence" : : : "memory");
}
#else
#define stream_copy __builtin_memcpy
#endif

#endif
