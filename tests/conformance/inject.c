/* SPDX-License-Identifier: MIT */
/* The injected faults that a device survives. recovery.c has the others. */
#include "conformance/portable.h"

#include <stdlib.h>

TEST(inject, a_failed_command_costs_only_what_follows_it_on_its_queue)
{
	struct counter counter;
	accel_fence fences[4];
	accel_buffer *count;
	struct fixture f;
	char *report;

	fixture_open(&f, NULL);
	counter = counter_create(&f);
	count = fixture_values(&f, 1);
	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FAIL, 2, 0));
	for (int i = 0; i < 4; i++) {
		if (i == 3)
			accel_queue_clear(f.queue);
		CHECK_OK(counter_increment(&counter, f.queue, count, &fences[i]));
	}
	CHECK_OK(accel_wait(fences[3], PATIENCE));
	CHECK_FAILS(accel_wait(fences[2], 0), ACCEL_ABORTED, "inject");
	CHECK_FAILS(accel_wait(fences[1], 0), ACCEL_INTERNAL, "inject");
	CHECK_OK(accel_wait(fences[0], 0));
	CHECK_EQ(VALUES(count)[0], 2);
	CHECK_OK(accel_device_print_report(f.device, &report, NULL));
	CHECK_CONTAINS(report, "command 2: injected");
	free(report);
	fixture_close(&f);
}

/* A device that ignored this would make the suite's own test, that it finds such bits, hollow. */
TEST(inject, a_flipped_bit_reaches_the_host)
{
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, 4, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FLIP, 1, 0));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "a", 1, NULL));
	fixture_finish(&f);
	CHECK(fixture_holds(&f, WHOLE(buffer), "aaa!"));
	fixture_close(&f);
}
