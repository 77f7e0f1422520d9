/* SPDX-License-Identifier: MIT */
#include "harness/fixture.h"

TEST(numa, what_cannot_be_located_is_refused)
{
	accel_placement placement = { sizeof(placement) };
	accel_residency pages = { sizeof(pages) };
	accel_buffer *private;
	struct fixture f;

	fixture_open(&f, NULL);
	private = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0);
	pages.size = 1;
	CHECK_FAILS(accel_numa_locate_slice(WHOLE(private), &pages), ACCEL_INVALID_ARGUMENT,
		    "no mirror");
	CHECK_EQ(pages.size, 0);
	CHECK_FAILS(accel_numa_locate_slice((accel_slice){ private, 1, UINT64_MAX }, &pages),
		    ACCEL_OUT_OF_RANGE, "overrun");
	CHECK_FAILS(accel_numa_locate_slice((accel_slice){ 0 }, &pages), ACCEL_INVALID_ARGUMENT,
		    "NULL");
	CHECK_FAILS(accel_numa_locate_staging(NULL, &pages), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK_FAILS(accel_numa_locate_rings(NULL, &pages), ACCEL_INVALID_ARGUMENT, "NULL");
	CHECK_FAILS(accel_numa_locate_rings(f.queue, NULL), ACCEL_INVALID_ARGUMENT,
		    "accel_residency");
	CHECK_FAILS(accel_device_get_placement(NULL, &placement), ACCEL_INVALID_ARGUMENT, "NULL");
	fixture_close(&f);
}
