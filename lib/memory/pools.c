/* SPDX-License-Identifier: MIT */
#include "core/desc.h"
#include "core/queue.h"
#include "transport/ram.h"

#include <accel/process.h>
#include <inttypes.h>

static const struct {
	enum dma_use use;
	enum heap_keep keep;
} kinds[POOL_COUNT] = {
	[POOL_MAPPED] = { DMA_BUFFERS, KEEP_SPARE },
	[POOL_MAPPED_WORKSPACE] = { DMA_BUFFERS, KEEP_ALL },
	[POOL_PRIVATE] = { DMA_PRIVATE, KEEP_SPARE },
	[POOL_PRIVATE_WORKSPACE] = { DMA_PRIVATE, KEEP_ALL },
	[POOL_READ_ONLY] = { DMA_READ_ONLY, KEEP_SPARE },
	[POOL_SCRATCH] = { DMA_SCRATCH, KEEP_ALL },
	[POOL_WHOLE] = { DMA_BUFFERS, KEEP_NONE },
	[POOL_CONTROL] = { DMA_CONTROL, KEEP_SPARE },
	[POOL_STAGING] = { DMA_STAGING, KEEP_NONE },
};

void pools_init(struct pools *pools, uint64_t limit, uint64_t capacity)
{
	pools->system_limit = earlier(memory_usable(), memory_less_margin(capacity));
	/* Whole arenas, so that one buffer can have it all. Who asks for more knows of more. */
	pools->system_limit &= -(uint64_t)ACCEL_ARENA_ALIGNMENT;
	pools->limit = earlier(limit, INT64_MAX / 2) ?: pools->system_limit;
	if (pools->limit > pools->system_limit)
		pools->system_limit = pools->limit + -pools->limit % ACCEL_ARENA_ALIGNMENT;
	list_init(&pools->dead);
	for (int pool = 0; pool < POOL_COUNT; pool++)
		heap_init(&pools->heaps[pool], kinds[pool].use, kinds[pool].keep);
}

static void trim(struct pools *pools)
{
	for (int pool = 0; pool < POOL_COUNT; pool++)
		heap_trim(&pools->heaps[pool]);
}

void pools_stop(struct pools *pools)
{
	for (int pool = 0; pool < POOL_COUNT; pool++)
		pools->heaps[pool].keep = KEEP_NONE;
	trim(pools);
}

__attribute__((cold)) static accel_status exhausted(const struct pools *pools, const char *what,
						    uint64_t used, uint64_t limit)
{
	error_set("%" PRIu64 " are in use and %" PRIu64 " are free, of %s of %" PRIu64, used,
		  limit - used, what, limit);
	if (pools->retiring)
		error_set("%s; destroyed buffers that work still uses hold %" PRIu64,
			  error_message(), pools->retiring);
	return ACCEL_RESOURCE_EXHAUSTED;
}

/*
 * A waiter sees work end before the service thread does, and may ask for its memory at once.
 * Returns whether any has come free.
 */
static bool catch_up(accel_device *device)
{
	uint64_t retiring = device->pools.retiring;

	for (uint32_t i = 0; device->pools.retiring && i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i])
			watch_flush(device->queues[i]);
	}
	return device->pools.retiring < retiring;
}

static inline accel_status charge(accel_device *device, accel_scope scope, uint64_t size)
{
	struct pools *pools = &device->pools;
	const char *what = "the device's memory limit";
	uint64_t used = pools_limited(pools);
	uint64_t limit = pools->limit;

	if (scope == ACCEL_SCOPE_SCRATCH) {
		what = "the scratch capacity";
		used = pools->used[scope];
		limit = device->greeting.hello.scratch_size;
	} else if (scope == ACCEL_SCOPE_HOST) {
		what = "the host's usable memory";
		used = pools->used[scope];
		limit = pools->system_limit;
	}
	if (size > limit - used)
		return exhausted(pools, what, used, limit);
	pools->used[scope] += size;
	return ACCEL_OK;
}

accel_status pools_charge(accel_device *device, accel_scope scope, uint64_t size)
{
	accel_status status = charge(device, scope, size);

	return status && catch_up(device) ? charge(device, scope, size) : status;
}

/* The scratch and the library's own pools are small, and fit the margin of the system's limit. */
static uint64_t reserved(const struct pools *pools)
{
	uint64_t sum = 0;

	for (int pool = 0; pool < POOL_CONTROL; pool++)
		sum += pool == POOL_SCRATCH ? 0 : pools->heaps[pool].mapped;
	return sum;
}

static bool is_private(enum pool pool)
{
	return kinds[pool].use == DMA_PRIVATE;
}

/* What the device has said of its own memory, in whole arenas. */
static uint64_t own_limit(uint64_t said)
{
	return (said ?: INT64_MAX) & -(uint64_t)ACCEL_ARENA_ALIGNMENT;
}

static uint64_t own_reserved(const struct pools *pools)
{
	return pools->heaps[POOL_PRIVATE].mapped + pools->heaps[POOL_PRIVATE_WORKSPACE].mapped +
	       pools->heaps[POOL_SCRATCH].mapped;
}

static uint64_t own_room(const accel_device *device)
{
	uint64_t size = own_limit(device->greeting.hello.memory_size);

	return size - earlier(own_reserved(&device->pools), size);
}

