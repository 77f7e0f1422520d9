/* SPDX-License-Identifier: MIT */
#include "conformance/portable.h"

#include <string.h>
#include <unistd.h>

static accel_buffer *create(const struct fixture *f, uint64_t size)
{
	accel_buffer *buffer;

	CHECK_OK(accel_buffer_create(f->device, ACCEL_DESC(accel_buffer_desc, .size = size),
				     &buffer));
	return buffer;
}

/* Each buffer is marked at both ends, and at every 128th byte of its first pages. */
static void mark(accel_buffer *buffer, unsigned char value, bool check)
{
	unsigned char *data = accel_buffer_data(buffer);
	uint64_t size = accel_buffer_size(buffer);
	bool intact = true;

	for (uint64_t i = 0; i < size; i = i < 16384 || i == size - 1 ? i + 128 : size - 1) {
		intact &= !check || data[i] == value;
		data[i] = value;
	}
	CHECK(intact);
}

TEST(buffer, random_lives_never_overlap)
{
	accel_buffer *live[200] = { 0 };
	uint64_t used = 0;
	struct fixture f;

	fixture_open(&f, NULL);
	for (int step = 0; step < 20000; step++) {
		size_t i = test_random() % ARRAY_SIZE(live);

		if (live[i]) {
			mark(live[i], (unsigned char)i, true);
			used -= accel_buffer_size(live[i]);
			accel_buffer_destroy(live[i]);
		}
		live[i] = create(&f, test_random() % (UINT64_C(1) << test_random() % 23));
		CHECK_EQ((uintptr_t)accel_buffer_data(live[i]) % ACCEL_BUFFER_ALIGNMENT, 0);
		mark(live[i], (unsigned char)i, false);
		used += accel_buffer_size(live[i]);
	}
	CHECK_EQ(memory_info(f.device).used, used);
	for (size_t i = 0; i < ARRAY_SIZE(live); i++)
		accel_buffer_destroy(live[i]);
	CHECK_EQ(memory_info(f.device).used, 0);
	fixture_close(&f);
}

TEST(buffer, freed_neighbours_merge)
{
	accel_buffer *parts[3];
	accel_buffer *whole;
	struct fixture f;
	void *start;

	fixture_open(&f, NULL);
	for (int i = 0; i < 3; i++)
		parts[i] = create(&f, 512 << 10);
	start = accel_buffer_data(parts[0]);
	accel_buffer_destroy(parts[0]);
	accel_buffer_destroy(parts[2]);
	accel_buffer_destroy(parts[1]);
	whole = create(&f, 2 << 20);
	CHECK(accel_buffer_data(whole) == start);
	CHECK_EQ((uintptr_t)start % (2 << 20), 0);
	accel_buffer_destroy(whole);
	fixture_close(&f);
}

TEST(buffer, sizes_past_the_limit_are_refused)
{
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	const uint64_t sizes[] = { memory_info(f.device).limit + 1, INT64_MAX, UINT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		CHECK_FAILS(accel_buffer_create(f.device,
						ACCEL_DESC(accel_buffer_desc, .size = sizes[i]),
						&buffer),
			    ACCEL_RESOURCE_EXHAUSTED, "0 are in use and");
	fixture_close(&f);
}

TEST(buffer, offsets_past_four_gib_are_not_truncated)
{
	const uint64_t offset = (UINT64_C(4) << 30) + 8;
	accel_buffer_info info = { sizeof(info) };
	struct counter counter;
	accel_buffer *buffer;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_need(&f, "large-memory");
	counter = counter_create(&f);
	buffer = create(&f, offset + 8);
	VALUES(buffer)[1] = 0;
	VALUES(buffer)[offset / 8] = 41;
	const accel_slice slices[] = { { buffer, offset, 8 },
				       WHOLE(counter.one),
				       { buffer, offset, 8 } };

	CHECK_OK(accel_submit_slices(f.queue, counter.add, ACCEL_DESC(accel_bindings, slices, 3),
				     &fence));
	CHECK_OK(accel_wait(fence, PATIENCE));
	CHECK_EQ(VALUES(buffer)[offset / 8], 42);
	CHECK_EQ(VALUES(buffer)[1], 0);
	CHECK_OK(accel_buffer_get_info(buffer, &info));
	CHECK(info.page_size >= (uint64_t)sysconf(_SC_PAGESIZE));
	accel_buffer_destroy(buffer);
	fixture_close(&f);
}

TEST(buffer, is_reused_only_after_the_work_on_every_queue)
{
	accel_queue *second;
	accel_buffer *doomed;
	struct counter counter;
	struct hold holds[2];
	struct fixture f;
	uint64_t used;

	fixture_open(&f, NULL);
	CHECK_OK(accel_queue_create(f.device, NULL, &second));
	counter = counter_create(&f);
	holds[0] = hold_queue(&f, f.queue);
	holds[1] = hold_queue(&f, second);
	used = memory_info(f.device).used;

	/* One that no queue has used goes at once, however busy they are. */
	accel_buffer_destroy(create(&f, 8));
	CHECK_EQ(memory_info(f.device).used, used);

	doomed = create(&f, 8);
	CHECK_OK(counter_increment(&counter, f.queue, doomed, NULL));
	CHECK_OK(counter_increment(&counter, second, doomed, NULL));
	accel_buffer_destroy(doomed);
	hold_release(holds[0]);
	CHECK_OK(accel_wait(accel_queue_fence(f.queue), PATIENCE));
	test_sleep(5 * ACCEL_MILLISECOND);
	CHECK_EQ(memory_info(f.device).used, used + 8);

	/* Nobody waits for this one. */
	hold_release(holds[1]);
	EVENTUALLY(memory_info(f.device).used == used);
	accel_queue_destroy(second);
	fixture_close(&f);
}
