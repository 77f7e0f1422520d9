// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A context's life: its file's opening and closing, and its starts and stops. */
#include "apci.h"

#include <drm/drm_print.h>
#include <linux/eventfd.h>

int apci_context_open(struct drm_device *drm, struct drm_file *file)
{
	struct apci_context *ctx = kvzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);
	struct apci_device *adev = to_apci(drm);

	if (!ctx)
		return -ENOMEM;
	ctx->adev = adev;
	ctx->slot = -1;
	mutex_init(&ctx->mutex);
	xa_init_flags(&ctx->arenas, XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&ctx->readable);
	file->driver_priv = ctx;

	guard(mutex)(&adev->files_lock);
	list_add(&ctx->file, &adev->files);
	return 0;
}

static void let_go(struct apci_binding *binding, struct list_head *stranded)
{
	if (binding && stranded)
		list_add(&binding->stranded, stranded);
	else
		apci_unbind(binding);
}

/* Once it has no slot. With `stranded`, the memory goes there and stays pinned. */
static void release(struct apci_context *ctx, struct list_head *stranded)
{
	struct apci_binding *binding;
	unsigned long id;

	xa_for_each(&ctx->arenas, id, binding)
		let_go(binding, stranded);
	xa_destroy(&ctx->arenas);
	let_go(ctx->page, stranded);
	let_go(ctx->request.binding, stranded);
	ctx->page = NULL;

	for (u32 index = 0; index < DRM_ACCEL_MAX_QUEUES; index++) {
		if (ctx->lines[index].waiter || ctx->lines[index].poll)
			apci_line_connect(ctx, index, NULL, NULL);
	}
	apci_eventfd_put(ctx->request.waiter);
	apci_eventfd_put(ctx->request.poll);
	apci_eventfd_put(ctx->service);
	ctx->service = NULL;
	ctx->request = (struct apci_request){};
	ctx->started = false;
}

/* For when nobody will be left to try another stop. The next good reset frees the memory. */
static void stop_for_good(struct apci_context *ctx)
{
	struct apci_device *adev = ctx->adev;

	guard(mutex)(&ctx->mutex);
	if (!ctx->started)
		return;
	if (!apci_device_stop(ctx)) {
		release(ctx, NULL);
		return;
	}

	guard(mutex)(&adev->reset_lock);
	scoped_guard(spinlock_irq, &adev->lock) {
		if (ctx->slot >= 0)
			adev->slots[ctx->slot] = NULL;
		ctx->slot = -1;
	}
	release(ctx, adev->wedged ? &adev->stranded : NULL);
}

/* It stays listed until it has stopped, so that a removal waits for that. */
void apci_context_close(struct drm_device *drm, struct drm_file *file)
{
	struct apci_context *ctx = file->driver_priv;

	stop_for_good(ctx);
	scoped_guard(mutex, &ctx->adev->files_lock)
		list_del(&ctx->file);
	mutex_destroy(&ctx->mutex);
	kvfree(ctx);
}

/* The device has gone, and DMA mappings must not outlast the driver's hold on it. */
void apci_context_evict(struct apci_context *ctx)
{
	stop_for_good(ctx);

	spin_lock_irq(&ctx->adev->lock);
	for (u32 index = 0; index < DRM_ACCEL_MAX_QUEUES; index++) {
		if (ctx->lines[index].sleeper)
			apci_wake_locked(ctx->lines[index].sleeper, -ENODEV);
	}
	spin_unlock_irq(&ctx->adev->lock);
}

int apci_start_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct apci_context *ctx = file->driver_priv;
	struct drm_accel_start *args = data;
	struct eventfd_ctx *service;
	int ret;

	if (args->pad)
		return -EINVAL;
	guard(mutex)(&ctx->mutex);
	if (ctx->started)
		return -EBUSY;
	service = eventfd_ctx_fdget(args->service_fd);
	if (IS_ERR(service))
		return PTR_ERR(service);

	ctx->service = service;
	ctx->started = true;
	ret = apci_device_start(ctx);
	if (ret)
		release(ctx, NULL);
	return ret;
}

int apci_stop_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct apci_context *ctx = file->driver_priv;
	struct drm_accel_stop *args = data;
	int ret;

	if (args->pad)
		return -EINVAL;
	*args = (struct drm_accel_stop){ .end = DRM_ACCEL_END_STOPPED };

	guard(mutex)(&ctx->mutex);
	if (ctx->started) {
		ret = apci_device_stop(ctx);
		if (ret)
			return ret;
		release(ctx, NULL);
		args->end = ctx->end;
		args->code = ctx->code;
	}
	return READ_ONCE(ctx->adev->gone) ? -ENODEV : 0;
}

void apci_context_fdinfo(struct drm_printer *p, struct drm_file *file)
{
	struct apci_context *ctx = file->driver_priv;

	scoped_guard(spinlock_irq, &ctx->adev->lock) {
		drm_printf(p, "drm-engine-compute:\t%llu ns\n", apci_device_busy_locked(ctx));
		drm_printf(p, DRM_ACCEL_NAME "-doorbells:\t%llu\n", ctx->doorbells);
		drm_printf(p, DRM_ACCEL_NAME "-wakeups:\t%llu\n", ctx->wakeups);
	}
	drm_show_memory_stats(p, file);
}
