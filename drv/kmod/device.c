// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The device's registers, its interrupt and its reset. The registers go away with the device, so
 * they are touched only for a context that has a slot, or under reset_lock while it is not gone.
 */
#include "apci.h"

#include <drm/drm_managed.h>
#include <drm/drm_print.h>
#include <linux/debugfs.h>
#include <linux/eventfd.h>
#include <linux/interrupt.h>
#include <linux/iopoll.h>
#include <linux/module.h>

#define HEARTBEAT_MS 500
#define CLOCK_SHOWING_NS (300 * NSEC_PER_USEC)
#define POLL_US 1000

static unsigned int timeout_ms = 10000;
module_param(timeout_ms, uint, 0644);
MODULE_PARM_DESC(timeout_ms, "How long the device may take over a ping or a stop (default 10000)");

static unsigned int reset_timeout_ms = 10000;
module_param(reset_timeout_ms, uint, 0644);
MODULE_PARM_DESC(reset_timeout_ms, "How long the device may take over a reset (default 10000)");

static struct accel_pci_context __iomem *slot_of(struct apci_context *ctx)
{
	return &ctx->adev->bar->contexts[ctx->slot];
}

static void ring(struct apci_device *adev)
{
	writeq(ktime_get_ns(), &adev->bar->clock_ns);
	writel(ACCEL_PCI_RING_WORK, adev->doorbell);
}

static u32 increment(__le32 __iomem *counter)
{
	u32 value = readl(counter) + 1;

	writel(value, counter);
	return value;
}

static int await(__le32 __iomem *counter, u32 wanted, unsigned int limit_ms)
{
	u32 value;

	/* A limit of 0 would mean none. */
	return readl_poll_timeout(counter, value, value == wanted, POLL_US,
				  (u64)limit_ms * USEC_PER_MSEC + 1);
}

/* The first cause stands. */
static void end_locked(struct apci_context *ctx, u32 end, u32 code)
{
	if (!ctx->running)
		return;
	ctx->running = false;
	ctx->end = end;
	ctx->code = code;
}

static void free_slot_locked(struct apci_context *ctx)
{
	ctx->adev->slots[ctx->slot] = NULL;
	ctx->slot = -1;
	wake_up_all(&ctx->adev->slot_freed);
}

static void handle_event(struct apci_device *adev, u32 event)
{
	u32 slot = ACCEL_PCI_EVENT_CONTEXT(event);
	u32 index = ACCEL_PCI_EVENT_QUEUE(event);
	struct apci_context *ctx = slot < ACCEL_PCI_CONTEXTS ? adev->slots[slot] : NULL;

	if (!ctx || index >= DRM_ACCEL_MAX_QUEUES)
		return;
	switch (ACCEL_PCI_EVENT_KIND(event)) {
	case ACCEL_PCI_EVENT_WAITER:
		ctx->wakeups++;
		apci_line_raise_locked(&ctx->lines[index]);
		break;
	case ACCEL_PCI_EVENT_POLL:
		ctx->wakeups++;
		if (ctx->lines[index].poll)
			eventfd_signal(ctx->lines[index].poll);
		break;
	case ACCEL_PCI_EVENT_SERVICE:
		ctx->wakeups++;
		eventfd_signal(ctx->service);
		break;
	case ACCEL_PCI_EVENT_REPLY:
		if (ctx->replied)
			break;
		memcpy_fromio(&ctx->reply, &slot_of(ctx)->reply, sizeof(ctx->reply));
		ctx->replied = true;
		apci_reply_notify_locked(ctx);
		break;
	case ACCEL_PCI_EVENT_ENDED:
		end_locked(ctx, readl(&slot_of(ctx)->end), readl(&slot_of(ctx)->code));
		ctx->busy_ns = apci_device_busy_locked(ctx);
		free_slot_locked(ctx);
		apci_reply_notify_locked(ctx);
		break;
	}
}

static irqreturn_t interrupt(int irq, void *data)
{
	struct apci_device *adev = data;
	struct accel_pci_bar __iomem *bar = adev->bar;
	u32 head = readl(&bar->event_head);

	if (head - adev->event_tail > ACCEL_PCI_EVENTS)
		return IRQ_NONE;
	spin_lock(&adev->lock);
	while (adev->event_tail != head)
		handle_event(adev, readl(&bar->events[adev->event_tail++ % ACCEL_PCI_EVENTS]));
	spin_unlock(&adev->lock);
	writel(head, &bar->event_tail);
	return IRQ_HANDLED;
}

