/* SPDX-License-Identifier: MIT */
/* Staged copies, mirrors and allocation, on a device whose memory the host does not map. */
#include "bench/bench.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define COPY_SIZE (256 * MIB)
#define HUGE_SIZE (4096 * MIB + 1)
#define SMALL_SIZE 4096
#define SMALL_REPEATS 20000

struct rig {
	accel_device *device;
	accel_queue *queue;
};

static struct rig rig_open(void)
{
	struct rig rig;

	must_work(accel_device_open("soft:memory=discrete", NULL, &rig.device));
	must_work(accel_queue_create(rig.device, NULL, &rig.queue));
	return rig;
}

static void rig_close(struct rig rig)
{
	accel_queue_destroy(rig.queue);
	accel_device_close(rig.device);
}

static void finish(struct rig rig)
{
	must_work(accel_queue_drain(rig.queue, ACCEL_FOREVER));
}

/* Faulted in. */
static accel_slice device_memory(struct rig rig, size_t size, uint32_t flags)
{
	accel_buffer *buffer;

	must_work(accel_buffer_create(rig.device,
				      ACCEL_DESC(accel_buffer_desc, .size = size,
						 .scope = ACCEL_SCOPE_DEVICE, .flags = flags),
				      &buffer));
	if (accel_buffer_data(buffer))
		memset(accel_buffer_data(buffer), 1, size);
	must_work(accel_submit_fill(rig.queue, accel_buffer_slice(buffer), "", 1, NULL));
	finish(rig);
	return accel_buffer_slice(buffer);
}

static char *host_memory(size_t size, int byte)
{
	char *memory = malloc(size);

	if (!memory)
		errx(2, "out of memory");
	return memset(memory, byte, size);
}

static double gbps(size_t size, uint64_t start)
{
	return (double)size / (double)(measure_now() - start);
}

void bench_staging(void)
{
	struct series in = { 0 }, out = { 0 }, floor = { 0 }, peer = { 0 };
	char *from = host_memory(COPY_SIZE, 1);
	char *to = host_memory(COPY_SIZE, 2);
	struct pocl *pocl = pocl_open();
	struct rig rig = rig_open();
	accel_slice slice = device_memory(rig, COPY_SIZE, 0);

	pocl_write(pocl, from, COPY_SIZE);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t start = measure_now();

		memcpy(to, from, COPY_SIZE);
		series_add(&floor, gbps(COPY_SIZE, start));
		series_add(&peer, COPY_SIZE / pocl_write(pocl, from, COPY_SIZE));
		from[COPY_SIZE - 1] = (char)round;

		start = measure_now();
		must_work(accel_submit_write(rig.queue, slice, from, NULL));
		finish(rig);
		series_add(&in, gbps(COPY_SIZE, start));
		start = measure_now();
		must_work(accel_submit_read(rig.queue, to, slice, NULL));
		finish(rig);
		series_add(&out, gbps(COPY_SIZE, start));
		must(to[COPY_SIZE - 1] == round ? NULL : "the copy is wrong");
	}
	report("staged_copy_gbps", series_median(&in), "memcpy", series_median(&floor), AT_LEAST,
	       0.9);
	report("staged_copy_gbps", series_median(&in), "PoCL's write", series_median(&peer),
	       AT_LEAST, 2.5);
	report("staged_copy_back_gbps", series_median(&out), "memcpy", series_median(&floor),
	       AT_LEAST, 0.6);
	accel_buffer_destroy(slice.buffer);
	rig_close(rig);
	pocl_close(pocl);
	free(from);
	free(to);
}

/* A line of /proc/PID/status. */
static double status_mib(int pid, const char *name)
{
	char line[256];
	double kib = 0;
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	file = fopen(line, "re");
	must(file ? NULL : "cannot read a process's status");
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, name, strlen(name)))
			kib = strtod(line + strlen(name), NULL);
	}
	fclose(file);
	return kib / 1024;
}

/* Lowers the process's peak resident size to its present one, and returns that. */
static double reset_peak(int pid)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/clear_refs", pid);
	file = fopen(path, "we");
	must(file && fputs("5", file) >= 0 && !fclose(file) ? NULL
							    : "cannot reset a process's peak");
	return status_mib(pid, "VmRSS:");
}

