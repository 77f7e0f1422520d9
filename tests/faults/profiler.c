/* SPDX-License-Identifier: MIT */
/* The profiler, across fork() and a device's death. */
#include "faults/system.h"

#include <string.h>
#include <unistd.h>

static accel_profiler *inherited;

static size_t count_named(accel_profiler *profiler, const char *name, accel_trace_event *last)
{
	accel_trace_event event = { sizeof(event) };
	size_t count = 0;

	CHECK_OK(accel_profiler_stop(profiler));
	for (uint64_t i = 0; !accel_profiler_get_event(profiler, i, &event); i++) {
		if (!strcmp(event.name, name)) {
			*last = event;
			count++;
		}
	}
	return count;
}

static void profile_in_child(void)
{
	accel_trace_event event;
	accel_profiler *own;

	CHECK_EQ(accel_range_begin(), 0);
	CHECK_FAILS(accel_profiler_stop(inherited), ACCEL_FAILED_PRECONDITION, "before fork()");
	accel_profiler_destroy(inherited);
	CHECK_OK(accel_profiler_start(NULL, &own));
	accel_range_end(accel_range_begin(), "range");
	CHECK(count_named(own, "range", &event) == 1 && event.thread == getpid());
	accel_profiler_destroy(own);
}

TEST(profiler, a_forked_child_starts_afresh)
{
	accel_trace_event event;
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_OK(accel_profiler_start(NULL, &inherited));
	accel_range_end(accel_range_begin(), "range");
	test_in_child(profile_in_child);
	CHECK_EQ(count_named(inherited, "range", &event), 1);
	accel_profiler_destroy(inherited);
	fixture_close(&f);
}

TEST(profiler, keeps_what_a_device_did_before_it_died_and_leaves_nothing)
{
	accel_trace_event event;
	accel_profiler *profiler;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("hostile"));
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	CHECK_OK(accel_submit_fill(f.queue, accel_buffer_slice(fixture_values(&f, 1)), "x", 1,
				   NULL));
	CHECK_FAILS(fixture_run(&f, fixture_thunk(&f, "abort", "", NULL), NULL, 0),
		    ACCEL_DEVICE_LOST, "SIGABRT");
	fixture_close(&f);
	EVENTUALLY(count_mappings(getpid(), "accel-device") == 0);
	CHECK_EQ(count_named(profiler, "fill", &event), 1);
	CHECK(count_named(profiler, "wait", &event) == 1 && event.status == ACCEL_DEVICE_LOST);
	accel_profiler_destroy(profiler);
}
