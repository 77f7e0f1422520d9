/* SPDX-License-Identifier: MIT */
/* Device memory for handlers. A thunk keeps what its calls have freed, for the calls to come. */
#include "ffi.h"

#include <stdlib.h>

#define MIN_ALIGNMENT 128

struct block {
	struct block *next;
	void *data;
	size_t size;
	bool busy;
};

/* The smallest idle block that will do. */
static struct block *find_fit(const struct thunk *thunk, size_t size, size_t alignment)
{
	struct block *best = NULL;

	for (struct block *block = thunk->blocks; block; block = block->next) {
		if (!block->busy && block->size >= size && !((uintptr_t)block->data % alignment) &&
		    (!best || block->size < best->size))
			best = block;
	}
	return best;
}

/* Replaces an idle block if there is one, so that there are never more than were busy at once. */
static struct block *make_fit(struct thunk *thunk, size_t size, size_t alignment)
{
	struct block *block = thunk->blocks;
	void *data;

	if (size > PTRDIFF_MAX || posix_memalign(&data, alignment, size ?: 1))
		return NULL;
	while (block && block->busy)
		block = block->next;
	if (!block) {
		block = calloc(1, sizeof(*block));
		if (!block) {
			free(data);
			return NULL;
		}
		block->next = thunk->blocks;
		thunk->blocks = block;
	}
	free(block->data);
	block->data = data;
	block->size = size;
	return block;
}

XLA_FFI_Error *memory_allocate(XLA_FFI_DeviceMemory_Allocate_Args *args)
{
	struct thunk *thunk = context_of(args->ctx)->thunk;
	size_t alignment = args->alignment > MIN_ALIGNMENT ? args->alignment : MIN_ALIGNMENT;
	struct block *block;

	if (args->alignment & (args->alignment - 1))
		return error_new(ACCEL_INVALID_ARGUMENT, "an alignment of %zu is no power of two",
				 args->alignment);
	pthread_mutex_lock(&thunk->lock);
	block = find_fit(thunk, args->size, alignment) ?: make_fit(thunk, args->size, alignment);
	if (block) {
		block->busy = true;
		args->data = block->data;
	}
	pthread_mutex_unlock(&thunk->lock);
	if (!block)
		return error_new(ACCEL_RESOURCE_EXHAUSTED, "no %zu bytes of device memory are free",
				 args->size);
	return NULL;
}

XLA_FFI_Error *memory_free(XLA_FFI_DeviceMemory_Free_Args *args)
{
	struct thunk *thunk = context_of(args->ctx)->thunk;
	struct block *block;

	pthread_mutex_lock(&thunk->lock);
	block = thunk->blocks;
	while (block && !(block->busy && block->data == args->data))
		block = block->next;
	if (block)
		block->busy = false;
	pthread_mutex_unlock(&thunk->lock);
	if (!block)
		return error_new(ACCEL_INVALID_ARGUMENT, "this thunk did not allocate %p",
				 args->data);
	return NULL;
}

void memory_release(struct thunk *thunk)
{
	while (thunk->blocks) {
		struct block *block = thunk->blocks;

		thunk->blocks = block->next;
		free(block->data);
		free(block);
	}
}
