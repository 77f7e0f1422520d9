/* SPDX-License-Identifier: MIT */
/* Copies and fills within device memory. */
#include "common/stream.h"
#include "firmware/firmware.h"

/* A thread's least share: enough to outweigh waking it, and a multiple of any pattern. */
#define GRAIN ((size_t)1 << 20)

/* A fill copies from its own start in blocks of up to this, which stay in the cache. */
#define FILL_BLOCK ((size_t)16 << 10)

struct transfer {
	char *to;
	const char *from;
	uint64_t pattern;
};

static void share_out(struct fw *fw, size_t size, accel_range_fn *fn, struct transfer *transfer)
{
	if (size >= 2 * GRAIN && fw->threads > 1)
		port_parallel_for(fw->port, size, GRAIN, fn, transfer);
	else
		fn(transfer, 0, size);
}

static void copy_range(void *context, size_t begin, size_t end)
{
	const struct transfer *transfer = context;

	__builtin_memcpy(transfer->to + begin, transfer->from + begin, end - begin);
}

static bool overlap(const void *to, const void *from, size_t size)
{
	return (uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;
}

void fw_copy(struct fw *fw, void *to, const void *from, size_t size)
{
	if (overlap(to, from, size))
		__builtin_memmove(to, from, size);
	else
		share_out(fw, size, copy_range, &(struct transfer){ to, from });
}

void fw_copy_streaming(struct fw *fw, void *to, const void *from, size_t size)
{
	if (overlap(to, from, size))
		fw_copy(fw, to, from, size);
	else
		stream_copy(to, from, size);
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static void fill_range(void *context, size_t begin, size_t end)
{
	const struct transfer *transfer = context;
	char *to = transfer->to + begin;
	size_t size = end - begin;
	size_t filled = least(size, sizeof(transfer->pattern));

	if (transfer->pattern == (uint8_t)transfer->pattern * UINT64_C(0x0101010101010101)) {
		__builtin_memset(to, (uint8_t)transfer->pattern, size);
		return;
	}
	__builtin_memcpy(to, &transfer->pattern, filled);
	while (filled < size) {
		size_t block = least(least(filled, FILL_BLOCK), size - filled);

		__builtin_memcpy(to + filled, to, block);
		filled += block;
	}
}

void fw_fill(struct fw *fw, void *to, size_t size, uint64_t pattern)
{
	share_out(fw, size, fill_range, &(struct transfer){ .to = to, .pattern = pattern });
}
