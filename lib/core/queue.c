/* SPDX-License-Identifier: MIT */
/* Creating and destroying a queue. */
#include "core/queue.h"

#include "core/desc.h"
#include "memory/rewrite.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_DEPTH 1024
#define DEFAULT_SUBMIT_TIMEOUT (30 * ACCEL_SECOND)

/* A history as deep as the ring can judge every command that was in flight together. */
#define MIN_HISTORY 64

static accel_queue *queue_of(struct object *object)
{
	return container_of(object, accel_queue, object);
}

static void queue_detach(struct object *object)
{
	accel_queue *queue = queue_of(object);

	heap_free(queue->bounce.block);
	if (queue->arena)
		object_release_locked(&queue->arena->object);
}

void queue_free(struct object *object)
{
	accel_queue *queue = queue_of(object);

	fd_close(&queue->doorbell);
	fd_close(&queue->waiter_line);
	fd_close(&queue->poll_line);
	ranges_free(&queue->submit.lost);
	history_destroy(&queue->progress.history);
	pthread_mutex_destroy(&queue->submit.lock);
	pthread_mutex_destroy(&queue->progress.lock);
	free(queue);
}

/* From here on the service thread would end its work if the device stopped. */
static accel_status enlist(struct object *object)
{
	accel_status status = device_check(object->device);

	if (!status)
		object->device->queues[ACCEL_ID_INDEX(object->id)] = queue_of(object);
	return status;
}

static const struct object_type queue_type = {
	OBJECT_QUEUE, "queues",	  ACCEL_MAX_QUEUES, ACCEL_REQUEST_QUEUE_DESTROY,
	queue_detach, queue_free, enlist,
};

accel_queue *queue_new(void)
{
	static atomic_uint created;
	accel_queue *queue = aligned_alloc(_Alignof(accel_queue), sizeof(*queue));

	if (!queue)
		return NULL;
	memset(queue, 0, sizeof(*queue));
	queue->number = ++created;
	queue->holds = 1;
	queue->submit.diverted = true;
	queue->doorbell = -1;
	queue->waiter_line = -1;
	queue->poll_line = -1;
	pthread_mutex_init(&queue->submit.lock, NULL);
	pthread_mutex_init(&queue->progress.lock, NULL);
	list_init(&queue->watches);
	list_init(&queue->steps);
	list_init(&queue->freed);
	list_init(&queue->strand.tasks);
	return queue;
}

static accel_status connect_rings(accel_queue *queue, uint32_t depth, bool pollable)
{
	struct message message = {
		.request.op = ACCEL_REQUEST_QUEUE_CREATE,
		.request.queue = { .first_seq = 1, .depth = depth, .label = queue->number },
		.handle_count = pollable ? 3 : 2,
	};
	int *events[] = { &queue->doorbell, &queue->waiter_line, &queue->poll_line };
	int first = queue->object.device->transport->ops->own_doorbells ? 1 : 0;
	accel_status status;

	for (int i = first; i < message.handle_count; i++) {
		*events[i] = event_create();
		if (*events[i] < 0)
			return fail_errno(errno, "cannot create an eventfd");
		message.handles[i] = *events[i];
	}

	/* An arena of their own: it is zeroed, and a kernel that overruns a buffer misses it. */
	status = arena_create(queue->object.device, DMA_RINGS, accel_ring_size(depth),
			      &queue->arena);
	if (status)
		return status;
	queue->ring = accel_ring_at(queue->arena->dma.base, depth);
	queue->ring.header->host_cpu = ACCEL_NO_CPU;

	message.request.data.arena = queue->arena->object.id;
	message.request.data.size = queue->arena->dma.size;
	return object_create(&queue->object, &message, NULL);
}

static accel_status check_desc(const accel_queue_desc *desc, uint32_t *depth)
{
	if (desc->flags & ~(uint32_t)(ACCEL_QUEUE_NONBLOCK | ACCEL_QUEUE_POLLABLE))
		return fail(ACCEL_INVALID_ARGUMENT, "unknown queue flags %#x", desc->flags);
	if (desc->depth > ACCEL_MAX_DEPTH)
		return fail(ACCEL_INVALID_ARGUMENT, "a queue's depth is at most %u, not %u",
			    ACCEL_MAX_DEPTH, desc->depth);
	*depth = desc->depth ? 1 : DEFAULT_DEPTH;
	while (*depth < desc->depth)
		*depth *= 2;
	return ACCEL_OK;
}

