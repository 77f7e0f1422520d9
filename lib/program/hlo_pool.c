/* SPDX-License-Identifier: MIT */
#include "program/hlo_edit.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CHUNK_SIZE ((size_t)64 << 10)

struct chunk {
	struct chunk *next;
	uint64_t data[];
};

struct hlo_pool {
	atomic_size_t users;
	struct hlo_pool *parent;
	struct chunk *chunks;
	char *free;
	size_t room;
};

struct hlo_pool *hlo_pool_create(struct hlo_pool *parent)
{
	struct hlo_pool *pool = calloc(1, sizeof(*pool));

	if (!pool)
		return NULL;
	atomic_init(&pool->users, 1);
	pool->parent = parent;
	if (parent)
		atomic_fetch_add(&parent->users, 1);
	return pool;
}

void hlo_pool_release(struct hlo_pool *pool)
{
	/* The last decrement acquires from the others, so all reads are over before the frees. */
	while (pool && atomic_fetch_sub(&pool->users, 1) == 1) {
		struct hlo_pool *parent = pool->parent;

		while (pool->chunks) {
			struct chunk *chunk = pool->chunks;

			pool->chunks = chunk->next;
			free(chunk);
		}
		free(pool);
		pool = parent;
	}
}

static void *add_chunk(struct hlo_pool *pool, size_t size)
{
	struct chunk *chunk = calloc(1, sizeof(*chunk) + size);

	if (!chunk)
		return NULL;
	chunk->next = pool->chunks;
	pool->chunks = chunk;
	return chunk->data;
}

void *hlo_pool_alloc(struct hlo_pool *pool, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size) || size > PTRDIFF_MAX)
		return NULL;
	size = (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
	if (size > CHUNK_SIZE / 4)
		return add_chunk(pool, size);
	if (size >= pool->room) {
		char *fresh = add_chunk(pool, CHUNK_SIZE);

		if (!fresh)
			return NULL;
		pool->free = fresh;
		pool->room = CHUNK_SIZE;
	}
	pool->free += size;
	pool->room -= size;
	return pool->free - size;
}

void *hlo_alloc(accel_hlo *hlo, size_t count, size_t size)
{
	return hlo_pool_alloc(hlo->pool, count, size);
}

void *hlo_dup(accel_hlo *hlo, const void *items, size_t count, size_t size)
{
	void *copy = hlo_alloc(hlo, count, size);

	return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *hlo_text(accel_hlo *hlo, const char *text, size_t size)
{
	char *copy = HLO_NEW(hlo, char, size + 1);

	return copy ? memcpy(copy, text, size) : NULL;
}

char *hlo_format(accel_hlo *hlo, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int size = vasprintf(&text, format, args);
	va_end(args);

	if (size < 0)
		return NULL;

	char *copy = hlo_text(hlo, text, (size_t)size);

	free(text);
	return copy;
}
