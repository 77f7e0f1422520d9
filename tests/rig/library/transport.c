/* SPDX-License-Identifier: MIT */
/* The drm transport: finding a node, and what a call costs, counted and not timed. */
#include "rig/library/guest.h"

#include <accel/drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALLS 500

TEST(nodes, ours_is_driveable_and_vgem_is_not)
{
	accel_device_entry entry = { sizeof(entry) };
	accel_drm_node node = { sizeof(node) };

	CHECK_OK(accel_drm_list(0, &node));
	CHECK(!strcmp(node.path, NODE_PATH) && !strcmp(node.driver, DRM_ACCEL_NAME));
	CHECK(!strcmp(node.pci_address, "0000:81:00.0") && !strncmp(node.version, "1.", 2));
	CHECK(node.numa_node == DEVICE_NODE && node.driveable);
	CHECK_OK(accel_drm_list(1, &node));
	CHECK(!strcmp(node.path, "/dev/dri/renderD128") && !strcmp(node.driver, "vgem"));
	CHECK(!strcmp(node.version, "1.0.0") && !node.pci_address[0]);
	CHECK(node.numa_node == ACCEL_NODE_UNKNOWN && !node.driveable);
	CHECK_FAILS(accel_drm_list(2, &node), ACCEL_NOT_FOUND, "2 DRM devices");

	CHECK_OK(accel_device_list(1, &entry));
	CHECK(!strcmp(entry.name, DRM));
	CHECK(accel_device_list(2, &entry) == ACCEL_NOT_FOUND || !strstr(entry.name, "drm"));
}

