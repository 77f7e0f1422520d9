/* SPDX-License-Identifier: MIT */
#include "memory/buffer.h"

#include "memory/loss.h"

#include <inttypes.h>

/* How many of a queue's latest freed buffers an allocation considers. */
#define MAX_CANDIDATES 64

static bool is_discrete(const accel_device *device)
{
	return device->greeting.hello.capabilities & ACCEL_CAP_DISCRETE_MEMORY;
}

/* Read-only memory is the host's in any scope, so that no fault of the device can harm it. */
static enum pool pool_for(const accel_device *device, const accel_buffer_desc *desc)
{
	bool workspace = desc->flags & ACCEL_BUFFER_WORKSPACE;

	if (desc->flags & ACCEL_BUFFER_EXPORTABLE)
		return POOL_WHOLE;
	if (desc->flags & ACCEL_BUFFER_READ_ONLY)
		return POOL_READ_ONLY;
	if (desc->scope == ACCEL_SCOPE_SCRATCH)
		return POOL_SCRATCH;
	if (desc->scope == ACCEL_SCOPE_DEVICE && is_discrete(device))
		return workspace ? POOL_PRIVATE_WORKSPACE : POOL_PRIVATE;
	return workspace ? POOL_MAPPED_WORKSPACE : POOL_MAPPED;
}

/* owner may be NULL. */
static void hand_over(accel_device *device, struct block *block, accel_buffer *owner)
{
	block->owner = owner;
	if (!ranges_empty(&device->lost))
		loss_forget(device, block);
}

/* Field by field: zeroing it first would take as long as all the rest of an allocation. */
static void describe(accel_buffer *made, accel_device *device, const accel_buffer_desc *desc,
		     struct block *block)
{
	struct pools *pools = &device->pools;

	made->seal = buffer_seal(made);
	made->device = device;
	made->arena_id = block->arena->object.id;
	made->offset = block->offset;
	made->size = desc->size;
	made->scope = desc->scope;
	made->flags = desc->flags;
	atomic_init(&made->usage.queues, 0);
	made->usage.holds = 0;
	made->block = block;
	made->mirror = NULL;
	made->graph = NULL;
	list_init(&made->link);
	hand_over(device, block, made);

	pools->buffer_count++;
	if (pools_limited(pools) > pools->peak)
		pools->peak = pools_limited(pools);
}

accel_status buffer_make(accel_device *device, const accel_buffer_desc *desc, struct block *block,
			 accel_buffer **buffer)
{
	*buffer = handle_new(&device->pools);
	if (!*buffer) {
		device->pools.used[desc->scope] -= desc->size;
		heap_free(block);
		return fail_no_memory();
	}
	describe(*buffer, device, desc, block);
	return ACCEL_OK;
}

/* Takes a destroyed buffer out of the counts, and off any queue's list. */
static void write_off(accel_buffer *buffer)
{
	struct pools *pools = &buffer->device->pools;

	pools->used[buffer->scope] -= buffer->size;
	pools->retiring -= buffer->size;
	pools->buffer_count--;
	list_remove(&buffer->link);
}

static void free_record(struct usage *usage)
{
	handle_free(&usage->device->pools, container_of(usage, accel_buffer, usage));
}

static void buffer_release(struct usage *usage)
{
	accel_buffer *buffer = container_of(usage, accel_buffer, usage);

	write_off(buffer);
	if (buffer->mirror) {
		buffer->device->pools.used[ACCEL_SCOPE_HOST] -= buffer->size;
		hand_over(buffer->device, buffer->mirror, NULL);
		heap_free(buffer->mirror);
	}
	hand_over(buffer->device, buffer->block, NULL);
	heap_free(buffer->block);
	free_record(usage);
}

void buffer_drop(accel_buffer *buffer)
{
	usage_retire(&buffer->usage, buffer->device, buffer_release);
}

static void retire(accel_buffer *buffer)
{
	buffer->seal = 0;
	buffer->device->pools.retiring += buffer->size;
	buffer_drop(buffer);
}

static accel_status charge_and_alloc(accel_device *device, const accel_buffer_desc *desc,
				     struct block **block)
{
	enum pool pool = pool_for(device, desc);
	accel_status status = pools_charge(device, desc->scope, desc->size);

	if (status)
		return status;
	if (pool == POOL_WHOLE)
		status = pools_alloc_whole(
			device, desc->flags & ACCEL_BUFFER_READ_ONLY ? DMA_READ_ONLY : DMA_BUFFERS,
			desc->size, block);
	else
		status = pools_alloc(device, pool, desc->size, desc->alignment, block);
	if (status)
		device->pools.used[desc->scope] -= desc->size;
	return status;
}

/* Under the lock, which it may drop. Where the host maps the device's copy, that is the mirror. */
static accel_status create(accel_device *device, const accel_buffer_desc *desc,
			   accel_buffer **buffer)
{
	struct block *block;
	accel_status status =
		charge_and_alloc(device, desc, &block) ?: buffer_make(device, desc, block, buffer);

	if (!status && desc->flags & ACCEL_BUFFER_MIRRORED && is_discrete(device)) {
		accel_buffer_desc mirror = *desc;

		mirror.scope = ACCEL_SCOPE_HOST;
		status = charge_and_alloc(device, &mirror, &(*buffer)->mirror);
		if (status) {
			retire(*buffer);
			*buffer = NULL;
		} else {
			hand_over(device, (*buffer)->mirror, *buffer);
		}
	}
	if (status)
		return fail(status, "cannot create a buffer of %" PRIu64 " bytes: %s", desc->size,
			    error_message());
	return ACCEL_OK;
}

