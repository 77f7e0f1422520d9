/* SPDX-License-Identifier: MIT */
/* The CPU's access to a dma-buf: it waits for other drivers, and tells the exporter. */
#include "rig/library/guest.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SIZE ((size_t)2 << 20)
#define A_WHILE (20 * ACCEL_MILLISECOND)

static size_t syncs(void)
{
	return count_ioctls(DMA_BUF_IOCTL_SYNC);
}

TEST_ON_BOTH(access, waits_for_the_work_that_conflicts)
{
	struct vgem vgem = vgem_make(SIZE);
	uint32_t work = vgem_start(vgem, true);
	size_t before = syncs();
	accel_buffer *buffer;
	struct fixture f;

	fixture_open_named(&f, device, NULL);
	buffer = import(&f, vgem.dmabuf);
	CHECK_FAILS(accel_buffer_begin_access(buffer, ACCEL_ACCESS_READ, A_WHILE),
		    ACCEL_DEADLINE_EXCEEDED, "another driver's work");
	vgem_finish(vgem, work);
	work = vgem_start(vgem, false);
	CHECK_FAILS(accel_buffer_begin_access(buffer, ACCEL_ACCESS_READ_WRITE, 0),
		    ACCEL_DEADLINE_EXCEEDED, "another driver's work");
	CHECK_EQ(syncs() - before, 0);
	CHECK_OK(accel_buffer_begin_access(buffer, ACCEL_ACCESS_READ, 0));
	CHECK_OK(accel_buffer_end_access(buffer, ACCEL_ACCESS_READ));
	CHECK_EQ(syncs() - before, 2);
	vgem_finish(vgem, work);
	fixture_close(&f);
	vgem_close(vgem);
}

static void on_signal(int number)
{
}

TEST_IN_CHILD(access, can_be_interrupted)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT };
	struct itimerspec often = { { 0, A_WHILE }, { 0, A_WHILE } };
	struct vgem vgem = vgem_make(SIZE);
	accel_buffer *buffer;
	struct fixture f;
	timer_t timer;

	fixture_open_named(&f, DRM, NULL);
	buffer = import(&f, vgem.dmabuf);
	vgem_start(vgem, true);
	signal(SIGINT, on_signal);
	CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer) &&
	      !timer_settime(timer, 0, &often, NULL));
	CHECK_FAILS(accel_buffer_begin_access(buffer, ACCEL_ACCESS_READ, PATIENCE),
		    ACCEL_INTERRUPTED, "dma-buf");
	timer_delete(timer);
	fixture_close(&f);
}

TEST_ON_BOTH(access, a_read_waits_for_the_producer)
{
	struct vgem vgem = vgem_make(SIZE);
	unsigned char *theirs = map_shared(vgem.dmabuf, SIZE);
	uint32_t work = vgem_start(vgem, true);
	accel_fence fence;
	struct fixture f;
	char got[6];

	fixture_open_named(&f, device, NULL);
	CHECK_OK(accel_submit_read(f.queue, got, (accel_slice){ import(&f, vgem.dmabuf), 0, 6 },
				   &fence));
	CHECK_FAILS(accel_wait(fence, A_WHILE), ACCEL_DEADLINE_EXCEEDED, "goes on");
	memcpy(theirs, "frame", 6);
	vgem_finish(vgem, work);
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK(!strcmp(got, "frame"));
	fixture_close(&f);
	munmap(theirs, SIZE);
	vgem_close(vgem);
}

/* The submission succeeds, and costs one beginning and one end. */
#define CHECK_BRACKETED(f, submission)         \
	do {                                   \
		size_t before = syncs();       \
		CHECK_OK(submission);          \
		fixture_finish(f);             \
		CHECK_EQ(syncs() - before, 2); \
	} while (0)

TEST_ON_BOTH(access, each_of_the_librarys_copies_is_bracketed)
{
	accel_load_desc file = { sizeof(file), memfd_create("file", MFD_CLOEXEC) };
	unsigned char *bytes = random_bytes(SIZE);
	int fd = make_heap_buffer(SIZE, O_RDWR);
	accel_slice foreign;
	accel_slice slice;
	struct fixture other;
	struct fixture f;

	fixture_open_named(&f, device, NULL);
	fixture_open_named(&other, "soft", NULL);
	slice = accel_buffer_slice(import(&f, fd));
	foreign = accel_buffer_slice(fixture_buffer(&other, NULL, SIZE));
	CHECK(write(file.fd, bytes, SIZE) == SIZE);

	CHECK_BRACKETED(
		&f, accel_submit_write(f.queue, (accel_slice){ slice.buffer, 0, 1 }, "x", NULL));
	CHECK_BRACKETED(&f, accel_submit_load(f.queue, slice, &file, NULL));
	CHECK_BRACKETED(&f, accel_submit_copy(f.queue, foreign, slice, NULL));
	CHECK(!memcmp(accel_buffer_data(foreign.buffer), bytes, SIZE));
	memset(accel_buffer_data(foreign.buffer), 7, SIZE);
	CHECK_BRACKETED(&f, accel_submit_copy(f.queue, slice, foreign, NULL));
	CHECK_BRACKETED(&f, accel_submit_read(f.queue, bytes, slice, NULL));
	CHECK(bytes[0] == 7 && bytes[SIZE - 1] == 7);

	fixture_close(&f);
	fixture_close(&other);
	close(file.fd);
	close(fd);
	free(bytes);
}

TEST_ON_BOTH(access, a_buffer_needs_it_from_its_export_on)
{
	size_t before = syncs();
	accel_buffer *buffer;
	struct fixture f;
	char byte;
	int fd;

	fixture_open_named(&f, device, NULL);
	buffer = fixture_create(&f, 1, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	CHECK_OK(accel_buffer_begin_access(buffer, ACCEL_ACCESS_READ_WRITE, 0));
	CHECK_OK(accel_buffer_end_access(buffer, ACCEL_ACCESS_READ_WRITE));
	CHECK_EQ(syncs(), before);
	CHECK_OK(accel_buffer_export_dmabuf(buffer, &fd));
	close(fd);
	CHECK_BRACKETED(&f, accel_submit_read(f.queue, &byte, WHOLE(buffer), NULL));
	fixture_close(&f);
}