/* The pool counts twice here, as both processes map it. */
void bench_huge_copy(void)
{
	accel_device_info info = { sizeof(info) };
	char *data = host_memory(HUGE_SIZE, 3);
	struct rig rig = rig_open();
	accel_slice slice = device_memory(rig, HUGE_SIZE, 0);
	double before;

	must_work(accel_device_get_info(rig.device, &info));
	before = reset_peak(getpid()) + reset_peak(info.pid);
	data[HUGE_SIZE - 1] = 7;
	must_work(accel_submit_write(rig.queue, slice, data, NULL));
	finish(rig);
	memset(data, 0, HUGE_SIZE);
	must_work(accel_submit_read(rig.queue, data, slice, NULL));
	finish(rig);
	must(data[0] == 3 && !memcmp(data, data + 1, HUGE_SIZE - 2) && data[HUGE_SIZE - 1] == 7
		     ? NULL
		     : "the copy is wrong");
	report("staging_extra_mib",
	       status_mib(getpid(), "VmHWM:") + status_mib(info.pid, "VmHWM:") - before,
	       "the bound", 32, AT_MOST, 1);
	accel_buffer_destroy(slice.buffer);
	rig_close(rig);
	free(data);
}

/* Through the mirror, or else with accel_submit_write(). */
static double time_small_writes(struct rig rig, accel_slice whole, bool sync)
{
	accel_slice part = { whole.buffer, whole.size - SMALL_SIZE, SMALL_SIZE };
	char *mirror = (char *)accel_buffer_data(whole.buffer) + part.offset;
	static char data[SMALL_SIZE];
	uint64_t start = measure_now();

	for (int i = 0; i < SMALL_REPEATS / 10; i++) {
		if (sync)
			memcpy(mirror, data, SMALL_SIZE);
		must_work(sync ? accel_submit_sync(rig.queue, part, ACCEL_TO_DEVICE, NULL)
			       : accel_submit_write(rig.queue, part, data, NULL));
		finish(rig);
	}
	return (double)(measure_now() - start) * 10 / SMALL_REPEATS;
}

static void compare_mirrors(struct rig rig)
{
	accel_slice large = device_memory(rig, 1024 * MIB, ACCEL_BUFFER_MIRRORED);
	accel_slice small = device_memory(rig, SMALL_SIZE, ACCEL_BUFFER_MIRRORED);

	for (int sync = 1; sync >= 0; sync--) {
		struct series ours = { 0 }, floor = { 0 };

		for (int round = 0; round < ROUNDS; round++) {
			series_add(&ours, time_small_writes(rig, large, sync));
			series_add(&floor, time_small_writes(rig, small, sync));
		}
		report(sync ? "sync_4k_of_1g_ns" : "write_4k_of_1g_ns", series_median(&ours),
		       "a 4 KiB buffer", series_median(&floor), AT_MOST, 1.2);
	}
	accel_buffer_destroy(large.buffer);
	accel_buffer_destroy(small.buffer);
}

static double time_pool(accel_device *device)
{
	const accel_buffer_desc *desc =
		ACCEL_DESC(accel_buffer_desc, .size = SMALL_SIZE, .scope = ACCEL_SCOPE_DEVICE,
			   .flags = ACCEL_BUFFER_WORKSPACE);
	uint64_t start = measure_now();
	accel_buffer *buffer;

	for (int i = 0; i < SMALL_REPEATS; i++)
		must_work(accel_buffer_create(device, desc, &buffer)
				  ?: accel_buffer_destroy(buffer));
	return (double)(measure_now() - start) / SMALL_REPEATS;
}

static double time_malloc(void)
{
	uint64_t start = measure_now();

	for (int i = 0; i < SMALL_REPEATS; i++) {
		void *volatile memory = malloc(SMALL_SIZE);

		free(memory);
	}
	return (double)(measure_now() - start) / SMALL_REPEATS;
}

void bench_buffers(void)
{
	struct series ours = { 0 }, floor = { 0 };
	struct rig rig = rig_open();

	for (int round = 0; round < ROUNDS; round++) {
		series_add(&ours, time_pool(rig.device));
		series_add(&floor, time_malloc());
	}
	report("alloc_free_ns", series_median(&ours), "malloc and free", series_median(&floor),
	       AT_MOST, 3);
	compare_mirrors(rig);
	rig_close(rig);
}
