// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A queue's doorbell and lines. Its rings are in user space, and the driver never reads them. */
#include "apci.h"

#include <linux/eventfd.h>
#include <linux/nospec.h>

#define QUEUE_FLAGS (DRM_ACCEL_QUEUE_RING | DRM_ACCEL_QUEUE_WAKE | DRM_ACCEL_QUEUE_WAIT)

void apci_eventfd_put(struct eventfd_ctx *event)
{
	if (event)
		eventfd_ctx_put(event);
}

/* Takes the references over. */
void apci_line_connect(struct apci_context *ctx, u32 index, struct eventfd_ctx *waiter,
		       struct eventfd_ctx *poll)
{
	scoped_guard(spinlock_irq, &ctx->adev->lock) {
		swap(ctx->lines[index].waiter, waiter);
		swap(ctx->lines[index].poll, poll);
	}
	apci_eventfd_put(waiter);
	apci_eventfd_put(poll);
}

void apci_line_raise_locked(struct apci_line *line)
{
	if (line->sleeper) {
		apci_wake_locked(line->sleeper, 0);
		return;
	}
	line->raised = true;
	if (line->waiter)
		eventfd_signal(line->waiter);
}

/* Does all but the waiting. *line is what to wait for, or NULL. */
int apci_queue_act(struct apci_context *ctx, const struct drm_accel_queue *args,
		   struct apci_line **line)
{
	bool waits = args->flags & DRM_ACCEL_QUEUE_WAIT;
	u32 index;

	if (args->index >= DRM_ACCEL_MAX_QUEUES || !args->flags || args->flags & ~QUEUE_FLAGS ||
	    (!waits && args->deadline_ns))
		return -EINVAL;
	index = array_index_nospec(args->index, DRM_ACCEL_MAX_QUEUES);
	*line = waits ? &ctx->lines[index] : NULL;

	spin_lock_irq(&ctx->adev->lock);
	if (args->flags & DRM_ACCEL_QUEUE_RING)
		apci_device_ring_locked(ctx, index);
	if (args->flags & DRM_ACCEL_QUEUE_WAKE)
		apci_line_raise_locked(&ctx->lines[index]);
	spin_unlock_irq(&ctx->adev->lock);
	return 0;
}

int apci_queue_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_accel_queue *args = data;
	struct apci_line *line;
	int ret = apci_queue_act(file->driver_priv, args, &line);

	return ret || !line ? ret : apci_sleep(file->driver_priv, line, args->deadline_ns);
}
