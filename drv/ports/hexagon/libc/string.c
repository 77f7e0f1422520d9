/* SPDX-License-Identifier: MIT */
/* Hexagon faults on a misaligned access, so these go by aligned words, and by bytes at the ends. */
#include "firmware/text.h"

#include <string.h>

typedef uint64_t __attribute__((may_alias)) word;

#define WORD sizeof(word)

/* From an aligned `from`, if `skew` is 0. Otherwise each word is put together from two. */
static void copy_words(word *to, const word *from, size_t count, unsigned skew)
{
	if (!skew) {
#pragma unroll 8
		for (size_t i = 0; i < count; i++)
			to[i] = from[i];
		return;
	}
#pragma unroll 4
	for (size_t i = 0; i < count; i++)
		to[i] = from[i] >> 8 * skew | from[i + 1] << 8 * (WORD - skew);
}

/* It goes upward, which memmove() counts on. */
void *memcpy(void *to, const void *from, size_t size)
{
	const char *in = from;
	char *out = to;

	for (; size && (uintptr_t)out % WORD; size--)
		*out++ = *in++;

	unsigned skew = (uintptr_t)in % WORD;

	copy_words((word *)out, (const word *)(in - skew), size / WORD, skew);
	for (size_t i = size - size % WORD; i < size; i++)
		out[i] = in[i];
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	word block[128];

	if ((uintptr_t)to - (uintptr_t)from >= size)
		return memcpy(to, from, size);
	while (size) {
		size_t part = size < sizeof(block) ? size : sizeof(block);

		size -= part;
		memcpy(block, (const char *)from + size, part);
		memcpy((char *)to + size, block, part);
	}
	return to;
}

void *memset(void *to, int value, size_t size)
{
	word pattern = (uint8_t)value * UINT64_C(0x0101010101010101);
	char *out = to;

	for (; size && (uintptr_t)out % WORD; size--)
		*out++ = (char)value;
#pragma unroll 8
	for (size_t i = 0; i < size / WORD; i++)
		((word *)out)[i] = pattern;
	for (size_t i = size - size % WORD; i < size; i++)
		out[i] = (char)value;
	return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
	const uint8_t *x = a;
	const uint8_t *y = b;

	for (size_t i = 0; i < size; i++) {
		if (x[i] != y[i])
			return x[i] - y[i];
	}
	return 0;
}

size_t strlen(const char *text)
{
	return text_length(text);
}

int strcmp(const char *a, const char *b)
{
	return text_compare(a, b);
}

/* What the compiler calls to copy a struct. */
extern __typeof__(memcpy)
	copy_struct __asm__("__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes")
		__attribute__((alias("memcpy")));
