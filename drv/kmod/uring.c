// SPDX-License-Identifier: GPL-2.0 OR MIT
/* SEND, RECEIVE and QUEUE as io_uring commands. None needs a worker thread. */
#include "apci.h"

#include <drm/drm_drv.h>
#include <linux/io_uring/cmd.h>

static struct apci_sleeper **sleeper_of(struct io_uring_cmd *cmd)
{
	return (struct apci_sleeper **)cmd->pdu;
}

static void finish(struct io_uring_cmd *cmd, int result, unsigned int issue_flags)
{
	struct apci_sleeper *sleeper = *sleeper_of(cmd);

	hrtimer_cancel(&sleeper->timer);
	if (!result && !sleeper->line)
		result = apci_reply_take(sleeper->ctx, sleeper->reply);
	/* First, since a cancellation may look at the sleeper until then. */
	io_uring_cmd_done(cmd, result, 0, issue_flags);
	kfree(sleeper);
}

/* In the submitter's task, which has the memory for a reply, unless that task is exiting. */
static void woken(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct apci_sleeper *sleeper = *sleeper_of(cmd);
	bool dead = issue_flags & IO_URING_F_TASK_DEAD;

	/* The line is then for the next wait to see. */
	if (dead && sleeper->line && !sleeper->result) {
		spin_lock_irq(&sleeper->ctx->adev->lock);
		apci_line_raise_locked(sleeper->line);
		spin_unlock_irq(&sleeper->ctx->adev->lock);
	}
	finish(cmd, dead ? -ECANCELED : sleeper->result, issue_flags);
}

void apci_uring_wake(struct io_uring_cmd *cmd)
{
	io_uring_cmd_complete_in_task(cmd, woken);
}

static int defer(struct io_uring_cmd *cmd, const struct apci_sleeper *wanted,
		 unsigned int issue_flags)
{
	struct apci_sleeper *sleeper = kmemdup(wanted, sizeof(*wanted), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!sleeper)
		return -ENOMEM;
	sleeper->cmd = cmd;
	hrtimer_init(&sleeper->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	sleeper->timer.function = apci_sleeper_expire;
	*sleeper_of(cmd) = sleeper;

	/* Before it can be woken. From here on only io_uring_cmd_done() may end the command. */
	io_uring_cmd_mark_cancelable(cmd, issue_flags);
	ret = apci_sleeper_arm(sleeper);
	if (ret != -EAGAIN)
		finish(cmd, ret, issue_flags);
	return -EIOCBQUEUED;
}

static int run(struct io_uring_cmd *cmd, void *args, unsigned int issue_flags)
{
	struct drm_file *file = cmd->file->private_data;
	struct apci_sleeper sleeper = { .ctx = file->driver_priv };
	const struct drm_accel_receive *receive = args;
	const struct drm_accel_queue *queue = args;
	int ret;

	switch (cmd->cmd_op) {
	case DRM_IOCTL_ACCEL_SEND:
		/* An exporter may wait for its own work, and a command cannot be restarted. */
		ret = apci_send_ioctl(file->minor->dev, args, file);
		return ret == -ERESTARTSYS ? -EINTR : ret;
	case DRM_IOCTL_ACCEL_RECEIVE:
		if (receive->flags || receive->pad)
			return -EINVAL;
		sleeper.reply = u64_to_user_ptr(receive->reply);
		sleeper.deadline_ns = DRM_ACCEL_FOREVER;
		return defer(cmd, &sleeper, issue_flags);
	default:
		ret = apci_queue_act(sleeper.ctx, queue, &sleeper.line);
		sleeper.deadline_ns = queue->deadline_ns;
		return ret || !sleeper.line ? ret : defer(cmd, &sleeper, issue_flags);
	}
}

int apci_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct drm_file *file = cmd->file->private_data;
	const u64 *words;
	union {
		struct drm_accel_send send;
		struct drm_accel_receive receive;
		struct drm_accel_queue queue;
	} args;

	if (issue_flags & IO_URING_F_CANCEL) {
		if (apci_sleeper_disarm(*sleeper_of(cmd)))
			finish(cmd, -ECANCELED, issue_flags);
		return 0;
	}
	if (drm_dev_is_unplugged(file->minor->dev))
		return -ENODEV;
	if (cmd->cmd_op != DRM_IOCTL_ACCEL_SEND && cmd->cmd_op != DRM_IOCTL_ACCEL_RECEIVE &&
	    cmd->cmd_op != DRM_IOCTL_ACCEL_QUEUE)
		return -ENOTTY;

	words = io_uring_sqe_cmd(cmd->sqe);
	if (READ_ONCE(words[1]) || cmd->flags & IORING_URING_CMD_FIXED)
		return -EINVAL;
	if (copy_from_user(&args, u64_to_user_ptr(READ_ONCE(words[0])), _IOC_SIZE(cmd->cmd_op)))
		return -EFAULT;
	return run(cmd, &args, issue_flags);
}
