/* SPDX-License-Identifier: MIT */
/* A device's trace log may hold anything. */
#include "core/device.h"
#include "harness/fixture.h"

#include <stdlib.h>
#include <string.h>

TEST(trace_log, nonsense_from_a_device_gives_only_well_formed_events)
{
	accel_trace_event event = { sizeof(event) };
	accel_profiler *profiler;
	struct accel_log *log;
	uint64_t count = 0;
	struct fixture f;

	fixture_open(&f, NULL);
	log = f.device->source.log;
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	for (uint64_t i = 0; i < 5000; i++) {
		struct accel_record *record = &accel_log_at(log, i)->record;
		unsigned char *noise = random_bytes(sizeof(*record));

		memcpy(record, noise, sizeof(*record));
		free(noise);
		record->kind = (uint8_t)(test_random() % 72);
		record->name >>= test_random() % 32;
		record->begin_ns = test_now();
		record->end_ns = record->begin_ns - i % 2;
		accel_log_commit(log, i);
	}
	accel_write_once(&log->head, UINT64_MAX - 5);
	CHECK_OK(accel_profiler_stop(profiler));
	for (; !accel_profiler_get_event(profiler, count, &event); count++) {
		CHECK(ACCEL_TRACE_ON_DEVICE(event.kind) && event.kind <= ACCEL_TRACE_PARKED);
		CHECK(event.name[0] && event.begin_ns <= event.end_ns);
		CHECK_EQ(event.device, f.device->number);
	}
	CHECK(count > 0);
	accel_profiler_destroy(profiler);
	fixture_close(&f);
}