/* The best fit among the buffers that the queue has freed and may still be using, or NULL. */
static accel_buffer *find_freed(accel_queue *queue, const accel_buffer_desc *desc)
{
	accel_buffer *best = NULL;
	struct list *link = queue->freed.next;

	for (int i = 0; i < MAX_CANDIDATES && link != &queue->freed; i++, link = link->next) {
		accel_buffer *freed = container_of(link, accel_buffer, link);

		if (freed->scope == desc->scope && freed->flags == desc->flags &&
		    freed->size >= desc->size && freed->block->size / 2 <= block_size(desc->size) &&
		    freed->offset % desc->alignment == 0 && (!best || freed->size < best->size))
			best = freed;
	}
	return best;
}

static accel_status create_in_order(accel_queue *queue, const accel_buffer_desc *desc,
				    accel_buffer **buffer)
{
	accel_device *device = queue->object.device;
	accel_buffer *freed = find_freed(queue, desc);

	if (!freed)
		return create(device, desc, buffer);
	*buffer = handle_new(&device->pools);
	if (!*buffer)
		return fail_no_memory();
	/* The old record stays until its work has ended, since a transfer finds the block there. */
	write_off(freed);
	freed->usage.release = free_record;

	device->pools.used[desc->scope] += desc->size;
	describe(*buffer, device, desc, freed->block);
	usage_mark(&(*buffer)->usage, queue->bit);
	return ACCEL_OK;
}

/* queue may be NULL. */
static accel_status allocate(accel_device *device, accel_queue *queue,
			     const accel_buffer_desc *desc, accel_buffer **buffer)
{
	uint64_t began = trace_begin();
	accel_buffer_desc known;
	accel_status status = desc ? buffer_read_desc(device, desc, &known)
				   : fail(ACCEL_INVALID_ARGUMENT, "the buffer's desc is NULL");

	if (status)
		return status;
	device_lock(device);
	if (device->debug.injections[ACCEL_INJECT_ALLOC].left)
		status = inject_allocation(device, known.size);
	if (!status)
		status = queue ? create_in_order(queue, &known, buffer)
			       : create(device, &known, buffer);
	device_unlock(device);
	if (began)
		trace_end(began, (struct span){ ACCEL_TRACE_ALLOC, status, device->number,
						.bytes = known.size });
	return status;
}

accel_status accel_buffer_create(accel_device *device, const accel_buffer_desc *desc,
				 accel_buffer **buffer)
{
	if (!buffer)
		return fail_null("buffer");
	*buffer = NULL;
	return allocate(device, NULL, desc, buffer);
}

accel_status accel_queue_alloc(accel_queue *queue, const accel_buffer_desc *desc,
			       accel_buffer **buffer)
{
	if (!buffer)
		return fail_null("buffer");
	*buffer = NULL;
	return queue_check(queue, NULL) ?: allocate(queue->object.device, queue, desc, buffer);
}

accel_status buffer_check(const accel_buffer *buffer)
{
	if (!buffer_is_live(buffer))
		return fail(ACCEL_INVALID_ARGUMENT, "the buffer %s",
			    buffer ? "has been destroyed, or is no buffer" : "is NULL");
	if (buffer->graph)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "the buffer is a parameter, which only its own graph can use");
	return device_inherited(buffer->device) ? device_refuse(buffer->device) : ACCEL_OK;
}

/* Whether nothing but this queue's order stands between the memory and its next use. */
static bool is_reusable(const accel_buffer *buffer, const accel_queue *queue)
{
	/* With more than 64 queues a bit stands for several. */
	return buffer->usage.queues == queue->bit && !buffer->usage.holds &&
	       !(buffer->flags & ~(uint32_t)ACCEL_BUFFER_WORKSPACE) &&
	       !buffer_has_own_arena(buffer) && buffer->device->ids[OBJECT_QUEUE].issued <= 64;
}

/* queue may be NULL. */
static accel_status destroy(accel_queue *queue, accel_buffer *buffer)
{
	accel_status status = buffer_check(buffer);
	uint64_t began = trace_begin();
	accel_device *device;
	struct span span;

	if (status)
		return status;
	device = buffer->device;
	if (queue && (queue->is_event || queue->object.device != device))
		return fail(ACCEL_INVALID_ARGUMENT, "the queue is not one of the buffer's device");
	span = (struct span){ ACCEL_TRACE_FREE, .device = device->number, .bytes = buffer->size };
	device_lock(device);
	if (queue)
		usage_mark(&buffer->usage, queue->bit);
	if (queue && is_reusable(buffer, queue))
		list_insert_after(&queue->freed, &buffer->link);
	retire(buffer);
	device_unlock(device);
	if (began)
		trace_end(began, span);
	return ACCEL_OK;
}

accel_status accel_buffer_destroy(accel_buffer *buffer)
{
	return buffer ? destroy(NULL, buffer) : ACCEL_OK;
}

accel_status accel_queue_free(accel_queue *queue, accel_buffer *buffer)
{
	if (!queue)
		return fail_null("queue");
	return buffer ? destroy(queue, buffer) : ACCEL_OK;
}

void buffer_hold(accel_buffer *buffer)
{
	device_lock(buffer->device);
	buffer->usage.holds++;
	device_unlock(buffer->device);
}

void buffer_unhold(accel_buffer *buffer)
{
	usage_destroy(&buffer->usage, buffer->device, buffer_release);
}