accel_status accel_queue_create(accel_device *device, const accel_queue_desc *desc,
				accel_queue **queue)
{
	accel_queue_desc known;
	accel_queue *made;
	accel_status status;
	uint32_t depth;

	if (!queue)
		return fail_null("queue");
	*queue = NULL;
	status = device_check(device) ?: DESC_READ(accel_queue_desc, &known, desc);
	if (!status)
		status = check_desc(&known, &depth);
	if (status)
		return status;
	made = queue_new();
	if (!made)
		return fail_no_memory();
	made->submit_timeout_ns = known.submit_timeout_ns ?: DEFAULT_SUBMIT_TIMEOUT;
	made->nonblocking = known.flags & ACCEL_QUEUE_NONBLOCK;
	made->wait.spin_ns = made->wait.spin_limit = device->spin_ns;
	status = history_init(&made->progress.history, depth < MIN_HISTORY ? MIN_HISTORY : depth);
	if (!status)
		status = object_init(&made->object, device, &queue_type);
	if (status) {
		queue_free(&made->object);
		return status;
	}
	made->bit = UINT64_C(1) << ACCEL_ID_INDEX(made->object.id) % 64;
	status = connect_rings(made, depth, known.flags & ACCEL_QUEUE_POLLABLE);
	if (status) {
		accel_queue_destroy(made);
		return fail(status, "cannot create a queue: %s", error_message());
	}
	made->usage.queues = made->bit;
	*queue = made;
	return ACCEL_OK;
}

static void let_go(accel_queue *queue)
{
	if (queue->is_event)
		object_discard_locked(&queue->object);
	else
		object_release_locked(&queue->object);
}

void queue_drop_locked(accel_queue *queue)
{
	if (atomic_fetch_sub(&queue->holds, 1) == 1)
		let_go(queue);
}

void queue_drop(accel_queue *queue)
{
	accel_device *device = queue->object.device;

	if (atomic_fetch_sub(&queue->holds, 1) > 1)
		return;
	device_lock(device);
	let_go(queue);
	device_unlock(device);
}

static void queue_release(struct usage *usage)
{
	accel_queue *queue = container_of(usage, accel_queue, usage);

	/* Its remaining watches are all due, and nobody will look at them after this. */
	watch_flush(queue);
	rewrites_settle(usage->device);
	tally_retire_queue(queue);
	list_remove(&queue->freed);
	usage->device->queues[ACCEL_ID_INDEX(queue->object.id)] = NULL;
	/* Its rings will not be made fresh again, so a restarted device must not get them. */
	list_remove(&queue->object.link);
	queue_drop_locked(queue);
}

void queues_for_each(accel_device *device, void (*fn)(accel_queue *queue))
{
	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		if (device->queues[i])
			fn(device->queues[i]);
	}
}

void queue_destroy_locked(accel_queue *queue)
{
	usage_retire(&queue->usage, queue->object.device, queue_release);
}

void accel_queue_destroy(accel_queue *queue)
{
	if (!queue || queue->is_event || device_inherited(queue->object.device))
		return;
	/* A submit that is waiting for room must not add to the work that the release waits for. */
	pthread_mutex_lock(&queue->submit.lock);
	queue->submit.destroyed = true;
	pthread_mutex_unlock(&queue->submit.lock);
	usage_destroy(&queue->usage, queue->object.device, queue_release);
}

int accel_queue_fd(const accel_queue *queue)
{
	return queue ? queue->poll_line : -1;
}

accel_fence accel_queue_fence(accel_queue *queue)
{
	return (accel_fence){ queue, queue ? queue_submitted(queue) : 0 };
}

void accel_queue_clear(accel_queue *queue)
{
	if (!queue || device_inherited(queue->object.device))
		return;
	pthread_mutex_lock(&queue->submit.lock);
	queue->submit.next_flags |= ACCEL_COMMAND_CLEAR;
	pthread_mutex_unlock(&queue->submit.lock);
}

accel_status accel_queue_drain(accel_queue *queue, uint64_t timeout_ns)
{
	accel_fence latest = accel_queue_fence(queue);
	accel_status status;

	if (!queue)
		return fail_null("queue");
	if (device_inherited(queue->object.device))
		return device_refuse(queue->object.device);
	if (latest.seq == queue->wait.drained)
		return ACCEL_OK;
	status = accel_wait(latest, timeout_ns);
	if (status && status != ACCEL_DEADLINE_EXCEEDED && status != ACCEL_INTERRUPTED) {
		accel_queue_clear(queue);
		queue->wait.drained = latest.seq;
	}
	return status;
}

accel_status accel_queue_get_info(accel_queue *queue, accel_queue_info *info)
{
	const struct accel_ring_header *header;
	accel_device *device;
	accel_status status;
	uint64_t ended;

	if (!queue)
		return fail_null("queue");
	device = queue->object.device;
	if (device_inherited(device))
		return device_refuse(device);
	header = queue->ring.header;
	ended = queue_progress(queue);
	device_lock(device);
	status =
		DESC_WRITE(accel_queue_info, info, .depth = queue->ring.mask + 1,
			   .device_asleep = accel_read_once(&header->nap) != 0,
			   .submitted = queue_submitted(queue), .ended = ended,
			   .executed = queue->executed_before + accel_read_once(&header->executed),
			   .device_sleeps = queue->sleeps_before + accel_read_once(&header->sleeps),
			   .doorbells = queue->submit.doorbells, .host_sleeps = queue->wait.sleeps,
			   .number = queue->number);
	device_unlock(device);
	return status;
}
