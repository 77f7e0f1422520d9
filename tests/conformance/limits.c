/* SPDX-License-Identifier: MIT */
/* An allocation that fits the limit succeeds, whatever came before it. */
#include "harness/fixture.h"

#include <pthread.h>

#define MIB ((size_t)1 << 20)
#define DESC(...) ACCEL_DESC(accel_buffer_desc, __VA_ARGS__)

TEST(limits, memory_is_free_once_its_work_is_seen_to_end)
{
	struct fixture f;
	uint64_t scratch;

	fixture_open_with(&f, "memory_limit=1M", NULL);
	scratch = memory_info(f.device).scratch_size;
	for (int i = 0; i < 300; i++) {
		accel_scope scope = i % 2 && scratch ? ACCEL_SCOPE_SCRATCH : ACCEL_SCOPE_DEVICE;
		uint64_t size = scope == ACCEL_SCOPE_SCRATCH ? scratch : MIB;
		accel_buffer *buffer;

		for (int again = 0; again < 2; again++) {
			CHECK_OK(accel_buffer_create(f.device, DESC(.size = size, .scope = scope),
						     &buffer));
			CHECK_OK(accel_submit_fill(
				f.queue, (accel_slice){ buffer, 0, (size < MIB ? size : MIB) / 8 },
				"x", 1, NULL));
			CHECK_OK(accel_buffer_destroy(buffer));
			fixture_finish(&f);
		}
		CHECK_EQ(memory_info(f.device).buffer_count, 0);
	}
	fixture_close(&f);
}

TEST(limits, so_is_that_of_a_copy_on_another_device)
{
	struct fixture f[2];
	accel_buffer *to;

	fixture_open_with(&f[0], "memory_limit=64", NULL);
	fixture_open(&f[1], NULL);
	to = fixture_create(&f[1], 64, ACCEL_SCOPE_SHARED, 0);
	for (int i = 0; i < 300; i++) {
		accel_buffer *from;

		CHECK_OK(accel_buffer_create(f[0].device, DESC(.size = 64), &from));
		CHECK_OK(accel_submit_copy(f[1].queue, WHOLE(to), WHOLE(from), NULL));
		CHECK_OK(accel_buffer_destroy(from));
		fixture_finish(&f[1]);
	}
	fixture_close(&f[0]);
	fixture_close(&f[1]);
}

TEST(limits, a_full_device_can_still_be_written)
{
	accel_slice slice;
	struct fixture f;

	fixture_open_with(&f, "memory_limit=16M", NULL);
	slice.buffer = fixture_create(&f, memory_info(f.device).limit, ACCEL_SCOPE_DEVICE, 0);
	slice.offset = 0;
	slice.size = 4;
	CHECK_OK(accel_submit_write(f.queue, slice, "full", NULL));
	CHECK(fixture_holds(&f, slice, "full"));
	fixture_close(&f);
}

TEST(limits, a_lone_buffer_beside_a_large_one_keeps_its_arena)
{
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_need_memory(&f, 264 * MIB);
	fixture_create(&f, 200 * MIB, ACCEL_SCOPE_SHARED, 0);
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_buffer_create(f.device, DESC(.size = 4096), &buffer)
				 ?: accel_buffer_destroy(buffer));
	CHECK_EQ(memory_info(f.device).arena_count, 2);
	CHECK(memory_info(f.device).reserved <= 264 * MIB);
	fixture_close(&f);
}

#define THREADS 4

/* Returns the device if all went well. */
static void *take_a_share(void *device)
{
	static const uint32_t flags[] = { 0, ACCEL_BUFFER_WORKSPACE, ACCEL_BUFFER_READ_ONLY,
					  ACCEL_BUFFER_EXPORTABLE };
	accel_buffer_desc scratch = { sizeof(scratch), .scope = ACCEL_SCOPE_SCRATCH };
	accel_memory_info memory = { sizeof(memory) };
	accel_buffer *buffer;

	if (accel_device_get_memory(device, &memory))
		return NULL;
	scratch.size = memory.scratch_size / THREADS / 2;
	for (int i = 0; i < 100; i++) {
		if (accel_buffer_create(device, &scratch, &buffer) ?: accel_buffer_destroy(buffer))
			return NULL;
		if (accel_buffer_create(device, DESC(.size = 3 * MIB, .flags = flags[i % 4]),
					&buffer)
			    ?: accel_buffer_destroy(buffer))
			return NULL;
		accel_device_trim(device);
	}
	return device;
}

TEST(limits, threads_that_fit_together_all_succeed)
{
	pthread_t threads[THREADS];
	void *results[THREADS];
	struct fixture f;

	fixture_open_with(&f, "memory_limit=12M", NULL);
	fixture_need(&f, "scratch");
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, take_a_share, f.device));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], &results[i]);
	for (int i = 0; i < THREADS; i++)
		CHECK(results[i]);
	CHECK_EQ(memory_info(f.device).used, 0);
	fixture_close(&f);
}
