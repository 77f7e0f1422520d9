/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The reference DRM accel driver. <accel/drm.h> is its contract with user space, and
 * <accel/pci.h> that with the device, whose registers only device.c touches.
 *
 * Locks, outermost first: files_lock, a context's mutex, reset_lock, lock.
 */
#ifndef APCI_H
#define APCI_H

#include <accel/drm.h>
#include <accel/pci.h>
#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <linux/completion.h>
#include <linux/hrtimer.h>
#include <linux/pci.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

struct dma_buf;
struct dma_buf_attachment;
struct eventfd_ctx;
struct io_uring_cmd;
struct poll_table_struct;

struct apci_device {
	struct drm_device drm;
	void __iomem *doorbell;
	struct accel_pci_bar __iomem *bar;
	int irq;

	struct mutex files_lock; /* protects files */
	struct list_head files;

	struct mutex reset_lock; /* held over a reset, a ping or a start, and protects these */
	struct delayed_work heartbeat;
	struct list_head stranded; /* bindings that a wedged device may still use */
	bool wedged;		   /* the last reset failed */
	u32 resets;

	spinlock_t lock; /* protects these, and all that the interrupt touches in a context */
	struct apci_context *slots[ACCEL_PCI_CONTEXTS];
	wait_queue_head_t slot_freed;
	u32 event_tail;
	bool gone; /* written under reset_lock too */
};

struct apci_bo {
	struct drm_gem_object base;
	struct page **pages; /* one or the other */
	struct dma_buf *imported;
	int node;
};

/* A GEM object's memory while the device may use it. */
struct apci_binding {
	struct apci_bo *bo;
	struct dma_buf_attachment *attachment; /* if the object is imported */
	struct sg_table *sgt;
	u64 size;
	bool writable;
	struct accel_pci_run *runs; /* until the request's reply */
	dma_addr_t runs_address;
	u32 run_count;
	struct list_head stranded;
};

/* A thread in an ioctl, or an io_uring command, that waits for a reply or for a queue's line. */
struct apci_sleeper {
	struct apci_context *ctx;
	struct apci_line *line; /* NULL for a reply */
	u64 deadline_ns;
	struct hrtimer timer;
	int result;
	struct io_uring_cmd *cmd;
	struct completion woken; /* without cmd */
	void __user *reply;	 /* with cmd */
};

struct apci_line {
	struct apci_sleeper *sleeper;
	struct eventfd_ctx *waiter;
	struct eventfd_ctx *poll;
	bool raised;
};

/* The request that is with the device, and what becomes the context's if it succeeds. */
struct apci_request {
	bool sent;
	u32 op;
	u32 id;
	struct apci_binding *binding;
	struct eventfd_ctx *waiter;
	struct eventfd_ctx *poll;
};

/* One for each open file. */
struct apci_context {
	struct apci_device *adev;
	struct list_head file;

	struct mutex mutex; /* held over a start, a stop, a send or a receive, and protects these */
	bool started;
	struct apci_request request;
	struct apci_binding *page;
	struct xarray arenas; /* bindings, by id */

	/* The device's lock protects the rest. */
	int slot;     /* -1 when the device can touch none of its memory */
	bool running; /* it takes requests and doorbells */
	u32 end;
	u32 code;
	bool replied;
	struct accel_pci_reply reply;
	struct apci_sleeper *receiver;
	wait_queue_head_t readable;
	struct eventfd_ctx *service;
	u64 busy_ns; /* of the runs that have ended */
	u64 doorbells;
	u64 wakeups;
	struct apci_line lines[DRM_ACCEL_MAX_QUEUES];
};

static inline struct apci_device *to_apci(struct drm_device *drm)
{
	return container_of(drm, struct apci_device, drm);
}

static inline struct apci_bo *to_apci_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct apci_bo, base);
}

/* device.c. Those named _locked need the device's lock. */
int apci_device_init(struct apci_device *adev);
void apci_device_halt(struct apci_device *adev);
void apci_device_debugfs(struct apci_device *adev);
int apci_device_start(struct apci_context *ctx);
int apci_device_stop(struct apci_context *ctx);
int apci_device_send(struct apci_context *ctx, const struct accel_pci_request *request,
		     const struct apci_binding *binding);
void apci_device_ring_locked(struct apci_context *ctx, u32 index);
u64 apci_device_busy_locked(struct apci_context *ctx);

/* gem.c */
int apci_gem_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int apci_gem_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
struct drm_gem_object *apci_gem_import(struct drm_device *drm, struct dma_buf *dmabuf);
struct sg_table *apci_gem_sg_table(struct drm_gem_object *obj);
bool apci_gem_read_only(const struct apci_bo *bo);

/* binding.c */
struct apci_binding *apci_bind(struct drm_file *file, u32 handle, u64 size, bool writable);
void apci_binding_drop_runs(struct apci_binding *binding);
void apci_unbind(struct apci_binding *binding);

/* context.c */
int apci_context_open(struct drm_device *drm, struct drm_file *file);
void apci_context_close(struct drm_device *drm, struct drm_file *file);
void apci_context_evict(struct apci_context *ctx);
void apci_context_fdinfo(struct drm_printer *p, struct drm_file *file);
int apci_start_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int apci_stop_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

/* control.c */
int apci_send_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int apci_receive_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
__poll_t apci_poll(struct file *filp, struct poll_table_struct *table);
int apci_reply_state_locked(struct apci_context *ctx);
void apci_reply_notify_locked(struct apci_context *ctx);
int apci_reply_take(struct apci_context *ctx, void __user *to);

/* queue.c */
int apci_queue_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int apci_queue_act(struct apci_context *ctx, const struct drm_accel_queue *args,
		   struct apci_line **line);
void apci_line_raise_locked(struct apci_line *line);
void apci_line_connect(struct apci_context *ctx, u32 index, struct eventfd_ctx *waiter,
		       struct eventfd_ctx *poll);
void apci_eventfd_put(struct eventfd_ctx *event);

/* sleep.c */
int apci_sleep(struct apci_context *ctx, struct apci_line *line, u64 deadline_ns);
int apci_sleeper_arm(struct apci_sleeper *sleeper);
bool apci_sleeper_disarm(struct apci_sleeper *sleeper);
enum hrtimer_restart apci_sleeper_expire(struct hrtimer *timer);
void apci_wake_locked(struct apci_sleeper *sleeper, int result);

/* uring.c */
int apci_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
void apci_uring_wake(struct io_uring_cmd *cmd);

#endif
