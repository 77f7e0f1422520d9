/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The kernel interface: a DRM accel node, /dev/accel/accelN.
 *
 * Each open file is one context of the device, which reaches only the memory that was sent to it.
 * A context is stopped at first. START makes it run, a fault ends it, and STOP makes it stopped
 * again. GEM objects and their mappings belong to the file, and outlast all three.
 *
 * Padding and unknown flags must be 0, or the call fails with EINVAL. A bad pointer gives EFAULT,
 * and an unknown GEM handle ENOENT. Once the device is removed, it touches no memory, every call
 * fails with ENODEV, as do those that were waiting, and mappings stay usable.
 *
 * SEND, RECEIVE and QUEUE are also IORING_OP_URING_CMD commands. The entry's cmd_op is the ioctl's
 * number, its first 8 command bytes (addr3) hold the address of the argument, and the next 8 are
 * 0. The argument must stay in place until the completion, whose res is 0 or a negative errno.
 * IORING_OP_ASYNC_CANCEL and linked timeouts do not reach a driver, so they end no command.
 * Closing the ring does, with ECANCELED. One whose thread has exited waits on, and then fails with
 * ECANCELED and leaves the reply or the raised line for the next. Linux 6.12 reads the command
 * bytes of a linked or drained entry only when its turn comes, so give such an entry IOSQE_ASYNC,
 * or do not reuse it until then. An ioctl that waits fails with EINTR if a handler runs.
 */
#ifndef ACCEL_DRM_H
#define ACCEL_DRM_H

#ifdef __KERNEL__
#include <uapi/drm/drm.h>
#else
#include <libdrm/drm.h>
#endif

/* What drmGetVersion() gives. The minor version grows with additions. */
#define DRM_ACCEL_NAME "libaccel"
#define DRM_ACCEL_MAJOR 1
#define DRM_ACCEL_MINOR 0

/* As in <accel/control.h>. */
#define DRM_ACCEL_REQUEST_SIZE 64
#define DRM_ACCEL_REPLY_SIZE 512
#define DRM_ACCEL_MAX_QUEUES 1024

struct drm_accel_info {
	__s32 node;	/* out: the device's NUMA node, or -1 */
	__u32 contexts; /* out: how many can run at once */
	__u32 resets;	/* out: how often the driver has reset a hung device */
	__u32 pad;
};

/*
 * Makes a zeroed object, whose pages are all taken at once and never move. ENOMEM if there are too
 * few. DRM_IOCTL_GEM_CLOSE drops the handle, and the pages last while the device or a mapping has
 * them. DRM_IOCTL_PRIME_HANDLE_TO_FD exports an object, and DRM_IOCTL_PRIME_FD_TO_HANDLE imports
 * any dma-buf. As on all DRM nodes, a file has one handle for a dma-buf however often it imports
 * it, and one GEM_CLOSE drops that; and an object has one dma-buf, so its first export decides
 * whether that is open for writing. The pages count against the caller's memory cgroup.
 */
struct drm_accel_gem_create {
	__u64 size;   /* not 0; out: rounded up to pages */
	__s32 node;   /* the NUMA node to prefer, which must be online, or -1 for the device's */
	__u32 flags;  /* none yet */
	__u32 handle; /* out */
	__u32 pad;
};

/*
 * Another driver's memory, or another file's read-only export. Map it through its dma-buf: it has
 * no offset, and its node is -1. Its exporter pins it, or refuses to, at the SEND that uses it.
 */
#define DRM_ACCEL_GEM_IMPORTED (1u << 0)
/* Imported from a dma-buf that is not open for writing. The device may only read it. */
#define DRM_ACCEL_GEM_READ_ONLY (1u << 1)

struct drm_accel_gem_info {
	__u32 handle;
	__u32 flags;  /* out: DRM_ACCEL_GEM_* */
	__u64 size;   /* out */
	__u64 offset; /* out: for mmap() of this file, which must be MAP_SHARED */
	__s32 node;   /* out: the NUMA node that holds every page, or -1 */
	__u32 pad;
};

/*
 * Starts a fresh context, which has no objects and expects a HELLO. EBUSY unless it is stopped,
 * EUSERS if the device has no free context, and EIO if the device is hung and a reset did not help.
 */
struct drm_accel_start {
	__s32 service_fd; /* an eventfd, which is signalled for the service line until STOP */
	__u32 pad;
};

#define DRM_ACCEL_END_STOPPED 0 /* it ran until this call, or had not started */
#define DRM_ACCEL_END_CRASHED 1 /* code is a signal's number; see the device page's record */
#define DRM_ACCEL_END_EXITED 2	/* code is an exit status */
#define DRM_ACCEL_END_RESET 3	/* the whole device hung, and was reset */

/*
 * Stops the context in any state, whatever it is running, and says how it had ended. It returns
 * only when the device can touch none of the context's memory, and signals do not interrupt it.
 * A request in progress is dropped, and a waiting RECEIVE fails. Closing the file does the same.
 * EIO if the device is hung and a reset did not help: then the memory stays pinned, the device may
 * yet write to it, and a later STOP tries again.
 */
struct drm_accel_stop {
	__u32 end;  /* out: DRM_ACCEL_END_* */
	__u32 code; /* out */
	__u64 pad;
};

