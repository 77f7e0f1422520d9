/* SPDX-License-Identifier: MIT */
#include "memory/rewrite.h"

#include "core/command.h"
#include "memory/loss.h"

struct rewrite {
	accel_fence fence;
	struct range range;
	uint64_t followers; /* the bits of the queues whose next work is aborted if it fails */
};

void rewrites_settle(accel_device *device)
{
	char message[ERROR_SIZE];
	size_t kept = 0;

	for (size_t i = 0; i < device->rewrites.count; i++) {
		struct rewrite rewrite = device->rewrites.at[i];

		if (queue_progress(rewrite.fence.queue) < rewrite.fence.seq)
			device->rewrites.at[kept++] = rewrite;
		else if (!queue_judge(rewrite.fence.queue, rewrite.fence.seq, message))
			ranges_remove(&device->lost, rewrite.range);
	}
	device->rewrites.count = kept;
}

static void follow(accel_queue *queue, const struct command *wait)
{
	accel_device *device = queue->object.device;
	struct object *object = object_find(device, OBJECT_QUEUE, wait->object);
	const accel_queue *source = object ? container_of(object, accel_queue, object) : NULL;

	for (size_t i = 0; source && i < device->rewrites.count; i++) {
		struct rewrite *rewrite = &device->rewrites.at[i];
		bool own = rewrite->fence.queue == source;

		if (rewrite->followers & source->bit ? !own || rewrite->fence.seq <= wait->words[0]
						     : own && rewrite->fence.seq == wait->words[0])
			rewrite->followers |= queue->bit;
	}
}

struct trial {
	const struct ranges *lost;
	struct ranges written; /* by the command so far */
	struct ranges good;    /* by then: that, and what the work before it writes */
	accel_status status;
};

static bool is_readable(const struct trial *trial, struct range range)
{
	while (range.begin < range.end) {
		struct range lost = ranges_first_in(trial->lost, range);

		if (ranges_count_in(&trial->good, lost) < lost.end - lost.begin)
			return false;
		range.begin = lost.end;
	}
	return true;
}

static void try_access(void *context, const struct access *access)
{
	struct range range = loss_range(access->arena, access->offset, access->size);
	struct trial *trial = context;

	if (trial->status || !ranges_meet(trial->lost, range))
		return;
	if (access->writes &&
	    !(ranges_add(&trial->written, range) && ranges_add(&trial->good, range)))
		trial->status = fail_no_memory();
	if (!access->writes && !is_readable(trial, range))
		trial->status = fail(ACCEL_DATA_LOSS,
				     "the work would read bytes that were lost in a fault of the "
				     "device; write them again, or call accel_slice_accept()");
}

static accel_status record(accel_queue *queue, const struct command *command,
			   const struct ranges *written)
{
	accel_fence fence = { queue,
			      queue_submitted(queue) + accel_slots_for(command->word_count) };
	accel_device *device = queue->object.device;

	if (!array_reserve(&device->rewrites, written->all.count))
		return fail_no_memory();
	for (size_t i = 0; i < written->all.count; i++)
		*array_next(&device->rewrites) =
			(struct rewrite){ fence, written->all.at[i], queue->bit };
	return ACCEL_OK;
}

accel_status rewrites_admit(accel_queue *queue, const struct command *command)
{
	accel_device *device = queue->object.device;
	struct trial trial = { &device->lost };

	rewrites_settle(device);
	/* What follows a clear runs even if the work before it has failed. */
	for (size_t i = 0;
	     queue->submit.next_flags & ACCEL_COMMAND_CLEAR && i < device->rewrites.count; i++)
		device->rewrites.at[i].followers &= ~queue->bit;
	if (command->op == ACCEL_OP_WAIT)
		follow(queue, command);
	for (size_t i = 0; !trial.status && i < device->rewrites.count; i++) {
		const struct rewrite *rewrite = &device->rewrites.at[i];

		if (rewrite->followers & queue->bit && !ranges_add(&trial.good, rewrite->range))
			trial.status = fail_no_memory();
	}
	command_visit(command, try_access, &trial);
	if (!trial.status)
		trial.status = record(queue, command, &trial.written);
	ranges_free(&trial.written);
	ranges_free(&trial.good);
	return trial.status;
}

struct glance {
	const struct ranges *lost;
	bool met;
};

static void glance_at(void *context, const struct access *access)
{
	struct glance *glance = context;

	glance->met |=
		ranges_meet(glance->lost, loss_range(access->arena, access->offset, access->size));
}

bool rewrites_concern(const struct ranges *lost, const struct command *command)
{
	struct glance glance = { lost, command->op == ACCEL_OP_WAIT };

	command_visit(command, glance_at, &glance);
	return glance.met;
}