static int reset_hardware(struct apci_device *adev)
{
	struct pci_dev *pdev = to_pci_dev(adev->drm.dev);
	u32 count;

	/* One that has left the bus has let go of everything. */
	if (!pci_device_is_present(pdev))
		return 0;
	count = increment(&adev->bar->resets);
	writel(ACCEL_PCI_RING_RESET, adev->doorbell);
	return await(&adev->bar->resets_done, count, READ_ONCE(reset_timeout_ms));
}

static void end_all(struct apci_device *adev)
{
	spin_lock_irq(&adev->lock);
	for (int i = 0; i < ACCEL_PCI_CONTEXTS; i++) {
		struct apci_context *ctx = adev->slots[i];

		if (!ctx)
			continue;
		/* The reset will zero the register, and fdinfo must not go backwards. */
		ctx->busy_ns = apci_device_busy_locked(ctx);
		writeq(0, &slot_of(ctx)->busy_ns);
		end_locked(ctx, DRM_ACCEL_END_RESET, 0);
	}
	spin_unlock_irq(&adev->lock);
}

static void notify_all(struct apci_device *adev, bool removing)
{
	spin_lock_irq(&adev->lock);
	adev->gone = removing;
	if (!adev->wedged)
		adev->event_tail = 0;
	for (int i = 0; i < ACCEL_PCI_CONTEXTS; i++) {
		struct apci_context *ctx = adev->slots[i];

		if (!ctx)
			continue;
		if (!adev->wedged || removing)
			free_slot_locked(ctx);
		apci_reply_notify_locked(ctx);
	}
	spin_unlock_irq(&adev->lock);
}

/* Ends every context. If it fails, they keep their slots and so their memory. */
static void reset(struct apci_device *adev, bool removing)
{
	struct apci_binding *binding, *next;

	lockdep_assert_held(&adev->reset_lock);
	disable_irq(adev->irq);
	end_all(adev);
	adev->wedged = reset_hardware(adev);
	notify_all(adev, removing);
	enable_irq(adev->irq);

	if (adev->wedged) {
		drm_notice(&adev->drm, "the device is still hung, so its memory stays pinned\n");
		return;
	}
	list_for_each_entry_safe(binding, next, &adev->stranded, stranded)
		apci_unbind(binding);
	INIT_LIST_HEAD(&adev->stranded);
}

static void recover(struct apci_device *adev, const char *what)
{
	drm_notice(&adev->drm, "the device did not answer %s: resetting it\n", what);
	WRITE_ONCE(adev->resets, adev->resets + 1);
	reset(adev, false);
}

/* The device sets its clock by one that it sees running, so this keeps writing it for a moment. */
static int ping(struct apci_device *adev)
{
	struct accel_pci_bar __iomem *bar = adev->bar;
	u32 count = increment(&bar->ping);
	u64 until = ktime_get_ns() + CLOCK_SHOWING_NS;
	u64 now;

	ring(adev);
	while (readl(&bar->pong) != count && (now = ktime_get_ns()) < until)
		writeq(now, &bar->clock_ns);
	return await(&bar->pong, count, READ_ONCE(timeout_ms));
}

static bool in_use(struct apci_device *adev)
{
	bool used;

	spin_lock_irq(&adev->lock);
	used = memchr_inv(adev->slots, 0, sizeof(adev->slots));
	spin_unlock_irq(&adev->lock);
	return used;
}

static void heartbeat(struct work_struct *work)
{
	struct apci_device *adev = container_of(work, struct apci_device, heartbeat.work);

	guard(mutex)(&adev->reset_lock);
	if (adev->gone || adev->wedged || !in_use(adev))
		return;
	if (ping(adev))
		recover(adev, "a ping");
	else
		queue_delayed_work(system_long_wq, &adev->heartbeat,
				   msecs_to_jiffies(HEARTBEAT_MS));
}

static int take_slot_locked(struct apci_context *ctx)
{
	struct apci_device *adev = ctx->adev;
	int slot = 0;

	while (adev->slots[slot]) {
		if (++slot == ACCEL_PCI_CONTEXTS)
			return -EUSERS;
	}
	adev->slots[slot] = ctx;
	ctx->slot = slot;
	ctx->running = true;
	ctx->replied = false;

	writel(0, &slot_of(ctx)->requests);
	writeq(0, &slot_of(ctx)->busy_ns);
	increment(&slot_of(ctx)->starts);
	ring(adev);
	return 0;
}

int apci_device_start(struct apci_context *ctx)
{
	struct apci_device *adev = ctx->adev;
	int ret;

	guard(mutex)(&adev->reset_lock);
	if (adev->gone)
		return -ENODEV;
	if (adev->wedged)
		recover(adev, "a reset");
	if (adev->wedged)
		return -EIO;

	spin_lock_irq(&adev->lock);
	ret = take_slot_locked(ctx);
	spin_unlock_irq(&adev->lock);
	if (!ret)
		mod_delayed_work(system_long_wq, &adev->heartbeat, 0);
	return ret;
}

