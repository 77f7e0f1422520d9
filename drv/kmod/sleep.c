// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Waiting, in the same way for an ioctl and for io_uring. A sleeper is armed while its place points
 * at it, and whoever empties that place under the lock is the one to end it.
 */
#include "apci.h"

#include <linux/time_namespace.h>

static struct apci_sleeper **place_of(struct apci_sleeper *sleeper)
{
	return sleeper->line ? &sleeper->line->sleeper : &sleeper->ctx->receiver;
}

void apci_wake_locked(struct apci_sleeper *sleeper, int result)
{
	*place_of(sleeper) = NULL;
	sleeper->result = result;
	if (sleeper->cmd)
		apci_uring_wake(sleeper->cmd);
	else
		complete(&sleeper->woken);
}

enum hrtimer_restart apci_sleeper_expire(struct hrtimer *timer)
{
	struct apci_sleeper *sleeper = container_of(timer, struct apci_sleeper, timer);
	spinlock_t *lock = &sleeper->ctx->adev->lock;
	unsigned long flags;

	spin_lock_irqsave(lock, flags);
	if (*place_of(sleeper) == sleeper)
		apci_wake_locked(sleeper, -ETIME);
	spin_unlock_irqrestore(lock, flags);
	return HRTIMER_NORESTART;
}

static int take_line(struct apci_context *ctx, struct apci_line *line)
{
	if (ctx->adev->gone)
		return -ENODEV;
	if (!line->raised)
		return -EAGAIN;
	line->raised = false;
	return 0;
}

/* In a container, CLOCK_MONOTONIC may have an offset. */
static ktime_t callers_time(void)
{
	struct timespec64 now;

	ktime_get_ts64(&now);
	timens_add_monotonic(&now);
	return timespec64_to_ktime(now);
}

static int arm_locked(struct apci_sleeper *sleeper)
{
	struct apci_context *ctx = sleeper->ctx;
	int ret;

	if (*place_of(sleeper))
		return -EBUSY;
	ret = sleeper->line ? take_line(ctx, sleeper->line) : apci_reply_state_locked(ctx);
	if (ret != -EAGAIN)
		return ret;
	if (sleeper->deadline_ns < KTIME_MAX) {
		ktime_t left = ktime_sub(sleeper->deadline_ns, callers_time());

		if (left <= 0)
			return -ETIME;
		hrtimer_start(&sleeper->timer, left, HRTIMER_MODE_REL);
	}
	*place_of(sleeper) = sleeper;
	return -EAGAIN;
}

/* Returns -EAGAIN if it is armed, and otherwise the result, without waking it. */
int apci_sleeper_arm(struct apci_sleeper *sleeper)
{
	struct apci_device *adev = sleeper->ctx->adev;
	int ret;

	spin_lock_irq(&adev->lock);
	ret = arm_locked(sleeper);
	spin_unlock_irq(&adev->lock);
	return ret;
}

/* False if it is not armed, as when it has been woken. */
bool apci_sleeper_disarm(struct apci_sleeper *sleeper)
{
	struct apci_device *adev = sleeper->ctx->adev;
	bool armed;

	spin_lock_irq(&adev->lock);
	armed = *place_of(sleeper) == sleeper;
	if (armed)
		*place_of(sleeper) = NULL;
	spin_unlock_irq(&adev->lock);
	return armed;
}

/* For the line, or with NULL for a reply. */
int apci_sleep(struct apci_context *ctx, struct apci_line *line, u64 deadline_ns)
{
	struct apci_sleeper sleeper = { .ctx = ctx, .line = line, .deadline_ns = deadline_ns };
	int ret;

	init_completion(&sleeper.woken);
	hrtimer_init_on_stack(&sleeper.timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	sleeper.timer.function = apci_sleeper_expire;

	ret = apci_sleeper_arm(&sleeper);
	if (ret == -EAGAIN) {
		wait_for_completion_interruptible(&sleeper.woken);
		ret = apci_sleeper_disarm(&sleeper) ? -ERESTARTNOHAND : sleeper.result;
		hrtimer_cancel(&sleeper.timer);
	}
	destroy_hrtimer_on_stack(&sleeper.timer);
	return ret;
}
