/* SPDX-License-Identifier: MIT */
#include "core/queue.h"

static struct watch *watch_of(struct list *link)
{
	return container_of(link, struct watch, link);
}

/* Asks for the service line at the first watch. True if that one is due already. */
static bool arm(accel_queue *queue)
{
	uint64_t seq = list_empty(&queue->watches) ? 0 : watch_of(queue->watches.next)->seq;

	return queue_arm(queue, ACCEL_LINE_SERVICE, seq);
}

bool watch_add(accel_queue *queue, struct watch *watch)
{
	struct list *place = queue->watches.prev;

	list_init(&watch->link);
	if (queue_progress(queue) >= watch->seq)
		return false;
	while (place != &queue->watches && watch_of(place)->seq > watch->seq)
		place = place->prev;
	list_insert_after(place, &watch->link);
	/* If it got there in between, the device may not signal. */
	if (place == &queue->watches && arm(queue))
		device_wake_service(queue->object.device);
	return true;
}

/* The line stays armed for it, which costs at most one needless wake-up. */
void watch_remove(struct watch *watch)
{
	list_remove(&watch->link);
}

void watch_flush(accel_queue *queue)
{
	while (!list_empty(&queue->watches) && arm(queue)) {
		uint64_t ended = queue_progress(queue);

		while (!list_empty(&queue->watches) &&
		       watch_of(queue->watches.next)->seq <= ended) {
			struct watch *watch = watch_of(queue->watches.next);

			list_remove(&watch->link);
			watch->fire(watch);
		}
	}
}

/* One watch visits the queues in turn, so that releasing needs no memory. */
static void wait_for_next_user(struct watch *watch)
{
	struct usage *usage = container_of(watch, struct usage, watch);
	uint64_t bits = atomic_load_explicit(&usage->queues, memory_order_relaxed);
	accel_device *device = usage->device;

	while (bits && usage->cursor < device->ids[OBJECT_QUEUE].issued) {
		accel_queue *queue = device->queues[usage->cursor++];

		if (!queue || !(bits & queue->bit))
			continue;
		watch->seq = queue_submitted(queue);
		if (watch_add(queue, watch))
			return;
	}
	usage->release(usage);
}

void usage_retire(struct usage *usage, accel_device *device, void (*release)(struct usage *usage))
{
	if (usage->holds) {
		usage->holds--;
		return;
	}
	usage->cursor = 0;
	usage->device = device;
	usage->release = release;
	usage->watch.fire = wait_for_next_user;
	wait_for_next_user(&usage->watch);
}

bool usage_is_idle(const struct usage *usage, const accel_device *device)
{
	uint64_t bits = atomic_load_explicit(&usage->queues, memory_order_relaxed);

	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		accel_queue *queue = device->queues[i];

		if (queue && bits & queue->bit && queue_progress(queue) < queue_submitted(queue))
			return false;
	}
	return !usage->holds;
}

void usage_destroy(struct usage *usage, accel_device *device, void (*release)(struct usage *usage))
{
	if (device_inherited(device))
		return;
	device_lock(device);
	usage_retire(usage, device, release);
	device_unlock(device);
}
