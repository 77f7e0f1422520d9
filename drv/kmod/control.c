// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Requests and replies. The driver reads only as much of them as tells it what to hold. */
#include "apci.h"

#include <linux/eventfd.h>
#include <linux/nospec.h>
#include <linux/pagemap.h>
#include <linux/poll.h>
#include <linux/uaccess.h>

static_assert(sizeof(struct accel_pci_request) == DRM_ACCEL_REQUEST_SIZE);
static_assert(sizeof(struct accel_pci_reply) == DRM_ACCEL_REPLY_SIZE);
static_assert(ACCEL_PCI_QUEUES == DRM_ACCEL_MAX_QUEUES);

static int get_memory(struct apci_request *request, struct drm_file *file,
		      const struct drm_accel_send *args, u32 kind)
{
	bool arena = request->op == ACCEL_PCI_ARENA_MAP && kind < ACCEL_PCI_ARENA_PRIVATE;
	bool page = request->op == ACCEL_PCI_HELLO;
	struct apci_context *ctx = file->driver_priv;
	struct apci_binding *binding;

	if (!arena && !page && request->op != ACCEL_PCI_MODULE_LOAD)
		return args->handle || args->size ? -EINVAL : 0;
	if (page ? !!ctx->page : arena && xa_load(&ctx->arenas, request->id))
		return -EEXIST;
	binding = apci_bind(file, args->handle, args->size,
			    page || (arena && kind != ACCEL_PCI_ARENA_READ_ONLY));
	if (IS_ERR(binding))
		return PTR_ERR(binding);
	request->binding = binding;
	/* So that nothing can fail once the device has the memory. */
	return arena ? xa_reserve(&ctx->arenas, request->id, GFP_KERNEL_ACCOUNT) : 0;
}

static int get_eventfd(const struct apci_request *request, int fd, struct eventfd_ctx **event)
{
	struct eventfd_ctx *found;

	if (fd == -1)
		return 0;
	if (request->op != ACCEL_PCI_QUEUE_CREATE)
		return -EINVAL;
	found = eventfd_ctx_fdget(fd);
	if (IS_ERR(found))
		return PTR_ERR(found);
	*event = found;
	return 0;
}

static void drop_request(struct apci_context *ctx)
{
	struct apci_request *request = &ctx->request;

	if (request->op == ACCEL_PCI_ARENA_MAP)
		xa_release(&ctx->arenas, request->id);
	apci_unbind(request->binding);
	apci_eventfd_put(request->waiter);
	apci_eventfd_put(request->poll);
	*request = (struct apci_request){};
}

int apci_send_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct apci_context *ctx = file->driver_priv;
	struct apci_request *request = &ctx->request;
	struct drm_accel_send *args = data;
	struct accel_pci_request wire;
	int ret;

	if (args->pad)
		return -EINVAL;
	memcpy(&wire, args->request, sizeof(wire));

	guard(mutex)(&ctx->mutex);
	if (!READ_ONCE(ctx->running))
		return READ_ONCE(ctx->adev->gone) ? -ENODEV : -EPIPE;
	if (request->sent)
		return -EBUSY;
	*request = (struct apci_request){
		.sent = true,
		.op = le32_to_cpu(wire.op),
		.id = le32_to_cpu(wire.id),
	};
	ret = get_eventfd(request, args->waiter_fd, &request->waiter);
	if (!ret)
		ret = get_eventfd(request, args->poll_fd, &request->poll);
	if (!ret)
		ret = get_memory(request, file, args, le32_to_cpu(wire.arena_kind));
	if (!ret)
		ret = apci_device_send(ctx, &wire, request->binding);
	if (ret)
		drop_request(ctx);
	return ret;
}

static void set_lines(struct apci_context *ctx)
{
	struct apci_request *request = &ctx->request;
	u32 index = request->id & ACCEL_PCI_INDEX_MASK;

	if (index >= DRM_ACCEL_MAX_QUEUES)
		return;
	apci_line_connect(ctx, array_index_nospec(index, DRM_ACCEL_MAX_QUEUES), request->waiter,
			  request->poll);
	request->waiter = NULL;
	request->poll = NULL;
}

