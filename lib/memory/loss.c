/* SPDX-License-Identifier: MIT */
#include "memory/loss.h"

#include "core/command.h"
#include "core/step.h"
#include "memory/buffer.h"
#include "memory/rewrite.h"

static struct range range_in(const struct block *block, uint64_t offset, uint64_t size)
{
	return loss_range(block->arena->object.id, block->offset + offset, size);
}

/* The first block of the arena with this index, or NULL. */
static const struct block *first_block(const accel_device *device, uint32_t index)
{
	const struct object *object = device->ids[OBJECT_ARENA].objects[index];

	return object ? container_of(object, struct arena, object)->first : NULL;
}

/* What the device's own memory held, or with `writable` all that the device could write. */
static void mark_memory(accel_device *device, bool writable)
{
	for (uint32_t i = 0; i < device->ids[OBJECT_ARENA].issued; i++) {
		const struct block *block = first_block(device, i);

		if (!block || block->arena->use == DMA_READ_ONLY ||
		    (block->arena->dma.base && !writable))
			continue;
		for (; block; block = block->after) {
			if (block->owner)
				ranges_add(&device->lost, range_in(block, 0, block->owner->size));
		}
	}
}

struct marking {
	accel_device *device;
	bool makes_sense;
};

static void mark_result(void *context, const struct access *access)
{
	struct marking *marking = context;
	struct object *object = object_find(marking->device, OBJECT_ARENA, (uint32_t)access->arena);
	const struct arena *arena = object ? container_of(object, struct arena, object) : NULL;

	if (!arena || access->offset > arena->dma.size ||
	    access->size > arena->dma.size - access->offset)
		marking->makes_sense = false;
	else if (access->writes && arena->use <= DMA_SCRATCH)
		ranges_add(&marking->device->lost,
			   loss_range(access->arena, access->offset, access->size));
}

static bool mark_results(accel_device *device, const struct command *command)
{
	struct marking marking = { device, true };

	return command_visit(command, mark_result, &marking) && marking.makes_sense;
}

static void mark_step(const struct step *step)
{
	mark_results(step->device, &(struct command){ ACCEL_OP_HOST, .step = step });
}

static void mark_unfinished(accel_queue *queue)
{
	accel_device *device = queue->object.device;
	struct command command = { .seq = queue->progress.withheld ?: queue_progress(queue) };
	uint64_t words[ACCEL_MAX_WORDS];

	for (struct list *link = queue->steps.next; link != &queue->steps; link = link->next) {
		const struct step *step = container_of(link, struct step, link);

		if (step->end.seq > command.seq)
			mark_step(step);
	}
	/* A lane copies for some step. */
	while (command.seq < queue_submitted(queue) && !queue->is_lane) {
		if (command_read(queue, command.seq + 1, words, &command) &&
		    mark_results(device, &command))
			continue;
		/* The device has overwritten the ring, so anything may have been a result. */
		mark_memory(device, true);
		return;
	}
}

void loss_mark_fault(accel_device *device)
{
	rewrites_settle(device);
	device->rewrites.count = 0;
	queues_for_each(device, mark_unfinished);
	mark_memory(device, device->options.flags & ACCEL_DEVICE_LOSE_WRITABLE);
}

/* No earlier rewrite may mend what is about to be lost, and no submit may miss it. */
static void prepare_to_lose(accel_device *device)
{
	rewrites_settle(device);
	queues_for_each(device, queue_divert);
}

void loss_mark_step(const struct step *step)
{
	prepare_to_lose(step->device);
	mark_step(step);
}

void loss_mark_slice(accel_slice slice)
{
	prepare_to_lose(slice.buffer->device);
	ranges_add(&slice.buffer->device->lost, loss_range_of(slice));
}

struct range loss_range_of(accel_slice slice)
{
	return range_in(slice.buffer->block, slice.offset, slice.size);
}

void loss_forget(accel_device *device, const struct block *block)
{
	ranges_remove(&device->lost, range_in(block, 0, block->size));
}

uint64_t loss_count(accel_slice slice)
{
	const accel_buffer *buffer = slice.buffer;
	const struct ranges *lost = &buffer->device->lost;
	uint64_t count = ranges_count_in(lost, loss_range_of(slice));

	if (count || !buffer->mirror)
		return count;
	return ranges_count_in(lost, range_in(buffer->mirror, slice.offset, slice.size));
}

bool loss_accept(accel_slice slice)
{
	const accel_buffer *buffer = slice.buffer;
	struct ranges *lost = &buffer->device->lost;

	return ranges_remove(lost, loss_range_of(slice)) &&
	       (!buffer->mirror ||
		ranges_remove(lost, range_in(buffer->mirror, slice.offset, slice.size)));
}

size_t loss_list(accel_device *device, accel_buffer **buffers, size_t capacity, uint64_t *bytes)
{
	uint32_t arenas = device->ids[OBJECT_ARENA].issued;
	size_t count = 0;

	*bytes = 0;
	rewrites_settle(device);
	for (uint32_t i = 0; i < arenas && !ranges_empty(&device->lost); i++) {
		for (const struct block *at = first_block(device, i); at; at = at->after) {
			bool listed = buffer_is_live(at->owner) && at->owner->block == at;
			uint64_t lost = listed ? loss_count(accel_buffer_slice(at->owner)) : 0;

			if (lost && count < capacity)
				buffers[count] = at->owner;
			count += lost > 0;
			*bytes += lost;
		}
	}
	return count;
}
