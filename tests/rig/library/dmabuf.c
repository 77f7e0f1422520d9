/* SPDX-License-Identifier: MIT */
/* Importing and exporting dma-bufs. */
#include "rig/library/guest.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xf86drm.h>

/* Whole pages, but not a size that the library would choose. */
#define SIZE ((size_t)77 * 4096)

static void increment(struct fixture *f, accel_buffer *buffer)
{
	accel_bindings first = { sizeof(first), &(accel_slice){ buffer, 0, 8 }, 1 };

	CHECK_OK(accel_submit_slices(f->queue, fixture_thunk(f, "increment", "-> s64[]", NULL),
				     &first, NULL));
	fixture_finish(f);
}

/* The device reads and writes what the exporter sees, after the fd has been closed. */
static void check_import(const char *device, int fd)
{
	unsigned char *theirs = map_shared(fd, SIZE);
	unsigned char *bytes = random_bytes(SIZE);
	accel_buffer *imported;
	accel_buffer *copy;
	struct fixture f;

	fixture_open_named(&f, device, NULL);
	imported = import(&f, fd);
	close(fd);
	CHECK_EQ(accel_buffer_size(imported), SIZE);
	memcpy(theirs, bytes, SIZE);
	copy = fixture_buffer(&f, NULL, SIZE);
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(copy), WHOLE(imported), NULL));
	CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ imported, 1, SIZE - 1 }, "x", 1, NULL));
	fixture_finish(&f);
	CHECK(!memcmp(accel_buffer_data(copy), bytes, SIZE));
	memset(bytes + 1, 'x', SIZE - 1);
	CHECK(!memcmp(theirs, bytes, SIZE) && !memcmp(accel_buffer_data(imported), bytes, SIZE));
	fixture_close(&f);
	munmap(theirs, SIZE);
	free(bytes);
}

TEST_ON_BOTH(dmabuf, a_heaps_buffer_is_imported)
{
	check_import(device, make_heap_buffer(SIZE, O_RDWR));
}

TEST_ON_BOTH(dmabuf, a_udmabuf_is_imported)
{
	check_import(device, make_udmabuf(SIZE));
}

TEST_ON_BOTH(dmabuf, another_drivers_buffer_is_imported)
{
	struct vgem vgem = vgem_make(SIZE);

	close(vgem.card);
	check_import(device, vgem.dmabuf);
}

TEST_ON_BOTH(dmabuf, another_driver_imports_an_export)
{
	int card = open("/dev/dri/card0", O_RDWR | O_CLOEXEC);
	struct statfs system;
	accel_buffer *buffer;
	unsigned char *view;
	struct fixture f;
	uint32_t handle;
	int fd;

	fixture_open_named(&f, device, NULL);
	buffer = fixture_create(&f, SIZE, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	CHECK_OK(accel_buffer_export_dmabuf(buffer, &fd));
	CHECK(!fstatfs(fd, &system) && system.f_type == DMA_BUF_MAGIC);
	CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
	CHECK(!drmPrimeFDToHandle(card, fd, &handle));
	close(fd);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "y", 1, NULL));
	fixture_finish(&f);
	fixture_close(&f);

	/* Only the other driver holds it now. */
	CHECK(!drmPrimeHandleToFD(card, handle, DRM_CLOEXEC | DRM_RDWR, &fd));
	view = map_shared(fd, SIZE);
	CHECK(view[0] == 'y' && view[SIZE - 1] == 'y');
	munmap(view, SIZE);
	close(fd);
	close(card);
}

