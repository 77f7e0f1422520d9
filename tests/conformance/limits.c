/* SPDX-License-Identifier: MIT */
/* An allocation that fits the limit succeeds, whatever came before it. */
#include "harness/fixture.h"

#include <pthread.h>

#define MIB ((size_t)1 << 20)
#define DESC(...) ACCEL_DESC(accel_buffer_desc, __VA_ARGS__)

static void open_limited(struct fixture *f, uint64_t limit)
{
	*f = (struct fixture){ 0 };
	CHECK_OK(accel_device_open(NULL, ACCEL_DESC(accel_device_options, .memory_limit = limit),
				   &f->device));
	CHECK_OK(accel_queue_create(f->device, NULL, &f->queue));
}

TEST(limits, memory_is_free_once_its_work_is_seen_to_end)
{
	struct fixture f;

	open_limited(&f, MIB);
	for (int i = 0; i < 300; i++) {
		accel_scope scope = i % 2 ? ACCEL_SCOPE_SCRATCH : ACCEL_SCOPE_DEVICE;
		uint64_t size = i % 2 ? memory_info(f.device).scratch_size : MIB;
		accel_buffer *buffer;

		for (int again = 0; again < 2; again++) {
			CHECK_OK(accel_buffer_create(f.device, DESC(.size = size, .scope = scope),
						     &buffer));
			CHECK_OK(accel_submit_fill(f.queue, (accel_slice){ buffer, 0, MIB / 8 },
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

	open_limited(&f[0], 64);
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

	fixture_open(&f, NULL);
	slice.buffer = fixture_create(&f, memory_info(f.device).limit, ACCEL_SCOPE_DEVICE, 0);
	slice.offset = 0;
	slice.size = 4;
	CHECK_OK(accel_submit_write(f.queue, slice, "full", NULL));
	CHECK(fixture_holds(&f, slice, "full"));
	fixture_close(&f);
}

TEST(limits, a_small_buffer_leaves_the_rest_to_other_pools)
{
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_create(&f, memory_info(f.device).limit - 64 * MIB, ACCEL_SCOPE_SHARED, 0);
	fixture_create(&f, 1, ACCEL_SCOPE_SHARED, 0);
	fixture_create(&f, 1, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_WORKSPACE);
	fixture_create(&f, 32 * MIB, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY);
	fixture_close(&f);
}

TEST(limits, a_lone_buffer_beside_a_large_one_keeps_its_arena)
{
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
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
	accel_buffer *buffer;

	for (int i = 0; i < 100; i++) {
		if (accel_buffer_create(device, DESC(.size = MIB, .scope = ACCEL_SCOPE_SCRATCH),
					&buffer)
			    ?: accel_buffer_destroy(buffer))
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

	open_limited(&f, 3 * MIB * THREADS);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, take_a_share, f.device));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], &results[i]);
	for (int i = 0; i < THREADS; i++)
		CHECK(results[i]);
	CHECK_EQ(memory_info(f.device).used, 0);
	fixture_close(&f);
}