static void settle(struct apci_context *ctx, bool succeeded)
{
	struct apci_request *request = &ctx->request;
	struct apci_binding *binding = request->binding;

	if (binding)
		apci_binding_drop_runs(binding);
	/* Even a hello that fails may leave the device writing to its page. */
	if (request->op == ACCEL_PCI_HELLO) {
		ctx->page = binding;
		request->binding = NULL;
	}
	switch (succeeded ? request->op : 0) {
	case ACCEL_PCI_ARENA_MAP:
		if (binding)
			xa_store(&ctx->arenas, request->id, binding, GFP_KERNEL_ACCOUNT);
		request->binding = NULL;
		break;
	case ACCEL_PCI_ARENA_UNMAP:
		apci_unbind(xa_erase(&ctx->arenas, request->id));
		break;
	case ACCEL_PCI_QUEUE_CREATE:
	case ACCEL_PCI_QUEUE_DESTROY:
		set_lines(ctx);
		break;
	}
	drop_request(ctx);
}

/* What a RECEIVE would give now: 0 for a reply, and -EAGAIN if it would have to wait. */
int apci_reply_state_locked(struct apci_context *ctx)
{
	if (ctx->adev->gone)
		return -ENODEV;
	if (!ctx->running)
		return -EPIPE;
	return ctx->replied ? 0 : -EAGAIN;
}

void apci_reply_notify_locked(struct apci_context *ctx)
{
	if (ctx->receiver)
		apci_wake_locked(ctx->receiver, apci_reply_state_locked(ctx));
	wake_up_interruptible_poll(&ctx->readable, EPOLLIN | EPOLLRDNORM);
}

static int reply_state(struct apci_context *ctx)
{
	int ret;

	spin_lock_irq(&ctx->adev->lock);
	ret = apci_reply_state_locked(ctx);
	spin_unlock_irq(&ctx->adev->lock);
	return ret;
}

static int take_nofault(struct apci_context *ctx, void __user *to)
{
	int ret;

	guard(mutex)(&ctx->mutex);
	ret = reply_state(ctx);
	if (ret)
		return ret == -EAGAIN ? -EBUSY : ret;
	if (copy_to_user_nofault(to, &ctx->reply, sizeof(ctx->reply)))
		return -EFAULT;
	settle(ctx, !ctx->reply.status);

	spin_lock_irq(&ctx->adev->lock);
	ctx->replied = false;
	spin_unlock_irq(&ctx->adev->lock);
	return 0;
}

/*
 * After a wait has found one. A bad address leaves it there for another try. User space can make
 * a page fault last for ever, and one under the mutex would hold up a stop and a removal.
 */
int apci_reply_take(struct apci_context *ctx, void __user *to)
{
	int ret;

	do {
		ret = take_nofault(ctx, to);
	} while (ret == -EFAULT && !fault_in_writeable(to, sizeof(ctx->reply)));
	return ret;
}

int apci_receive_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct apci_context *ctx = file->driver_priv;
	struct drm_accel_receive *args = data;
	int ret;

	if (args->flags & ~DRM_ACCEL_RECEIVE_NONBLOCK || args->pad)
		return -EINVAL;
	ret = apci_sleep(ctx, NULL, args->flags ? 0 : DRM_ACCEL_FOREVER);
	if (ret)
		return ret == -ETIME ? -EAGAIN : ret;
	return apci_reply_take(ctx, u64_to_user_ptr(args->reply));
}

__poll_t apci_poll(struct file *filp, struct poll_table_struct *table)
{
	struct drm_file *file = filp->private_data;
	struct apci_context *ctx = file->driver_priv;

	poll_wait(filp, &ctx->readable, table);
	return reply_state(ctx) == -EAGAIN ? 0 : EPOLLIN | EPOLLRDNORM;
}
