/* SPDX-License-Identifier: MIT */
/* The heap. A small block is a power of two, and is kept for reuse; a large one is a mapping. */
#include "ports/hexagon/hexagon.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_SMALL_ORDER 16
#define SLAB_SIZE ((size_t)256 << 10)

struct block {
	size_t size; /* with this header */
	struct block *next;
	_Alignas(128) char data[];
};

static struct port_lock lock;
static struct block *unused[LARGEST_SMALL_ORDER + 1];

/* What is left of the latest slab. */
static char *slab;
static size_t slab_size;

static unsigned order_of(size_t size)
{
	return 32 - (unsigned)__builtin_clz(size - 1);
}

static struct block *take_small(unsigned order)
{
	struct block *block = unused[order];
	size_t size = (size_t)1 << order;

	if (block) {
		unused[order] = block->next;
		return block;
	}
	if (slab_size < size) {
		slab = sys_allocate(SLAB_SIZE);
		slab_size = slab ? SLAB_SIZE : 0;
	}
	if (!slab)
		return NULL;
	slab_size -= size;
	return (struct block *)(slab + slab_size);
}

void *port_alloc(size_t size)
{
	size_t whole = sizeof(struct block) + size;
	struct block *block;

	if (size > PTRDIFF_MAX)
		return NULL;
	if (order_of(whole) > LARGEST_SMALL_ORDER) {
		block = sys_allocate(whole);
	} else {
		port_lock(&lock);
		block = take_small(order_of(whole));
		port_unlock(&lock);
		if (block)
			memset(block->data, 0, size);
	}
	if (!block)
		return NULL;
	block->size = whole;
	return block->data;
}

void port_free(void *memory)
{
	struct block *block;
	unsigned order;

	if (!memory)
		return;
	block = (struct block *)memory - 1;
	order = order_of(block->size);
	if (order > LARGEST_SMALL_ORDER) {
		sys_unmap(block, block->size);
		return;
	}
	port_lock(&lock);
	block->next = unused[order];
	unused[order] = block;
	port_unlock(&lock);
}

void *malloc(size_t size)
{
	return port_alloc(size);
}

void *calloc(size_t count, size_t size)
{
	return __builtin_mul_overflow(count, size, &size) ? NULL : port_alloc(size);
}

void free(void *memory)
{
	port_free(memory);
}
