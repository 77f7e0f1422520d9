/* SPDX-License-Identifier: MIT */
/* What the system shows of a device's memory, and what it may deny. */
#include "faults/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define DISCRETE "soft:memory=discrete"
#define DESC(...) ACCEL_DESC(accel_buffer_desc, __VA_ARGS__)

static long resident_mib(pid_t pid)
{
	return strtol(status_field(pid, "VmRSS"), NULL, 10) >> 10;
}

TEST(memory, the_mapping_stops_a_stray_store_to_weights)
{
	for (accel_scope scope = ACCEL_SCOPE_SHARED; scope <= ACCEL_SCOPE_DEVICE; scope++) {
		accel_buffer *weights;
		struct fixture f;

		fixture_open_named(&f, DISCRETE, MODULE_PATH("hostile"));
		weights = fixture_create(&f, 1, scope, ACCEL_BUFFER_READ_ONLY);
		CHECK_OK(accel_submit_write(f.queue, WHOLE(weights), "w", NULL));
		CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "write_argument", "u8[] ->", NULL),
					&weights, 1),
			    ACCEL_DEVICE_LOST, "SIGSEGV");
		CHECK(scope || *(char *)accel_buffer_data(weights) == 'w');
		fixture_close(&f);
	}
}

TEST(memory, a_frozen_buffer_resists_a_stray_store_and_outlives_the_fault)
{
	accel_buffer *weights;
	accel_buffer *spoilt;
	accel_thunk *stray;
	struct fixture f;

	fixture_open_named(&f, "soft:writable=lose", MODULE_PATH("hostile"));
	stray = fixture_thunk(&f, "write_argument", "u8[] ->", NULL);
	weights = fixture_create(&f, 1, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	spoilt = fixture_create(&f, 1, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE);
	CHECK_OK(fixture_run(&f, stray, &weights, 1));
	*(char *)accel_buffer_data(weights) = 'w';
	CHECK_OK(accel_buffer_freeze(weights));
	/* The second time, the device has been given it again. */
	for (int i = 0; i < 2; i++) {
		CHECK_FAILS(fixture_run(&f, stray, &weights, 1), ACCEL_DEVICE_LOST, "SIGSEGV");
		accel_queue_clear(f.queue);
		CHECK_EQ(*(char *)accel_buffer_data(weights), 'w');
		CHECK_OK(accel_slice_check(WHOLE(weights)));
	}
	CHECK_FAILS(accel_buffer_freeze(spoilt), ACCEL_DATA_LOSS, "lost");
	fixture_close(&f);
}

TEST(memory, discrete_memory_is_the_devices_alone_and_goes_back)
{
	long ours = resident_mib(getpid());
	accel_buffer *buffer;
	struct fixture f;
	long theirs;
	pid_t pid;

	fixture_open_named(&f, DISCRETE, NULL);
	pid = device_info(f.device).pid;
	theirs = resident_mib(pid);
	CHECK_OK(accel_buffer_create(f.device, DESC(.size = 128 * MIB, .scope = ACCEL_SCOPE_DEVICE),
				     &buffer));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "x", 1, NULL));
	fixture_finish(&f);
	CHECK(resident_mib(pid) >= theirs + 120 && resident_mib(getpid()) < ours + 64);
	CHECK_EQ(count_mappings(pid, "accel-buffers"), 0);
	theirs = resident_mib(pid);
	accel_buffer_destroy(buffer);
	EVENTUALLY(resident_mib(pid) <= theirs - 120);
	fixture_close(&f);
}

TEST(memory, pooled_buffers_come_and_go_while_the_device_is_stopped)
{
	const accel_buffer_desc *desc =
		DESC(.size = 4096, .scope = ACCEL_SCOPE_DEVICE, .flags = ACCEL_BUFFER_WORKSPACE);
	accel_buffer *buffer;
	struct fixture f;

	fixture_open_named(&f, DISCRETE, NULL);
	for (int i = 0; i < 1000; i++) {
		CHECK_OK(accel_buffer_create(f.device, desc, &buffer)
				 ?: accel_buffer_destroy(buffer));
		CHECK_OK(accel_queue_alloc(f.queue, desc, &buffer)
				 ?: accel_queue_free(f.queue, buffer));
		if (!i)
			device_signal(f.device, SIGSTOP);
	}
	CHECK_EQ(queue_info(f.queue).submitted, 0);
	device_signal(f.device, SIGCONT);
	fixture_close(&f);
}

static void hold_many_buffers(void)
{
	enum {
		COUNT = 100000
	};
	static const uint32_t flags[] = { 0, ACCEL_BUFFER_MIRRORED, ACCEL_BUFFER_READ_ONLY,
					  ACCEL_BUFFER_WORKSPACE };
	static accel_buffer *buffers[COUNT];
	struct fixture f;

	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 256, 256 }));
	fixture_open_named(&f, DISCRETE, NULL);
	for (int i = 0; i < COUNT; i++)
		CHECK_OK(accel_buffer_create(
			f.device,
			DESC(.size = 4096, .scope = ACCEL_SCOPE_DEVICE, .flags = flags[i % 4]),
			&buffers[i]));
	CHECK_EQ(memory_info(f.device).buffer_count, COUNT);
	for (int i = 0; i < COUNT; i += 997)
		CHECK_OK(accel_submit_write(f.queue,
					    (accel_slice){ buffers[i], 0, sizeof(accel_buffer *) },
					    &buffers[i], NULL));
	for (int i = 0; i < COUNT; i++) {
		CHECK(i % 997 ||
		      fixture_holds(&f, (accel_slice){ buffers[i], 0, sizeof(accel_buffer *) },
				    &buffers[i]));
		accel_buffer_destroy(buffers[i]);
	}
	fixture_close(&f);
}

