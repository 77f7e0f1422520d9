/* SPDX-License-Identifier: MIT */
/* device->lost numbers a byte by its arena's index, and below that by its offset. */
#include "memory/loss.h"

#include "core/command.h"
#include "core/step.h"
#include "memory/buffer.h"

static struct range range_of(uint64_t arena_id, uint64_t offset, uint64_t size)
{
	uint64_t begin = ACCEL_ID_INDEX(arena_id) * ARENA_SIZE_LIMIT + offset;

	return (struct range){ begin, begin + size };
}

static struct range range_in(const struct block *block, uint64_t offset, uint64_t size)
{
	return range_of(block->arena->object.id, block->offset + offset, size);
}

/* The first block of the arena with this index, or NULL. */
static const struct block *first_block(const accel_device *device, uint32_t index)
{
	const struct object *object = device->ids[OBJECT_ARENA].objects[index];

	return object ? container_of(object, struct arena, object)->first : NULL;
}

void loss_mark_memory(accel_device *device, bool writable)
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
			   range_of(access->arena, access->offset, access->size));
}

static bool mark_results(accel_device *device, const struct command *command)
{
	struct marking marking = { device, true };

	return command_visit(device, command, mark_result, &marking) && marking.makes_sense;
}

void loss_mark_step(const struct step *step)
{
	mark_results(step->device, &(struct command){ ACCEL_OP_HOST, .step = step });
}

void loss_mark_unfinished(accel_queue *queue)
{
	accel_device *device = queue->object.device;
	struct command command = { .seq = queue->progress.withheld ?: queue_progress(queue) };
	uint64_t words[ACCEL_MAX_WORDS];

	for (struct list *link = queue->steps.next; link != &queue->steps; link = link->next) {
		const struct step *step = container_of(link, struct step, link);

		if (step->end.seq > command.seq)
			loss_mark_step(step);
	}
	/* A lane copies for some step. */
	while (command.seq < queue_submitted(queue) && !queue->is_lane) {
		if (command_read(queue, command.seq + 1, words, &command) &&
		    mark_results(device, &command))
			continue;
		/* The device has overwritten the ring, so anything may have been a result. */
		loss_mark_memory(device, true);
		return;
	}
}

struct trial {
	const struct ranges *lost;
	struct ranges written; /* by the command so far */
	accel_status status;
};

static bool is_readable(const struct trial *trial, struct range range)
{
	while (range.begin < range.end) {
		struct range lost = ranges_first_in(trial->lost, range);

		if (ranges_count_in(&trial->written, lost) < lost.end - lost.begin)
			return false;
		range.begin = lost.end;
	}
	return true;
}

static void try_access(void *context, const struct access *access)
{
	struct range range = range_of(access->arena, access->offset, access->size);
	struct trial *trial = context;

	if (trial->status || ranges_first_in(trial->lost, range).begin == range.end)
		return;
	if (access->writes && !ranges_add(&trial->written, range))
		trial->status = fail_no_memory();
	if (!access->writes && !is_readable(trial, range))
		trial->status = fail(ACCEL_DATA_LOSS,
				     "the work would read bytes that were lost in a fault of the "
				     "device; write them again, or call accel_slice_accept()");
}

accel_status loss_admit(accel_device *device, const struct command *command, bool will_run)
{
	struct trial trial = { &device->lost };

	command_visit(device, command, try_access, &trial);
	for (size_t i = 0; will_run && !trial.status && i < trial.written.all.count; i++)
		ranges_remove(&device->lost, trial.written.all.at[i]);
	ranges_free(&trial.written);
	return trial.status;
}

void loss_forget(accel_device *device, const struct block *block)
{
	ranges_remove(&device->lost, range_in(block, 0, block->size));
}

uint64_t loss_count(accel_slice slice)
{
	const accel_buffer *buffer = slice.buffer;
	const struct ranges *lost = &buffer->device->lost;
	uint64_t count = ranges_count_in(lost, range_in(buffer->block, slice.offset, slice.size));

	if (count || !buffer->mirror)
		return count;
	return ranges_count_in(lost, range_in(buffer->mirror, slice.offset, slice.size));
}

bool loss_accept(accel_slice slice)
{
	const accel_buffer *buffer = slice.buffer;
	struct ranges *lost = &buffer->device->lost;

	return ranges_remove(lost, range_in(buffer->block, slice.offset, slice.size)) &&
	       (!buffer->mirror ||
		ranges_remove(lost, range_in(buffer->mirror, slice.offset, slice.size)));
}

size_t loss_list(const accel_device *device, accel_buffer **buffers, size_t capacity,
		 uint64_t *bytes)
{
	uint32_t arenas = ranges_empty(&device->lost) ? 0 : device->ids[OBJECT_ARENA].issued;
	size_t count = 0;

	*bytes = 0;
	for (uint32_t i = 0; i < arenas; i++) {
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
