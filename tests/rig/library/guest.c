/* SPDX-License-Identifier: MIT */
#include "rig/library/guest.h"

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

/* Distributions do not ship vgem's header. */
#define VGEM_ATTACH DRM_IOWR(DRM_COMMAND_BASE + 1, uint32_t[4])
#define VGEM_SIGNAL DRM_IOW(DRM_COMMAND_BASE + 2, uint32_t[2])

static atomic_size_t ioctls[UINT16_MAX + 1];

/* It takes the C library's place for libaccel and libdrm too. */
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;
	void *argument;

	va_start(rest, request);
	argument = va_arg(rest, void *);
	va_end(rest);
	ioctls[(uint16_t)request]++;
	return (int)syscall(SYS_ioctl, fd, request, argument);
}

size_t count_ioctls(unsigned long request)
{
	return ioctls[(uint16_t)request];
}

int make_heap_buffer(size_t size, int access)
{
	struct dma_heap_allocation_data request = { size, .fd_flags = access | O_CLOEXEC };
	int heap = open("/dev/dma_heap/system", O_RDONLY | O_CLOEXEC);

	CHECK(heap >= 0 && !ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request));
	close(heap);
	return (int)request.fd;
}

int make_udmabuf(size_t size)
{
	int memfd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int maker = open("/dev/udmabuf", O_RDWR | O_CLOEXEC);
	int fd;

	CHECK(!ftruncate(memfd, (off_t)size) && !fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	fd = ioctl(maker, UDMABUF_CREATE,
		   &(struct udmabuf_create){ memfd, UDMABUF_FLAGS_CLOEXEC, 0, size });
	CHECK(fd >= 0);
	close(maker);
	close(memfd);
	return fd;
}

struct vgem vgem_make(size_t size)
{
	struct drm_mode_create_dumb dumb = { .height = size / 4096, .width = 1024, .bpp = 32 };
	struct vgem vgem = { open("/dev/dri/card0", O_RDWR | O_CLOEXEC) };

	CHECK(!drmIoctl(vgem.card, DRM_IOCTL_MODE_CREATE_DUMB, &dumb) && dumb.size == size);
	vgem.handle = dumb.handle;
	CHECK(!drmPrimeHandleToFD(vgem.card, vgem.handle, DRM_CLOEXEC | DRM_RDWR, &vgem.dmabuf));
	return vgem;
}

void vgem_close(struct vgem vgem)
{
	close(vgem.dmabuf);
	close(vgem.card);
}

uint32_t vgem_start(struct vgem vgem, bool writes)
{
	uint32_t handle_flags_fence[4] = { vgem.handle, writes };

	CHECK(!drmIoctl(vgem.card, VGEM_ATTACH, handle_flags_fence));
	return handle_flags_fence[2];
}

void vgem_finish(struct vgem vgem, uint32_t fence)
{
	CHECK(!drmIoctl(vgem.card, VGEM_SIGNAL, (uint32_t[2]){ fence }));
}

unsigned char *map_shared(int fd, size_t size)
{
	void *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(view != MAP_FAILED);
	return view;
}

accel_buffer *import(struct fixture *f, int fd)
{
	CHECK_OK(accel_buffer_import(f->device, fd, NULL, &f->buffers[f->buffer_count]));
	return f->buffers[f->buffer_count++];
}
