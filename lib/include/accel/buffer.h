/* SPDX-License-Identifier: MIT */
/* A buffer: one contiguous block of memory that a device can work on. */
#ifndef ACCEL_BUFFER_H
#define ACCEL_BUFFER_H

#include <accel/base.h>

#define ACCEL_BUFFER_ALIGNMENT 128
#define ACCEL_MAX_ALIGNMENT (2u << 20)

/* Where a buffer lives. */
typedef uint32_t accel_scope;

enum {
	/* Mapped on both sides, so nothing needs copying. TVM's "global". */
	ACCEL_SCOPE_SHARED,
	/* The device's own memory, which only transfers reach. TVM's "global.ddr". */
	ACCEL_SCOPE_DEVICE,
	/* The same, but on the chip, and small. TVM's "global.vtcm". */
	ACCEL_SCOPE_SCRATCH,
	/* As shared, but outside the device's memory limit: for data that is parked on the host. */
	ACCEL_SCOPE_HOST,
};

enum {
	/* Only the host writes it. The device's mapping forbids even a stray store. */
	ACCEL_BUFFER_READ_ONLY = 1 << 0,
	/* In the device scope: it also has a host mirror, for accel_submit_sync(). */
	ACCEL_BUFFER_MIRRORED = 1 << 1,
	/* A temporary, from a pool that keeps its memory until accel_device_trim(). */
	ACCEL_BUFFER_WORKSPACE = 1 << 2,
	/* For accel_buffer_export() and accel_buffer_freeze(). It has an arena to itself. */
	ACCEL_BUFFER_EXPORTABLE = 1 << 3,
};

typedef struct accel_buffer_desc {
	size_t struct_size;
	uint64_t size;		  /* may be 0 */
	const accel_shape *shape; /* instead of size */
	accel_scope scope;
	uint32_t flags;	    /* ACCEL_BUFFER_* */
	uint64_t alignment; /* a power of two. Default, and least: ACCEL_BUFFER_ALIGNMENT */
} accel_buffer_desc;

typedef struct accel_buffer_info {
	size_t struct_size;
	accel_scope scope;
	uint32_t flags;
	/* The largest page that its arena has obtained so far, or 0 if the host does not map it. */
	uint64_t page_size;
} accel_buffer_info;

/* Part of a buffer. */
typedef struct accel_slice {
	accel_buffer *buffer;
	uint64_t offset;
	uint64_t size;
} accel_slice;

/* Takes "shared", "device", "scratch", "host" and TVM's names. NULL and "" are "global". */
ACCEL_API accel_status accel_scope_parse(const char *name, accel_scope *scope);

/* The contents are unspecified. This asks the device for something only when it needs an arena. */
ACCEL_API accel_status accel_buffer_create(accel_device *device, const accel_buffer_desc *desc,
					   accel_buffer **buffer);

/*
 * Never blocks. The memory is reused only after the work that was submitted with it. It fails, and
 * does nothing, for a buffer that has just been destroyed or a pointer that is no buffer.
 */
ACCEL_API accel_status accel_buffer_destroy(accel_buffer *buffer);

/*
 * Creating and destroying in a queue's order: the first may hand out memory that the second has
 * taken back while the queue's earlier work still uses it. So the host and other queues may touch
 * the new buffer only after accel_queue_fence(), as it is now, has ended.
 */
ACCEL_API accel_status accel_queue_alloc(accel_queue *queue, const accel_buffer_desc *desc,
					 accel_buffer **buffer);
ACCEL_API accel_status accel_queue_free(accel_queue *queue, accel_buffer *buffer);

/*
 * The host's view, or the mirror, or NULL if there is neither. A submit publishes the host's
 * writes to the device, and a wait the device's to the host.
 */
ACCEL_API void *accel_buffer_data(const accel_buffer *buffer);

ACCEL_API uint64_t accel_buffer_size(const accel_buffer *buffer);

/* All of it. */
ACCEL_API accel_slice accel_buffer_slice(accel_buffer *buffer);

/*
 * Makes an ACCEL_BUFFER_EXPORTABLE buffer read-only for good, at the same address and with no copy.
 * No graph may name it, the queues that have used it must be idle, and no other call may have it.
 */
ACCEL_API accel_status accel_buffer_freeze(accel_buffer *buffer);

/* For diagnosis: it reads /proc. */
ACCEL_API accel_status accel_buffer_get_info(const accel_buffer *buffer, accel_buffer_info *info);

/* A new close-on-exec fd for an ACCEL_BUFFER_EXPORTABLE buffer. It outlasts the buffer. */
ACCEL_API accel_status accel_buffer_export(accel_buffer *buffer, int *fd);

/* The same, but always a dma-buf. On a device whose memory is memfds, that takes /dev/udmabuf. */
ACCEL_API accel_status accel_buffer_export_dmabuf(accel_buffer *buffer, int *fd);

/*
 * A buffer on the memory of such an fd or of any dma-buf. The fd stays the caller's. desc may be
 * NULL, and a size of 0 means all of it. What is read-only cannot be written, by the host either.
 */
ACCEL_API accel_status accel_buffer_import(accel_device *device, int fd,
					   const accel_buffer_desc *desc, accel_buffer **buffer);

typedef uint32_t accel_access;

enum {
	ACCEL_ACCESS_READ = 1,
	ACCEL_ACCESS_READ_WRITE = 3,
};

/*
 * These go around any use of a buffer that is a dma-buf, and do nothing for another. The first
 * waits for other drivers' work on it, and both have its exporter see to the CPU's caches.
 * Transfers need neither.
 */
ACCEL_API accel_status accel_buffer_begin_access(accel_buffer *buffer, accel_access access,
						 uint64_t timeout_ns);
ACCEL_API accel_status accel_buffer_end_access(accel_buffer *buffer, accel_access access);

#endif
