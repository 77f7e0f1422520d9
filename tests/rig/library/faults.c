/* SPDX-License-Identifier: MIT */
/* What a program sees when its device is reset or removed with work in flight. */
#include "accelctl/shell.h"
#include "rig/library/guest.h"

#define PCI_ADDRESS "0000:81:00.0"
#define TIMEOUT_MS "/sys/module/accel_pci/parameters/timeout_ms"

static void check_works(struct fixture *f, accel_thunk *increment, accel_buffer *value)
{
	int64_t before = VALUES(value)[0];

	CHECK_OK(fixture_run(f, increment, &value, 1));
	CHECK_EQ(VALUES(value)[0], before + 1);
}

TEST(faults, a_reset_costs_only_the_work_in_flight)
{
	accel_thunk *increment;
	accel_buffer *value;
	struct fixture f;
	struct gate gate;
	accel_status end;

	fixture_open_named(&f, DRM, MODULE_PATH("probe"));
	increment = fixture_thunk(&f, "increment", "-> s64[]", NULL);
	value = fixture_values(&f, 1);
	check_works(&f, increment, value);
	gate = gate_close(&f, f.queue, "gate");

	/* The driver's patience is restored first, or a slow host would cause a second reset. */
	CHECK_RUNS("cat " TIMEOUT_MS " >usual && echo 100 >" TIMEOUT_MS " && "
		   "echo 1 >/sys/kernel/debug/accel/" PCI_ADDRESS "/hang");
	end = accel_wait(gate.fence, PATIENCE);
	CHECK_RUNS("cat usual >" TIMEOUT_MS);
	CHECK_FAILS(end, ACCEL_DEVICE_LOST, "its driver reset it");

	EVENTUALLY(health_of(f.device).state == ACCEL_HEALTH_UP);
	accel_queue_clear(f.queue);
	CHECK_EQ(VALUES(value)[0], 1);
	check_works(&f, increment, value);
	fixture_close(&f);
}

static void outlive_the_device(const char *name)
{
	accel_buffer *value;
	accel_buffer *more;
	struct fixture f;
	struct gate gate;

	fixture_open_named(&f, name, MODULE_PATH("probe"));
	value = fixture_values(&f, 1);
	VALUES(value)[0] = 42;
	gate = gate_close(&f, f.queue, "gate");
	CHECK_RUNS("echo 1 >/sys/bus/pci/devices/" PCI_ADDRESS "/remove");
	CHECK_FAILS(accel_wait(gate.fence, PATIENCE), ACCEL_DEVICE_LOST, "it was removed");
	CHECK_EQ(health_of(f.device).state, ACCEL_HEALTH_DOWN);
	CHECK_EQ(VALUES(value)[0], 42);
	CHECK_FAILS(accel_device_restart(f.device), ACCEL_DEVICE_LOST, "removed");
	CHECK_FAILS(accel_buffer_create(f.device,
					ACCEL_DESC(accel_buffer_desc, .size = 8,
						   .flags = ACCEL_BUFFER_EXPORTABLE),
					&more),
		    ACCEL_DEVICE_LOST, "removed");
	fixture_close(&f);
}

static void be_removed(void)
{
	outlive_the_device(DRM);
}

static void be_removed_without_io_uring(void)
{
	outlive_the_device(DRM ",io=syscalls");
}

/* The node's number stays taken until the last of its files has been closed. */
static void plug_in(void)
{
	struct fixture f;

	EVENTUALLY(!shell_wait(shell_start("grep -qx 0 /sys/module/accel_pci/refcnt", NULL)));
	CHECK_RUNS("echo 1 >/sys/bus/pci/rescan");
	fixture_open_named(&f, DRM, MODULE_PATH("probe"));
	check_works(&f, fixture_thunk(&f, "increment", "-> s64[]", NULL), fixture_values(&f, 1));
	fixture_close(&f);
}

TEST(faults, a_removed_device_leaves_its_buffers_and_can_be_opened_again)
{
	test_in_child(be_removed);
	plug_in();
	test_in_child(be_removed_without_io_uring);
	plug_in();
}
