/* SPDX-License-Identifier: MIT */
/* Queues and their fences. */
#include "tvm/function.h"

#include <stdlib.h>

static void queue_release(struct handle *handle)
{
	accel_queue_destroy(((struct queue *)handle)->queue);
}

HANDLE_TYPE(queue, "accel.Queue")

FUNCTION(queue_create, HANDLE("device", device))
{
	struct device *device = args[0].handle;
	struct queue *queue = handle_new(&queue_type, &device->handle, result);

	return queue ? check(accel_queue_create(device->device, NULL, &queue->queue)) : -1;
}

FUNCTION(queue_clear, HANDLE("queue", queue))
{
	accel_queue_clear(((struct queue *)args[0].handle)->queue);
	return 0;
}

static bool has_ended(const struct fence *fence)
{
	return accel_wait(fence->fence, 0) != ACCEL_DEADLINE_EXCEEDED;
}

/* The tensor of a transfer whose fence was dropped. */
struct orphan {
	struct orphan *next;
	TVMFFIObjectHandle tensor;
};

static struct orphan *_Atomic orphans; /* whose transfers have ended */

/* No deleter may run here: it would take the GIL, and a finalising Python would end the thread. */
static void list_orphan(void *context, accel_status status, const char *message)
{
	struct orphan *orphan = context;

	orphan->next = orphans;
	while (!atomic_compare_exchange_weak(&orphans, &orphan->next, orphan))
		;
}

void orphans_release(void)
{
	struct orphan *orphan = orphans ? atomic_exchange(&orphans, NULL) : NULL;

	for (struct orphan *next; orphan; orphan = next) {
		next = orphan->next;
		TVMFFIObjectDecRef(orphan->tensor);
		free(orphan);
	}
}

/* If there can be no callback, the tensor leaks: its memory is still the transfer's. */
static void fence_release(struct handle *handle)
{
	struct fence *fence = (struct fence *)handle;
	struct orphan *orphan;

	if (!fence->kept || has_ended(fence)) {
		TVMFFIObjectDecRef(fence->kept);
		return;
	}
	orphan = malloc(sizeof(*orphan));
	if (!orphan)
		return;
	orphan->tensor = fence->kept;
	if (accel_notify(fence->fence, list_orphan, orphan))
		free(orphan);
}

HANDLE_TYPE(fence, "accel.Fence")

FUNCTION(wait, HANDLE("fence", fence), NUMBER("timeout_ns", .optional = true))
{
	struct fence *fence = args[0].handle;
	accel_status status =
		accel_wait(fence->fence, args[1].any ? args[1].number : ACCEL_FOREVER);

	if (status == ACCEL_DEADLINE_EXCEEDED || status == ACCEL_INTERRUPTED)
		return check(status);
	/* Its deleter may run code that fails in the library, and so replaces the message. */
	if (fence->kept) {
		TVMFFIObjectDecRef(atomic_exchange(&fence->kept, NULL));
		status = accel_wait(fence->fence, 0);
	}
	return check(status);
}

FUNCTION(done, HANDLE("fence", fence))
{
	*result = (TVMFFIAny){ kTVMFFIBool, .v_int64 = has_ended(args[0].handle) };
	return 0;
}

FUNCTION(cancel, HANDLE("fence", fence))
{
	return check(accel_cancel(((struct fence *)args[0].handle)->fence));
}
