/* SPDX-License-Identifier: MIT */
/* Loading files. */
#include "conformance/portable.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define SIZE (13 * MIB + 77)
#define FROM(...) ACCEL_DESC(accel_load_desc, __VA_ARGS__)

/* It can be cold only if $TMPDIR is on a disk. */
static int make_file(const void *data, size_t size)
{
	const char *path = test_path("file");
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	CHECK(fd >= 0 && !unlink(path));
	CHECK(write(fd, data, size) == (ssize_t)size && !fsync(fd));
	return fd;
}

/* What comes before the slice stays as it was, and so does a mebibyte after it. */
static void check_range(struct fixture *f, accel_slice slice, int fd, uint64_t offset,
			const unsigned char *file)
{
	accel_slice around = { slice.buffer, 0, MIN(slice.offset + slice.size + MIB, SIZE) };
	unsigned char *want = random_bytes(around.size);

	CHECK_OK(accel_submit_write(f->queue, around, want, NULL));
	CHECK_OK(accel_submit_load(f->queue, slice, FROM(.fd = fd, .offset = offset), NULL));
	fixture_finish(f);
	memcpy(want + slice.offset, file + offset, slice.size);
	CHECK(fixture_holds(f, around, want));
	free(want);
}

TEST(load, any_range_arrives_cold_or_cached)
{
	/* Where in the file, where in the buffer, and how much. */
	static const uint64_t ranges[][3] = {
		{ 0, 0, SIZE },
		{ 128, 0, SIZE - 128 },
		{ 4096, 8192, 5 * MIB },
		{ 4097, 1, 9 * MIB + 2 },
		{ 5 * MIB - 1, 333, 4 * MIB + 2 },
		{ SIZE - 1, 7, 1 },
		{ 100, 3, 600000 },
		{ SIZE, 0, 0 },
	};
	unsigned char *file = random_bytes(SIZE);
	int fd = make_file(file, SIZE);
	accel_buffer *buffers[2];
	struct fixture f;

	fixture_open(&f, NULL);
	buffers[0] = fixture_create(&f, SIZE, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY);
	buffers[1] = fixture_create(&f, SIZE, ACCEL_SCOPE_DEVICE, 0);
	for (size_t i = 0; i < 4 * ARRAY_SIZE(ranges); i++) {
		const uint64_t *range = ranges[i / 4];

		if (i & 2)
			posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
		else
			CHECK(pread(fd, file, SIZE, 0) == SIZE);
		check_range(&f, (accel_slice){ buffers[i & 1], range[1], range[2] }, fd, range[0],
			    file);
	}
	CHECK_EQ(lseek(fd, 0, SEEK_CUR), SIZE);
	close(fd);
	free(file);
	fixture_close(&f);
}

struct progress {
	uint64_t done;
	int calls;
	bool ordered;
	accel_status answer;
	accel_fence cancel;
};

static accel_status note_progress(void *context, uint64_t done, uint64_t total)
{
	struct progress *progress = context;

	progress->ordered &= done > progress->done && total == SIZE;
	progress->done = done;
	progress->calls++;
	if (progress->cancel.queue)
		accel_cancel(progress->cancel);
	return progress->answer;
}

TEST(load, reports_progress_and_can_be_stopped)
{
	unsigned char *file = random_bytes(SIZE);
	struct progress progress = { .ordered = true };
	const accel_load_desc *from =
		FROM(.fd = make_file(file, SIZE), .progress = note_progress, .context = &progress);
	accel_buffer *buffer;
	accel_fence fence;
	struct hold hold;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, SIZE, ACCEL_SCOPE_DEVICE, 0);
	progress.answer = ACCEL_UNAVAILABLE;
	CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), from, &fence));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_UNAVAILABLE, "progress function ended");
	CHECK_EQ(progress.calls, 1);

	accel_queue_clear(f.queue);
	progress = (struct progress){ .ordered = true };
	hold = hold_queue(&f, f.queue);
	CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), from, &progress.cancel));
	hold_release(hold);
	CHECK_FAILS(accel_wait(progress.cancel, PATIENCE), ACCEL_CANCELLED, "was cancelled after");
	CHECK_EQ(progress.calls, 1);

	accel_queue_clear(f.queue);
	progress = (struct progress){ .ordered = true };
	CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), from, NULL));
	close(from->fd);
	CHECK(fixture_holds(&f, WHOLE(buffer), file));
	CHECK(progress.ordered && progress.calls > 2 && progress.done == SIZE);
	free(file);
	fixture_close(&f);
}

TEST(load, bad_files_are_named)
{
	unsigned char *file = random_bytes(SIZE);
	int fd = make_file(file, SIZE);
	accel_buffer *buffer;
	accel_fence fence;
	struct fixture f;
	int pipe_fds[2];

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, SIZE, ACCEL_SCOPE_DEVICE, 0);
	CHECK(!pipe(pipe_fds));
	CHECK_FAILS(accel_submit_load(f.queue, WHOLE(buffer), FROM(.fd = pipe_fds[0]), NULL),
		    ACCEL_INVALID_ARGUMENT, "neither a regular file");
	CHECK_FAILS(accel_submit_load(f.queue, WHOLE(buffer), FROM(.fd = pipe_fds[1]), NULL),
		    ACCEL_INVALID_ARGUMENT, "not open for reading");
	CHECK_FAILS(accel_submit_load(f.queue, WHOLE(buffer), FROM(.fd = -1), NULL),
		    ACCEL_INVALID_ARGUMENT, "fd -1");
	CHECK_FAILS(accel_submit_load(f.queue, WHOLE(buffer),
				      FROM(.fd = fd, .offset = UINT64_MAX - 5), NULL),
		    ACCEL_OUT_OF_RANGE, "no file has");
	for (int cold = 0; cold < 2; cold++) {
		if (cold)
			posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
		CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), FROM(.fd = fd, .offset = 1),
					   &fence));
		CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_OUT_OF_RANGE, "the file ended");
		accel_queue_clear(f.queue);
	}
	check_range(&f, WHOLE(buffer), fd, 0, file);
	close(pipe_fds[0]);
	close(pipe_fds[1]);
	close(fd);
	free(file);
	fixture_close(&f);
}
