/* SPDX-License-Identifier: MIT */
#include "memory/heap.h"

#include "transport/clock.h"

#include <accel/process.h>
#include <stdlib.h>

#define MIB (UINT64_C(1) << 20)
#define MAX_GROWTH (1024 * MIB)
#define MAX_SPARE (64 * MIB)

void heap_init(struct heap *heap, enum dma_use use, enum heap_keep keep)
{
	*heap = (struct heap){ use, keep };
	for (int i = 0; i < HEAP_BINS; i++)
		list_init(&heap->bins[i]);
}

/* step is a power of two. */
static uint64_t round_up(uint64_t size, uint64_t step)
{
	return (size + step - 1) & -step;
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

static struct block *block_of(struct list *link)
{
	return container_of(link, struct block, link);
}

static bool holds(const struct block *block, uint64_t size, uint64_t alignment)
{
	return round_up(block->offset, alignment) + size <= block->offset + block->size;
}

/* The latest block of size's own bin if it fits, or else one from a bin where all do. */
static struct block *find(const struct heap *heap, uint64_t size, uint64_t alignment)
{
	unsigned own = bin_of(size);
	unsigned doubtful = bin_of(size + alignment - ACCEL_BUFFER_ALIGNMENT);

	if (!list_empty(&heap->bins[own]) && holds(block_of(heap->bins[own].next), size, alignment))
		return block_of(heap->bins[own].next);
	for (unsigned bin = doubtful + 1; bin < HEAP_BINS; bin = (bin / 64 + 1) * 64) {
		uint64_t above = heap->filled[bin / 64] >> bin % 64;

		if (above)
			return block_of(heap->bins[bin + (unsigned)__builtin_ctzll(above)].next);
	}
	/* A search, but only where the alternative is a new arena or a refusal. */
	for (unsigned bin = own; bin <= doubtful; bin++) {
		for (struct list *at = heap->bins[bin].next; at != &heap->bins[bin];
		     at = at->next) {
			if (holds(block_of(at), size, alignment))
				return block_of(at);
		}
	}
	return NULL;
}

/* Returns what a block has beyond size, or NULL if there is no host memory to describe that. */
static struct block *split(struct heap *heap, struct block *block, uint64_t size)
{
	struct block *rest = heap->record ?: malloc(sizeof(*rest));

	heap->record = NULL;
	if (!rest)
		return NULL;
	*rest = (struct block){ block->arena, block->offset + size, block->size - size, block,
				block->after };
	list_init(&rest->link);
	if (rest->after)
		rest->after->before = rest;
	block->after = rest;
	block->size = size;
	return rest;
}

static struct block *shorten(struct heap *heap, struct block *block, uint64_t size)
{
	struct block *rest = block->size > size ? split(heap, block, size) : NULL;

	if (rest)
		bin_add(heap, rest);
	return block;
}

struct block *heap_take(struct heap *heap, uint64_t size, uint64_t alignment)
{
	struct block *block = find(heap, block_size(size), alignment);

	if (!block)
		return NULL;
	bin_remove(heap, block);
	if (block->offset & (alignment - 1)) {
		struct block *gap = block;

		block = split(heap, gap, -gap->offset & (alignment - 1));
		bin_add(heap, gap);
	}
	return block ? shorten(heap, block, block_size(size)) : NULL;
}

/*
 * Arenas grow with the heap, so that the count of fds and mappings stays small. But a lone buffer
 * that comes and goes beside a full heap must get one that can be kept.
 */
uint64_t heap_growth(const struct heap *heap, uint64_t size)
{
	uint64_t growth = earlier(heap->mapped / 2, heap->overgrew ? MAX_SPARE : MAX_GROWTH);

	return round_up(size > growth ? size : growth ?: 1, ACCEL_ARENA_ALIGNMENT);
}

struct block *heap_add(struct heap *heap, struct arena *arena, uint64_t size)
{
	struct block *whole = malloc(sizeof(*whole));

	if (!whole) {
		object_release_locked(&arena->object);
		return NULL;
	}
	*whole = (struct block){ arena, 0, arena->dma.size };
	list_init(&whole->link);
	arena->heap = heap;
	arena->first = whole;
	heap->mapped += whole->size;
	heap->arena_count++;
	heap->overgrew = false;
	return shorten(heap, whole, block_size(size));
}

static void absorb_next(struct heap *heap, struct block *block)
{
	struct block *next = block->after;

	block->size += next->size;
	block->after = next->after;
	if (block->after)
		block->after->before = block;
	if (heap->record)
		free(heap->record);
	heap->record = next;
}

static bool is_whole(const struct block *block)
{
	return !block->before && !block->after;
}

static void release_arena(struct heap *heap, struct block *whole)
{
	heap->mapped -= whole->size;
	whole->arena->first = NULL;
	object_release_locked(&whole->arena->object);
	free(whole);
	if (--heap->arena_count)
		return;
	free(heap->record);
	heap->record = NULL;
}

static void release_empty(struct heap *heap, struct block *whole)
{
	bin_remove(heap, whole);
	release_arena(heap, whole);
}

void heap_free(struct block *block)
{
	struct heap *heap;

	if (!block)
		return;
	heap = block->arena->heap;
	if (is_free(block->after)) {
		bin_remove(heap, block->after);
		absorb_next(heap, block);
	}
	if (is_free(block->before)) {
		block = block->before;
		bin_remove(heap, block);
		absorb_next(heap, block);
	}
	if (is_whole(block) && heap->keep != KEEP_ALL) {
		if (heap->keep == KEEP_NONE || block->size > MAX_SPARE) {
			heap->overgrew = true;
			release_arena(heap, block);
			return;
		}
		if (heap->spare)
			release_empty(heap, heap->spare);
		heap->spare = block;
	}
	bin_add(heap, block);
}

void heap_trim(struct heap *heap)
{
	for (unsigned bin = 0; bin < HEAP_BINS; bin++) {
		for (struct list *at = heap->bins[bin].next; at != &heap->bins[bin];) {
			struct block *block = block_of(at);

			at = at->next;
			if (is_whole(block))
				release_empty(heap, block);
		}
	}
}
