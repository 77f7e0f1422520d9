/* SPDX-License-Identifier: MIT */
/* The library on a real kernel. These tests run only in the guest of tests/rig/boot. */
#ifndef RIG_LIBRARY_GUEST_H
#define RIG_LIBRARY_GUEST_H

#include "faults/system.h"

#define NODE_PATH "/dev/accel/accel0"
#define DRM "drm:" NODE_PATH
#define DEVICE_NODE 1

/* Two tests with one body, which gets the device's name. */
#define TEST_ON_BOTH(suite, name)             \
	static void name(const char *device); \
	TEST(suite, name##_on_soft)           \
	{                                     \
		name("soft");                 \
	}                                     \
	TEST(suite, name##_on_drm)            \
	{                                     \
		name(DRM);                    \
	}                                     \
	static void name(const char *device)

/* How many ioctls with this number the process has made so far. */
size_t count_ioctls(unsigned long request);

/* dma-bufs, zeroed, from each kind of exporter. */
int make_heap_buffer(size_t size, int access);
int make_udmabuf(size_t size);

/* Another driver's buffer. */
struct vgem {
	int card;
	uint32_t handle;
	int dmabuf;
};

struct vgem vgem_make(size_t size);
void vgem_close(struct vgem vgem);

/* Has that driver start work on it, which ends at vgem_finish(). */
uint32_t vgem_start(struct vgem vgem, bool writes);
void vgem_finish(struct vgem vgem, uint32_t fence);

/* The exporter's own view, for munmap(). */
unsigned char *map_shared(int fd, size_t size);

/* The fixture releases it. */
accel_buffer *import(struct fixture *f, int fd);

#endif