TEST(nodes, a_name_may_give_a_number_a_link_or_nothing)
{
	accel_placement placement = { sizeof(placement) };
	const char *const names[] = { "drm", "drm:0", "drm:io=syscalls",
				      "drm:/run/card,spin_us=0" };

	unlink("/run/card");
	CHECK(!symlink(NODE_PATH, "/run/card"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		accel_device *device;

		CHECK_OK(accel_device_open(names[i], NULL, &device));
		CHECK_OK(accel_device_get_placement(device, &placement));
		CHECK_EQ(placement.device_node, DEVICE_NODE);
		CHECK_EQ(device_info(device).pid, 0);
		accel_device_close(device);
	}
}

TEST_IN_CHILD(nodes, a_refusal_names_its_cause)
{
	accel_device *device;

	CHECK_FAILS(accel_device_open("drm:/dev/dri/renderD128", NULL, &device),
		    ACCEL_FAILED_PRECONDITION, "its driver is vgem 1.0.0");
	CHECK_FAILS(accel_device_open("drm:1", NULL, &device), ACCEL_NOT_FOUND, "no further node");
	CHECK_FAILS(accel_device_open("drm:0x", NULL, &device), ACCEL_INVALID_ARGUMENT,
		    "'0x' is neither");
	CHECK_FAILS(accel_device_open("drm:/dev/null", NULL, &device), ACCEL_INVALID_ARGUMENT,
		    "not a DRM or accel node");
	CHECK_FAILS(accel_device_open("drm:/dev/accel/accel9", NULL, &device), ACCEL_NOT_FOUND,
		    "accel9: No such file");
	CHECK(!setuid(65534));
	CHECK_FAILS(accel_device_open("drm", NULL, &device), ACCEL_PERMISSION_DENIED, NODE_PATH);
}

/* The kernel cannot pin a GEM mapping, as O_DIRECT would. The guest has not read this file. */
TEST(load, a_cold_file_arrives_in_dma_memory)
{
	const size_t size = 5 << 20;
	accel_load_desc file = { sizeof(file),
				 open(BUILD_DIR "/rig/kernel/vmlinuz", O_RDONLY | O_CLOEXEC) };
	char *want = malloc(size);
	struct fixture f;

	fixture_open_named(&f, DRM ",memory=discrete", NULL);
	for (int i = 0; i < 2; i++) {
		accel_buffer *buffer =
			fixture_create(&f, size, i ? ACCEL_SCOPE_DEVICE : ACCEL_SCOPE_SHARED, 0);

		CHECK_OK(accel_submit_load(f.queue, WHOLE(buffer), &file, NULL));
		fixture_finish(&f);
		CHECK_EQ(pread(file.fd, want, size, (off_t)file.offset), size);
		CHECK(fixture_holds(&f, WHOLE(buffer), want));
		file.offset += size;
	}
	fixture_close(&f);
	close(file.fd);
	free(want);
}

/* A device that is in a kernel is awake, however the host schedules the emulator. */
TEST_IN_CHILD(costs, a_submit_to_an_awake_device_makes_no_system_call)
{
	accel_status status = ACCEL_OK;
	const atomic_size_t *syscalls;
	accel_buffer *value;
	accel_thunk *thunk;
	struct fixture f;
	struct gate gate;
	size_t before;

	fixture_open_named(&f, DRM, MODULE_PATH("probe"));
	thunk = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	value = fixture_values(&f, 1);
	gate = gate_close(&f, f.queue, "gate");
	syscalls = count_syscalls();
	before = *syscalls;
	for (int i = 0; !status && i < CALLS; i++)
		status = accel_submit(f.queue, thunk, &value, 1, NULL);
	CHECK_EQ(*syscalls - before, 0);
	CHECK_OK(status);
	gate_open(gate);
	fixture_finish(&f);
	CHECK_EQ(VALUES(value)[0], CALLS);

	/* One that sleeps needs its doorbell, and only that. */
	EVENTUALLY(queue_info(f.queue).device_asleep);
	before = *syscalls;
	status = accel_submit(f.queue, thunk, &value, 1, NULL);
	CHECK_EQ(*syscalls - before, 1);
	CHECK_OK(status);
	fixture_finish(&f);
	fixture_close(&f);
}

/* Runs calls that all sleep, and returns how many ioctls were not doorbells. */
static size_t ioctls_of_traffic(const char *name, const char *io)
{
	size_t control = count_ioctls(DRM_IOCTL_ACCEL_SEND) + count_ioctls(DRM_IOCTL_ACCEL_RECEIVE);
	size_t lines = count_ioctls(DRM_IOCTL_ACCEL_QUEUE);
	accel_buffer *value;
	accel_thunk *thunk;
	struct fixture f;
	struct gate gate;

	fixture_open_named(&f, name, MODULE_PATH("probe"));
	CHECK(!strcmp(device_info(f.device).io, io));
	thunk = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	value = fixture_values(&f, 1);
	for (int i = 0; i < CALLS; i++)
		CHECK_OK(fixture_run(&f, thunk, &value, 1));
	CHECK_EQ(VALUES(value)[0], CALLS);

	/* Long enough for both ways of sleeping. */
	gate = gate_close(&f, f.queue, "gate");
	CHECK_FAILS(accel_wait(gate.fence, 30 * ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	gate_open(gate);
	CHECK_OK(accel_wait(gate.fence, PATIENCE));

	control = count_ioctls(DRM_IOCTL_ACCEL_SEND) + count_ioctls(DRM_IOCTL_ACCEL_RECEIVE) -
		  control;
	lines = count_ioctls(DRM_IOCTL_ACCEL_QUEUE) - lines - queue_info(f.queue).doorbells;
	fixture_close(&f);
	CHECK_EQ(!control, !lines);
	return control + lines;
}

TEST(costs, control_and_waits_go_through_io_uring)
{
	CHECK_EQ(ioctls_of_traffic(DRM ",spin_us=0", "io_uring"), 0);
}

TEST_IN_CHILD(costs, the_ioctls_give_the_same_results)
{
	deny_syscall(SYS_io_uring_setup, EPERM);
	kill_on_syscall(SYS_io_uring_enter);
	CHECK(ioctls_of_traffic(DRM ",spin_us=0", "syscalls") > 0);
}

/* The service thread's ring has a RECEIVE waiting when it is given up. */
TEST_IN_CHILD(costs, the_ioctls_take_over_from_rings_that_are_in_use)
{
	struct fixture f[4];

	for (size_t i = 0; i < ARRAY_SIZE(f); i++) {
		fixture_open_named(&f[i], DRM ",spin_us=0", MODULE_PATH("probe"));
		fixture_finish(&f[i]);
	}
	deny_syscall(SYS_io_uring_enter, EPERM);
	for (size_t i = 0; i < ARRAY_SIZE(f); i++) {
		accel_thunk *thunk = fixture_thunk(&f[i], "increment", "-> s64[]", NULL);
		accel_buffer *value = fixture_values(&f[i], 1);

		CHECK_OK(fixture_run(&f[i], thunk, &value, 1));
		CHECK_EQ(VALUES(value)[0], 1);
		CHECK_EQ(health_of(f[i].device).restarts, 0);
		fixture_close(&f[i]);
	}
}