/*
 * Hands the device a struct accel_request, and does not wait. EBUSY until the previous one's reply
 * has been received, and EPIPE unless the context runs. After a failure there is no reply.
 *
 * These take the first `size` bytes of a GEM object, which are at least 1 and at most all:
 *
 *   HELLO        the device page. It is pinned until STOP, and a second HELLO gives EEXIST.
 *   ARENA_MAP    the memory of a SHARED or a READ_ONLY arena; the device cannot write the latter.
 *                It is pinned until the reply to a successful ARENA_UNMAP is received, or STOP.
 *                EACCES for a SHARED one in DRM_ACCEL_GEM_READ_ONLY memory (likewise for HELLO),
 *                and EEXIST if the id has memory already.
 *   MODULE_LOAD  the code, which the device has copied by the time that it replies.
 *
 * In any other request, handle and size are 0.
 *
 * QUEUE_CREATE takes two eventfds, each of which may be -1, and which are held until the queue is
 * destroyed or STOP. In any other request both are -1. EBADF or EINVAL if one is not an eventfd.
 */
struct drm_accel_send {
	__u8 request[DRM_ACCEL_REQUEST_SIZE];
	__u64 size;
	__u32 handle;
	__s32 waiter_fd; /* signalled when the waiter's line is raised while no WAIT sleeps on it */
	__s32 poll_fd;	 /* signalled for the poll line */
	__u32 pad;
};

/* Fail with EAGAIN instead of waiting. Only for the ioctl. */
#define DRM_ACCEL_RECEIVE_NONBLOCK (1u << 0)

/*
 * Waits for the next struct accel_reply, even if its request is still to be sent. It fails with
 * EPIPE as soon as the context does not run, which is how the host hears of a fault: STOP then
 * tells the cause. poll() finds the file readable whenever RECEIVE would not wait. EBUSY if another
 * RECEIVE is waiting.
 */
struct drm_accel_receive {
	__u64 reply; /* the address of DRM_ACCEL_REPLY_SIZE bytes */
	__u32 flags; /* DRM_ACCEL_RECEIVE_* */
	__u32 pad;
};

/* Rings the queue's doorbell. Nothing happens if the context or the queue is not there. */
#define DRM_ACCEL_QUEUE_RING (1u << 0)
/* Raises the waiter's line as the device would, which is how one thread wakes another. */
#define DRM_ACCEL_QUEUE_WAKE (1u << 1)
/*
 * Sleeps until the waiter's line is raised, and lowers it. ETIME at the deadline, and EBUSY if
 * another WAIT sleeps on this queue. A line stays raised until a WAIT sees it, so success only
 * means "look at the ring again". Lines belong to the file: a context's end neither raises them
 * nor fails a WAIT, and the thread that hears of it sends WAKE when it has dealt with it.
 */
#define DRM_ACCEL_QUEUE_WAIT (1u << 2)

#define DRM_ACCEL_FOREVER (~0ull)

/* Does what its flags say, in their order. At least one is set. */
struct drm_accel_queue {
	__u32 index;	   /* ACCEL_ID_INDEX() of the queue's id; below DRM_ACCEL_MAX_QUEUES */
	__u32 flags;	   /* DRM_ACCEL_QUEUE_* */
	__u64 deadline_ns; /* on CLOCK_MONOTONIC, or DRM_ACCEL_FOREVER; 0 without WAIT */
};

#define DRM_ACCEL_INFO 0x00
#define DRM_ACCEL_GEM_CREATE 0x01
#define DRM_ACCEL_GEM_INFO 0x02
#define DRM_ACCEL_START 0x03
#define DRM_ACCEL_STOP 0x04
#define DRM_ACCEL_SEND 0x05
#define DRM_ACCEL_RECEIVE 0x06
#define DRM_ACCEL_QUEUE 0x07

#define DRM_IOCTL_ACCEL_INFO DRM_IOWR(DRM_COMMAND_BASE + DRM_ACCEL_INFO, struct drm_accel_info)
#define DRM_IOCTL_ACCEL_GEM_CREATE \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_ACCEL_GEM_CREATE, struct drm_accel_gem_create)
#define DRM_IOCTL_ACCEL_GEM_INFO \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_ACCEL_GEM_INFO, struct drm_accel_gem_info)
#define DRM_IOCTL_ACCEL_START DRM_IOW(DRM_COMMAND_BASE + DRM_ACCEL_START, struct drm_accel_start)
#define DRM_IOCTL_ACCEL_STOP DRM_IOWR(DRM_COMMAND_BASE + DRM_ACCEL_STOP, struct drm_accel_stop)
#define DRM_IOCTL_ACCEL_SEND DRM_IOW(DRM_COMMAND_BASE + DRM_ACCEL_SEND, struct drm_accel_send)
#define DRM_IOCTL_ACCEL_RECEIVE \
	DRM_IOW(DRM_COMMAND_BASE + DRM_ACCEL_RECEIVE, struct drm_accel_receive)
#define DRM_IOCTL_ACCEL_QUEUE DRM_IOW(DRM_COMMAND_BASE + DRM_ACCEL_QUEUE, struct drm_accel_queue)

#endif