/* Either way round, and so with a memfd as well as a dma-buf. */
TEST_ON_BOTH(dmabuf, the_two_kinds_of_device_share_one_copy)
{
	accel_buffer *original;
	struct fixture f[2];
	int fd;

	fixture_open_named(&f[0], device, MODULE_PATH("probe"));
	fixture_open_named(&f[1], strcmp(device, DRM) ? DRM : "soft", MODULE_PATH("probe"));
	original = fixture_create(&f[0], 8, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	VALUES(original)[0] = 40;
	CHECK_OK(accel_buffer_export(original, &fd));
	increment(&f[0], original);
	increment(&f[1], import(&f[1], fd));
	CHECK_EQ(VALUES(original)[0], 42);
	close(fd);
	fixture_close(&f[0]);
	fixture_close(&f[1]);
}

/* The kernel gives them all one handle, which the first to go must not close. */
TEST_ON_BOTH(dmabuf, imports_of_the_same_memory_end_separately)
{
	accel_buffer *buffers[3];
	struct fixture f;
	int fd;

	fixture_open_named(&f, device, MODULE_PATH("probe"));
	CHECK_OK(accel_buffer_create(
		f.device,
		ACCEL_DESC(accel_buffer_desc, .size = 8, .flags = ACCEL_BUFFER_EXPORTABLE),
		&buffers[0]));
	VALUES(buffers[0])[0] = 0;
	CHECK_OK(accel_buffer_export_dmabuf(buffers[0], &fd));
	for (int i = 1; i < 3; i++)
		CHECK_OK(accel_buffer_import(f.device, fd, NULL, &buffers[i]));
	close(fd);
	for (int i = 0; i < 3; i++) {
		/* A restart hands every arena to the device again. */
		CHECK_OK(accel_device_restart(f.device));
		increment(&f, buffers[i]);
		CHECK_EQ(VALUES(buffers[i])[0], i + 1);
		CHECK_OK(accel_buffer_destroy(buffers[i]));
		EVENTUALLY(memory_info(f.device).arena_count == (uint64_t)(2 - i));
	}
	fixture_close(&f);
}

TEST_ON_BOTH(dmabuf, one_that_is_not_open_for_writing_is_read_only)
{
	accel_buffer_info info = { sizeof(info) };
	int fd = make_heap_buffer(4096, O_RDONLY);
	static const char zeros[4096];
	accel_buffer *buffer;
	struct fixture f;

	fixture_open_named(&f, device, NULL);
	buffer = import(&f, fd);
	CHECK_OK(accel_buffer_get_info(buffer, &info));
	CHECK_EQ(info.flags, ACCEL_BUFFER_READ_ONLY);
	CHECK_FAILS(accel_submit_fill(f.queue, WHOLE(buffer), "x", 1, NULL),
		    ACCEL_PERMISSION_DENIED, "read-only");
	CHECK_FAILS(accel_submit_write(f.queue, WHOLE(buffer), zeros, NULL),
		    ACCEL_PERMISSION_DENIED, "read-only");
	CHECK_FAILS(accel_buffer_begin_access(buffer, ACCEL_ACCESS_READ_WRITE, 0),
		    ACCEL_PERMISSION_DENIED, "read-only");
	CHECK(fixture_holds(&f, WHOLE(buffer), zeros));
	close(fd);
	fixture_close(&f);
}

TEST(dmabuf, a_read_only_buffer_is_never_exported_writable)
{
	const uint32_t flags = ACCEL_BUFFER_EXPORTABLE | ACCEL_BUFFER_READ_ONLY;
	struct fixture soft;
	struct fixture drm;
	int fd;

	fixture_open_named(&soft, "soft", NULL);
	fixture_open_named(&drm, DRM, NULL);
	CHECK_FAILS(accel_buffer_export_dmabuf(fixture_create(&soft, 8, 0, flags), &fd),
		    ACCEL_FAILED_PRECONDITION, "read-only memfd");
	CHECK_EQ(fd, -1);
	CHECK_OK(accel_buffer_export_dmabuf(fixture_create(&drm, 8, 0, flags), &fd));
	CHECK(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, fd, 0) == MAP_FAILED);
	close(fd);
	fixture_close(&soft);
	fixture_close(&drm);
}

TEST(dmabuf, what_udmabuf_refuses_is_explained)
{
	int fd = memfd_create("odd", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	accel_buffer *buffer;
	struct fixture f;

	fixture_open_named(&f, DRM, NULL);
	CHECK(!ftruncate(fd, 9) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	CHECK_FAILS(accel_buffer_import(f.device, fd, NULL, &buffer), ACCEL_INVALID_ARGUMENT,
		    "whole pages of 4096 bytes, and this has 9");
	CHECK(!ftruncate(fd, 1 << 30));
	CHECK_FAILS(accel_buffer_import(f.device, fd, NULL, &buffer), ACCEL_RESOURCE_EXHAUSTED,
		    "udmabuf.size_limit_mb");
	close(fd);
	fixture_close(&f);
}

TEST_ON_BOTH(dmabuf, no_fd_or_mapping_is_left)
{
	size_t fds = count_fds(getpid());
	int heap = make_heap_buffer(SIZE, O_RDWR);
	struct fixture f;
	int fd;

	fixture_open_named(&f, device, NULL);
	import(&f, heap);
	CHECK_OK(
		accel_buffer_export_dmabuf(fixture_create(&f, 8, 0, ACCEL_BUFFER_EXPORTABLE), &fd));
	CHECK(count_mappings(getpid(), "/dmabuf") > 0);
	close(fd);
	close(heap);
	fixture_close(&f);
	/* This thread may have got its ring meanwhile. */
	CHECK(count_fds(getpid()) <= fds + 1);
	CHECK_EQ(count_mappings(getpid(), "/dmabuf") + count_mappings(getpid(), NODE_PATH), 0);
}
