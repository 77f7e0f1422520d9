/* SPDX-License-Identifier: MIT */
/* Loads that depend on the host's kernel and file system. */
#include "harness/fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define SIZE (13 * MIB + 77)
#define FROM(...) ACCEL_DESC(accel_load_desc, __VA_ARGS__)

static const char *const kinds[] = { "soft", "soft:memory=discrete",
				     "soft:memory=discrete,io=syscalls" };

static bool starts_in_cache(int fd)
{
	void *map = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
	unsigned char resident;

	CHECK(map != MAP_FAILED && !mincore(map, 1, &resident) && !munmap(map, 1));
	return resident & 1;
}

static void load_thrice(const char *kind, int fd, int direct, const unsigned char *file)
{
	accel_buffer *buffer;
	accel_slice inner;
	struct fixture f;

	fixture_open_named(&f, kind, NULL);
	buffer = fixture_create(&f, SIZE, ACCEL_SCOPE_DEVICE, 0);
	inner = (accel_slice){ buffer, 1, SIZE - 3 };
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer),
				   FROM(.fd = fd, .flags = ACCEL_LOAD_BUFFERED), NULL));
	CHECK(fixture_holds(&f, WHOLE(buffer), file));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "", 1, NULL));
	CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), FROM(.fd = fd), NULL));
	CHECK(fixture_holds(&f, WHOLE(buffer), file));
	CHECK_EQ(memory_info(f.device).bytes_loaded_direct, 0);

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	CHECK_OK(accel_submit_load(f.queue, inner, FROM(.fd = direct, .offset = 3), NULL));
	CHECK(fixture_holds(&f, inner, file + 3));
	CHECK(memory_info(f.device).bytes_loaded_direct > SIZE - MIB);
	fixture_close(&f);
}

TEST(load, only_a_cold_file_goes_past_the_cache)
{
	/* Beside the build, since the temporary folder may be in memory. */
	char path[] = BUILD_DIR "/tests/load-XXXXXX";
	int fd = mkostemp(path, O_CLOEXEC);
	int direct = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
	unsigned char *file = random_bytes(SIZE);

	CHECK(fd >= 0 && !unlink(path));
	CHECK(write(fd, file, SIZE) == SIZE && !fsync(fd));
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	if (direct < 0 || starts_in_cache(fd))
		test_skip("the build's file system has no O_DIRECT, or is in memory");
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		load_thrice(kinds[i], fd, direct, file);
	close(direct);
	close(fd);
	free(file);
}

TEST(load, short_reads_are_continued)
{
	enum {
		WANTED = 100000
	};
	int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	static char want[WANTED];
	ssize_t got = 1;
	int reads = 0;

	for (size_t done = 0; got > 0 && done < WANTED; done += (size_t)got, reads++)
		got = read(fd, want + done, WANTED - done);
	if (got <= 0 || reads < 2)
		test_skip("/proc/kallsyms is missing, or does not come in pieces");
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		accel_buffer *buffer;
		struct fixture f;

		fixture_open_named(&f, kinds[i], NULL);
		buffer = fixture_create(&f, WANTED, ACCEL_SCOPE_DEVICE, 0);
		CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), FROM(.fd = fd), NULL));
		CHECK(fixture_holds(&f, WHOLE(buffer), want));
		fixture_close(&f);
	}
	close(fd);
}