TEST(memory, a_hundred_thousand_buffers_need_few_fds)
{
	test_in_child(hold_many_buffers);
}

/* Returns how many loads went without registering. */
static uint64_t check_load(void)
{
	unsigned char *data = random_bytes(3 * MIB);
	int fd = open(test_path("weights"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	accel_buffer *buffer;
	struct fixture f;
	uint64_t count;

	CHECK(write(fd, data, 3 * MIB) == 3 * MIB);
	fixture_open_named(&f, DISCRETE, NULL);
	buffer = fixture_create(&f, 3 * MIB, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), ACCEL_DESC(accel_load_desc, .fd = fd),
				   NULL));
	CHECK(fixture_holds(&f, WHOLE(buffer), data));
	count = memory_info(f.device).loads_unregistered;
	if (device_info(f.device).io_reason[0])
		count = UINT64_MAX;
	fixture_close(&f);
	close(fd);
	free(data);
	return count;
}

static void load_with_little_memlock(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];
	uint64_t count;

	CHECK(!syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~(1u << CAP_IPC_LOCK);
	CHECK(!syscall(SYS_capset, &header, sets));
	CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ MIB, MIB }));
	count = check_load();
	if (count == UINT64_MAX)
		test_skip("there is no io_uring to register with");
	CHECK_EQ(count, 1);
}

TEST(memory, with_little_memlock_a_load_runs_unregistered_and_says_so)
{
	test_in_child(load_with_little_memlock);
}

static void load_without_io_uring(void)
{
	deny_syscall(SYS_io_uring_setup, EPERM);
	CHECK_EQ(check_load(), UINT64_MAX);
}

TEST(memory, a_load_needs_no_io_uring)
{
	test_in_child(load_without_io_uring);
}

TEST(memory, a_death_in_mid_transfer_ends_it)
{
	unsigned char *data = random_bytes(32 * MIB);

	for (int round = 0; round < 10; round++) {
		accel_buffer *buffer;
		accel_fence fence;
		struct fixture f;

		fixture_open_named(&f, DISCRETE, NULL);
		buffer = fixture_create(&f, 32 * MIB, ACCEL_SCOPE_DEVICE, 0);
		for (int i = 0; i < 200; i++) {
			CHECK_OK(accel_submit_write(f.queue, WHOLE(buffer), data, NULL));
			CHECK_OK(accel_submit_read(f.queue, data, WHOLE(buffer), &fence));
		}
		test_sleep(test_random() % (20 * ACCEL_MILLISECOND));
		device_signal(f.device, SIGKILL);
		CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DEVICE_LOST, "SIGKILL");
		fixture_close(&f);
	}
	EVENTUALLY(count_mappings(getpid(), "accel-staging") == 0);
	free(data);
}

static int exported;

static void import_weights(void)
{
	accel_buffer *weights;
	accel_buffer *copy;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(accel_buffer_import(f.device, exported, DESC(.size = 7), &weights));
	close(exported);
	copy = fixture_create(&f, 7, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_submit(f.queue, fixture_thunk(&f, "copy", "u8[7] -> _", NULL),
			      BUFFERS(weights, copy), NULL));
	CHECK(fixture_holds(&f, WHOLE(copy), "weights"));
	CHECK_FAILS(accel_submit_write(f.queue, WHOLE(weights), "changed", NULL),
		    ACCEL_PERMISSION_DENIED, "imported read-only");
	CHECK_FAILS(accel_submit_fill(f.queue, WHOLE(weights), "x", 1, NULL),
		    ACCEL_PERMISSION_DENIED, "read-only");
	accel_buffer_destroy(weights);
	fixture_close(&f);
}

TEST(memory, another_process_reads_exported_weights_but_cannot_change_them)
{
	accel_buffer *weights;
	struct fixture f;

	fixture_open(&f, NULL);
	weights = fixture_create(&f, 7, ACCEL_SCOPE_SHARED,
				 ACCEL_BUFFER_READ_ONLY | ACCEL_BUFFER_EXPORTABLE);
	CHECK_OK(accel_buffer_export(weights, &exported));
	CHECK_OK(accel_submit_write(f.queue, WHOLE(weights), "weights", NULL));
	fixture_close(&f);
	CHECK(fcntl(exported, F_GETFD) & FD_CLOEXEC);
	CHECK(mmap(NULL, 7, PROT_WRITE, MAP_SHARED, exported, 0) == MAP_FAILED);
	CHECK(pwrite(exported, "x", 1, 0) < 0 && ftruncate(exported, 0) < 0);
	test_in_child(import_weights);
	close(exported);
}