static void ask_to_stop(struct apci_context *ctx)
{
	spin_lock_irq(&ctx->adev->lock);
	if (ctx->running) {
		end_locked(ctx, DRM_ACCEL_END_STOPPED, 0);
		writel(readl(&slot_of(ctx)->starts), &slot_of(ctx)->stops);
		ring(ctx->adev);
		apci_reply_notify_locked(ctx);
	}
	spin_unlock_irq(&ctx->adev->lock);
}

/* Under the lock, so that whoever took the slot away has done with the context. */
static bool has_slot(struct apci_context *ctx)
{
	bool has;

	spin_lock_irq(&ctx->adev->lock);
	has = ctx->slot >= 0;
	spin_unlock_irq(&ctx->adev->lock);
	return has;
}

/* Returns 0 when the device has let go of the context's memory. */
int apci_device_stop(struct apci_context *ctx)
{
	unsigned long timeout = msecs_to_jiffies(READ_ONCE(timeout_ms));
	struct apci_device *adev = ctx->adev;

	ask_to_stop(ctx);
	/* A removal takes the slot even from a device that will not let go. */
	if (wait_event_timeout(adev->slot_freed, !has_slot(ctx), timeout) && !READ_ONCE(adev->gone))
		return 0;

	guard(mutex)(&adev->reset_lock);
	if (has_slot(ctx))
		recover(adev, "a stop");
	return adev->wedged ? -EIO : 0;
}

int apci_device_send(struct apci_context *ctx, const struct accel_pci_request *request,
		     const struct apci_binding *binding)
{
	struct accel_pci_memory memory = {};
	int ret = 0;

	if (binding) {
		memory.runs = cpu_to_le64(binding->runs_address);
		memory.size = cpu_to_le64(binding->size);
		memory.run_count = cpu_to_le32(binding->run_count);
		memory.writable = cpu_to_le32(binding->writable);
	}

	spin_lock_irq(&ctx->adev->lock);
	if (ctx->running) {
		ctx->replied = false;
		memcpy_toio(&slot_of(ctx)->request, request, sizeof(*request));
		memcpy_toio(&slot_of(ctx)->memory, &memory, sizeof(memory));
		increment(&slot_of(ctx)->requests);
		ring(ctx->adev);
	} else {
		ret = apci_reply_state_locked(ctx);
	}
	spin_unlock_irq(&ctx->adev->lock);
	return ret;
}

void apci_device_ring_locked(struct apci_context *ctx, u32 index)
{
	if (!ctx->running)
		return;
	ctx->doorbells++;
	writeb(1, &slot_of(ctx)->doorbells[index]);
	writeq(1, &slot_of(ctx)->rung);
	ring(ctx->adev);
}

u64 apci_device_busy_locked(struct apci_context *ctx)
{
	return ctx->busy_ns + (ctx->slot < 0 ? 0 : readq(&slot_of(ctx)->busy_ns));
}

int apci_device_init(struct apci_device *adev)
{
	struct device *dev = adev->drm.dev;
	int ret = drmm_mutex_init(&adev->drm, &adev->reset_lock);

	if (ret)
		return ret;
	spin_lock_init(&adev->lock);
	init_waitqueue_head(&adev->slot_freed);
	INIT_LIST_HEAD(&adev->stranded);
	INIT_DELAYED_WORK(&adev->heartbeat, heartbeat);

	writel(dev_to_node(dev), &adev->bar->node);
	ret = reset_hardware(adev) ?: ping(adev);
	if (ret)
		return dev_err_probe(dev, ret, "the device does not answer\n");
	return devm_request_irq(dev, adev->irq, interrupt, 0, KBUILD_MODNAME, adev);
}

/* After this the registers are not touched again. */
void apci_device_halt(struct apci_device *adev)
{
	scoped_guard(mutex, &adev->reset_lock)
		reset(adev, true);
	cancel_delayed_work_sync(&adev->heartbeat);
}

static int hang_set(void *data, u64 resets)
{
	struct apci_device *adev = data;

	guard(mutex)(&adev->reset_lock);
	if (adev->gone)
		return -ENODEV;
	writel(min_t(u64, resets, U32_MAX), &adev->bar->hang);
	ring(adev);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(hang_fops, NULL, hang_set, "%llu\n");

void apci_device_debugfs(struct apci_device *adev)
{
	debugfs_create_file_unsafe("hang", 0200, adev->drm.debugfs_root, adev, &hang_fops);
}