/* How large an arena the pool may add. */
static uint64_t room(const accel_device *device, enum pool pool)
{
	const struct pools *pools = &device->pools;
	uint64_t left = pools->system_limit - earlier(reserved(pools), pools->system_limit);

	if (pool >= POOL_CONTROL)
		return INT64_MAX;
	if (pool == POOL_SCRATCH)
		return pools->heaps[pool].mapped ? 0 : device->greeting.hello.scratch_size;
	return is_private(pool) ? earlier(left, own_room(device)) : left;
}

/* What one pool takes ahead of need, no other can have. */
static uint64_t fair_share(uint64_t left, uint64_t needed)
{
	uint64_t share = left / 4 > needed ? left / 4 : needed;

	return share + -share % ACCEL_ARENA_ALIGNMENT;
}

/* Chooses the size of an arena for `size` bytes, at best `wanted`. */
static accel_status plan(accel_device *device, enum pool pool, uint64_t size, uint64_t *wanted)
{
	struct pools *pools = &device->pools;
	uint64_t needed = block_size(size);
	uint64_t largest = own_limit(is_private(pool) ? device->greeting.hello.max_arena : 0);

	if (needed > largest)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "the device's largest allocation is %" PRIu64 " bytes", largest);
	if (room(device, pool) < needed && pool != POOL_SCRATCH)
		trim(pools);
	*wanted = earlier(earlier(*wanted, largest), room(device, pool));
	if (pool != POOL_SCRATCH)
		*wanted = earlier(*wanted, fair_share(room(device, pool), needed));
	if (*wanted >= needed)
		return ACCEL_OK;
	if (pool == POOL_SCRATCH)
		exhausted(pools, "the scratch capacity", pools->used[ACCEL_SCOPE_SCRATCH],
			  device->greeting.hello.scratch_size);
	else if (is_private(pool) && own_room(device) < needed)
		exhausted(pools, "the device's own memory", own_reserved(pools),
			  own_reserved(pools) + own_room(device));
	else
		exhausted(pools, "the host's usable memory",
			  earlier(reserved(pools), pools->system_limit), pools->system_limit);
	return fail(ACCEL_RESOURCE_EXHAUSTED, "no free block is large enough: %s", error_message());
}

/* Leaves *block NULL for another look: memory came free, or other threads took the room. */
static accel_status grow(accel_device *device, enum pool pool, enum dma_use use, uint64_t size,
			 uint64_t wanted, struct block **block)
{
	struct arena *arena;
	accel_status status;

	if (catch_up(device))
		return ACCEL_OK;
	status = plan(device, pool, size, &wanted);
	if (status)
		return status;
	device_unlock(device);
	status = arena_create(device, use, wanted, &arena);
	device_lock(device);
	if (status)
		return status;
	if (room(device, pool) < wanted) {
		object_release_locked(&arena->object);
		return ACCEL_OK;
	}
	*block = heap_add(&device->pools.heaps[pool], arena,
			  pool == POOL_WHOLE ? arena->dma.size : size);
	return *block ? ACCEL_OK : fail_no_memory();
}

accel_status pools_alloc(accel_device *device, enum pool pool, uint64_t size, uint64_t alignment,
			 struct block **block)
{
	struct heap *heap = &device->pools.heaps[pool];
	uint64_t preferred = device->greeting.hello.alignment;
	accel_status status = ACCEL_OK;

	if (preferred > alignment && preferred <= ACCEL_MAX_ALIGNMENT &&
	    !(preferred & (preferred - 1)) && pool != POOL_SCRATCH)
		alignment = preferred;
	while (!status && !(*block = heap_take(heap, size, alignment))) {
		status = grow(device, pool, heap->use, size,
			      pool == POOL_SCRATCH ? UINT64_MAX : heap_growth(heap, size), block);
		if (*block)
			break;
	}
	return status;
}

accel_status pools_alloc_whole(accel_device *device, enum dma_use use, uint64_t size,
			       struct block **block)
{
	enum pool pool = use == DMA_STAGING ? POOL_STAGING : POOL_WHOLE;
	accel_status status = ACCEL_OK;

	for (*block = NULL; !status && !*block;)
		status = grow(device, pool, use, size, block_size(size), block);
	return status;
}

void accel_device_trim(accel_device *device)
{
	if (!device || device_inherited(device))
		return;
	device_lock(device);
	catch_up(device);
	trim(&device->pools);
	device_unlock(device);
}

accel_status accel_device_get_memory(accel_device *device, accel_memory_info *info)
{
	const struct staging *staging;
	const struct pools *pools;
	uint64_t arena_count = 0;
	accel_status status;

	if (!device || device_inherited(device))
		return device_refuse(device);
	pools = &device->pools;
	staging = &device->staging;
	device_lock(device);
	catch_up(device);
	for (int pool = 0; pool < POOL_CONTROL; pool++)
		arena_count += pools->heaps[pool].arena_count;
	status = DESC_WRITE(
		accel_memory_info, info, .limit = pools->limit, .used = pools_limited(pools),
		.peak = pools->peak, .host_used = pools->used[ACCEL_SCOPE_HOST],
		.scratch_size = device->greeting.hello.scratch_size,
		.scratch_used = pools->used[ACCEL_SCOPE_SCRATCH], .reserved = reserved(pools),
		.buffer_count = pools->buffer_count, .arena_count = arena_count,
		.staging_size = staging->count * LANE_SIZE,
		.bytes_to_device = staging->bytes_to_device,
		.bytes_to_host = staging->bytes_to_host,
		.bytes_loaded_direct = staging->bytes_direct,
		.loads_unregistered = staging->unregistered,
		.max_device_buffer =
			earlier(pools->limit, own_limit(device->greeting.hello.max_arena)));
	device_unlock(device);
	return status;
}
