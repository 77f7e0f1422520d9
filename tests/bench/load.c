/* SPDX-License-Identifier: MIT */
/* Loading a file, against one read() of it into the same memory. */
#include "bench/bench.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FILE_SIZE ((size_t)256 << 20)

/* As in a .npy file, so that the buffer and the disk's sectors do not line up. */
#define HEADER_SIZE 128

/* Beside the build, since the temporary folder may be in memory. */
static int make_file(char *data)
{
	int fd = open(BUILD_DIR, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	memset(data, 5, FILE_SIZE);
	must(fd >= 0 && write(fd, data, HEADER_SIZE) == HEADER_SIZE &&
			     write(fd, data, FILE_SIZE) == FILE_SIZE && !fsync(fd)
		     ? NULL
		     : "cannot write a file");
	return fd;
}

/* With no queue, by read(). */
static double time_load(accel_queue *queue, accel_buffer *buffer, int fd, bool cold)
{
	char *data = accel_buffer_data(buffer);
	accel_fence fence;
	uint64_t start;
	double rate;

	data[FILE_SIZE - 1] = 0;
	if (cold)
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	start = measure_now();
	if (queue)
		must_work(accel_submit_load(
				  queue, accel_buffer_slice(buffer),
				  ACCEL_DESC(accel_load_desc, .fd = fd, .offset = HEADER_SIZE),
				  &fence)
				  ?: accel_wait(fence, ACCEL_FOREVER));
	else
		must(pread(fd, data, FILE_SIZE, HEADER_SIZE) == FILE_SIZE ? NULL
									  : "cannot read the file");
	rate = FILE_SIZE / (double)(measure_now() - start);
	must(data[FILE_SIZE - 1] == 5 ? NULL : "the load is wrong");
	return rate;
}

void bench_load(void)
{
	accel_device *device;
	accel_buffer *buffer;
	accel_queue *queue;
	int fd;

	must_work(accel_device_open("soft", NULL, &device));
	must_work(accel_queue_create(device, NULL, &queue));
	must_work(accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = FILE_SIZE),
				      &buffer));
	fd = make_file(accel_buffer_data(buffer));
	for (int cold = 0; cold < 2; cold++) {
		struct series ours = { 0 }, floor = { 0 };

		for (int round = 0; round < (cold ? 7 : ROUNDS); round++) {
			series_add(&floor, time_load(NULL, buffer, fd, cold));
			series_add(&ours, time_load(queue, buffer, fd, cold));
		}
		report(cold ? "load_cold_gbps" : "load_cached_gbps", series_median(&ours), "read",
		       series_median(&floor), AT_LEAST, 1);
	}
	close(fd);
	accel_buffer_destroy(buffer);
	accel_queue_destroy(queue);
	accel_device_close(device);
}
