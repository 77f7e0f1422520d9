/* SPDX-License-Identifier: MIT */
/* What the guest's kernel shows of the driver, and other drivers' buffers. */
#include "rig/driver/client.h"

#include <limits.h>
#include <linux/dma-heap.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>

bool readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, 0) == 1;
}

static int open_path(int flags, const char *format, va_list args)
{
	char path[PATH_MAX];
	int fd;

	vsnprintf(path, sizeof(path), format, args);
	fd = open(path, flags);
	if (fd < 0)
		FAIL("cannot open %s: %m", path);
	return fd;
}

const char *read_text(const char *format, ...)
{
	static char text[16384];
	size_t size = 0;
	va_list args;
	ssize_t got;
	int fd;

	va_start(args, format);
	fd = open_path(O_RDONLY, format, args);
	va_end(args);
	while ((got = read(fd, text + size, sizeof(text) - 1 - size)) > 0)
		size += (size_t)got;
	text[size] = '\0';
	close(fd);
	return text;
}

void write_text(const char *text, const char *format, ...)
{
	va_list args;
	int fd;

	va_start(args, format);
	fd = open_path(O_WRONLY, format, args);
	va_end(args);
	CHECK_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

const char *pci_address(void)
{
	static char path[PATH_MAX];

	if (!path[0])
		CHECK(realpath("/sys/class/accel/accel0/device", path));
	return basename(path);
}

bool holds_a_dmabuf(void)
{
	return strstr(read_text("/sys/kernel/debug/dma_buf/bufinfo"), pci_address());
}

int heap_buffer(uint64_t size, int access)
{
	struct dma_heap_allocation_data data = { .len = size, .fd_flags = (uint32_t)access };
	int heap = open("/dev/dma_heap/system", O_RDONLY);

	CHECK_EQ(call(heap, DMA_HEAP_IOCTL_ALLOC, &data), 0);
	close(heap);
	return (int)data.fd;
}

uint32_t import(int fd, int dmabuf)
{
	uint32_t handle;

	CHECK_EQ(drmPrimeFDToHandle(fd, dmabuf, &handle), 0);
	return handle;
}

uint64_t *map_foreign_arena(struct client *client)
{
	int dmabuf = heap_buffer(PAGE, O_RDWR);
	uint64_t *words = map_shared(dmabuf, 0, PAGE);
	uint32_t handle = import(client->fd, dmabuf);

	CHECK_EQ(ask(client, map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, handle, PAGE)), ACCEL_OK);
	CHECK_EQ(drmCloseBufferHandle(client->fd, handle), 0);
	close(dmabuf);
	return words;
}

void await_unused(void)
{
	EVENTUALLY(!strcmp(read_text("/sys/module/accel_pci/refcnt"), "0\n"));
}
