/* SPDX-License-Identifier: MIT */
#include "core/device.h"

#include <accel/buffer.h>
#include <stdlib.h>

#define MIB (UINT64_C(1) << 20)
#define ARENA_STEP (2 * MIB)
#define MAX_GROWTH (1024 * MIB)
#define MAX_SPARE (64 * MIB)

void heap_init(struct heap *heap, accel_device *device, enum dma_use use)
{
	*heap = (struct heap){ device, use, .keep_spare = true };
	for (int i = 0; i < HEAP_BINS; i++)
		list_init(&heap->bins[i]);
}

static uint64_t round_up(uint64_t size, uint64_t step)
{
	return (size + step - 1) / step * step;
}

/* Four bins to each power of two. */
static unsigned bin_of(uint64_t size)
{
	unsigned log = 63 - (unsigned)__builtin_clzll(size);

	return 4 * log + (unsigned)(size >> (log - 2) & 3);
}

static bool is_free(const struct block *block)
{
	return block && !list_empty(&block->link);
}

static void bin_add(struct heap *heap, struct block *block)
{
	unsigned bin = bin_of(block->size);

	list_insert_after(&heap->bins[bin], &block->link);
	heap->filled[bin / 64] |= UINT64_C(1) << bin % 64;
}

static void bin_remove(struct heap *heap, struct block *block)
{
	unsigned bin = bin_of(block->size);

	list_remove(&block->link);
	if (list_empty(&heap->bins[bin]))
		heap->filled[bin / 64] &= ~(UINT64_C(1) << bin % 64);
	if (heap->spare == block)
		heap->spare = NULL;
}

static struct block *first_in(const struct heap *heap, unsigned bin)
{
	return container_of(heap->bins[bin].next, struct block, link);
}

/* The latest block of size's own bin if it fits, or else one from the next bin that has any. */
static struct block *find(const struct heap *heap, uint64_t size)
{
	unsigned bin = bin_of(size);

	if (!list_empty(&heap->bins[bin]) && first_in(heap, bin)->size >= size)
		return first_in(heap, bin);
	for (bin++; bin < HEAP_BINS; bin = (bin / 64 + 1) * 64) {
		uint64_t above = heap->filled[bin / 64] >> bin % 64;

		if (above)
			return first_in(heap, bin + (unsigned)__builtin_ctzll(above));
	}
	return NULL;
}

/* Gives back what a block has beyond size, unless there is no host memory to describe that. */
static void split(struct heap *heap, struct block *block, uint64_t size)
{
	struct block *rest = block->size > size ? malloc(sizeof(*rest)) : NULL;

	if (!rest)
		return;
	*rest = (struct block){ block->arena, block->offset + size, block->size - size, block,
				block->after };
	if (rest->after)
		rest->after->before = rest;
	block->after = rest;
	block->size = size;
	bin_add(heap, rest);
}

/* Arenas grow with the heap, so that the count of fds and mappings stays small. */
static uint64_t next_arena_size(const struct heap *heap, uint64_t size)
{
	uint64_t growth = earlier(heap->mapped / 2, MAX_GROWTH);

	return round_up(size > growth ? size : growth, ARENA_STEP);
}

static accel_status alloc_in_new_arena(struct heap *heap, uint64_t arena_size, uint64_t size,
				       struct block **block)
{
	struct block *whole = calloc(1, sizeof(*whole));
	accel_status status =
		whole ? arena_create(heap->device, heap->use, arena_size, &whole->arena)
		      : fail_no_memory();

	if (status) {
		free(whole);
		return status;
	}
	whole->arena->heap = heap;
	whole->size = whole->arena->dma.size;
	list_init(&whole->link);

	device_lock(heap->device);
	heap->mapped += whole->size;
	split(heap, whole, size);
	device_unlock(heap->device);
	*block = whole;
	return ACCEL_OK;
}

accel_status heap_alloc(struct heap *heap, uint64_t size, struct block **block)
{
	uint64_t arena_size;

	size = round_up(size ?: 1, ACCEL_BUFFER_ALIGNMENT);
	device_lock(heap->device);
	*block = find(heap, size);
	if (*block) {
		bin_remove(heap, *block);
		split(heap, *block, size);
	}
	arena_size = next_arena_size(heap, size);
	device_unlock(heap->device);
	return *block ? ACCEL_OK : alloc_in_new_arena(heap, arena_size, size, block);
}

static void absorb_next(struct block *block)
{
	struct block *next = block->after;

	block->size += next->size;
	block->after = next->after;
	if (block->after)
		block->after->before = block;
	free(next);
}

static void release_arena(struct heap *heap, struct block *whole)
{
	heap->mapped -= whole->size;
	object_release_locked(&whole->arena->object);
	free(whole);
}

static void release_spare(struct heap *heap)
{
	struct block *spare = heap->spare;

	if (!spare)
		return;
	bin_remove(heap, spare);
	release_arena(heap, spare);
}

void heap_free(struct block *block)
{
	struct heap *heap;

	if (!block)
		return;
	heap = block->arena->heap;
	if (is_free(block->after)) {
		bin_remove(heap, block->after);
		absorb_next(block);
	}
	if (is_free(block->before)) {
		block = block->before;
		bin_remove(heap, block);
		absorb_next(block);
	}
	if (block->size == block->arena->dma.size) {
		if (!heap->keep_spare || block->size > MAX_SPARE) {
			release_arena(heap, block);
			return;
		}
		release_spare(heap);
		heap->spare = block;
	}
	bin_add(heap, block);
}

void heap_trim(struct heap *heap)
{
	heap->keep_spare = false;
	release_spare(heap);
}
