/* SPDX-License-Identifier: MIT */
/* Writes, reads, syncs, and copies between devices. */
#include "conformance/portable.h"

#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

/* Large enough to go round the pool twice, and to bypass the cache. */
#define SIZE (9 * MIB + 13)

static const struct {
	accel_scope scope;
	uint32_t flags;
} kinds[] = {
	{ ACCEL_SCOPE_SHARED },
	{ ACCEL_SCOPE_DEVICE },
	{ ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED },
	{ ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_READ_ONLY },
};

static bool is_discrete(struct fixture *f)
{
	return device_info(f->device).capabilities & ACCEL_CAP_DISCRETE_MEMORY;
}

static accel_slice random_slice(accel_buffer *buffer)
{
	size_t size = test_random() % SIZE >> test_random() % 16;

	return (accel_slice){ buffer, test_random() % (SIZE - size), size };
}

TEST(staging, random_ranges_move_and_their_neighbours_stay)
{
	unsigned char *source = random_bytes(SIZE);
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		accel_buffer *buffer =
			fixture_create(&f, SIZE, kinds[kind].scope, kinds[kind].flags);
		unsigned char *model = random_bytes(SIZE);

		CHECK_OK(accel_submit_write(f.queue, WHOLE(buffer), model, NULL));
		fixture_finish(&f);
		for (int round = 0; round < 60; round++) {
			accel_slice slice = random_slice(buffer);
			const unsigned char *from = source + test_random() % (SIZE - slice.size);

			CHECK_OK(accel_submit_write(f.queue, slice, from, NULL));
			memcpy(model + slice.offset, from, slice.size);
			slice = random_slice(buffer);
			CHECK(round % 4 || fixture_holds(&f, slice, model + slice.offset));
		}
		CHECK(fixture_holds(&f, WHOLE(buffer), model));
		free(model);
	}
	free(source);
	fixture_close(&f);
}

TEST(staging, a_read_leaves_the_bytes_around_its_destination)
{
	unsigned char *to = random_bytes(SIZE + 64);
	unsigned char *want = memcpy(random_bytes(SIZE + 64), to, SIZE + 64);
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, SIZE, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "x", 1, NULL));
	CHECK_OK(accel_submit_read(f.queue, to + 7, WHOLE(buffer), NULL));
	memset(want + 7, 'x', SIZE);
	fixture_finish(&f);
	CHECK(!memcmp(to, want, SIZE + 64));
	CHECK_EQ(memory_info(f.device).bytes_to_host, SIZE);
	free(to);
	free(want);
	fixture_close(&f);
}

TEST(staging, a_source_is_read_in_the_queues_order)
{
	int64_t value = 0;
	accel_buffer *a;
	accel_buffer *b;
	accel_fence fence;
	struct hold hold;
	struct counter counter;
	struct fixture f;

	fixture_open(&f, NULL);
	counter = counter_create(&f);
	a = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0);
	b = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(a), &(int64_t){ 41 }, NULL));
	hold = hold_queue(&f, f.queue);
	CHECK_OK(counter_increment(&counter, f.queue, a, NULL));
	CHECK_OK(accel_submit_read(f.queue, &value, WHOLE(a), NULL));
	CHECK_OK(accel_submit_write(f.queue, WHOLE(b), &value, &fence));
	CHECK_FAILS(accel_wait(fence, ACCEL_MILLISECOND), ACCEL_DEADLINE_EXCEEDED, "");
	hold_release(hold);
	CHECK(fixture_holds(&f, WHOLE(b), &(int64_t){ 42 }));
	fixture_close(&f);
}

TEST(staging, a_burst_of_small_writes_keeps_each)
{
	enum {
		PART = 30000,
		COUNT = 100
	};
	unsigned char *source = random_bytes((size_t)PART * COUNT);
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, (size_t)PART * COUNT, ACCEL_SCOPE_DEVICE, 0);
	for (size_t i = 0; i < COUNT; i++)
		CHECK_OK(accel_submit_write(f.queue, (accel_slice){ buffer, i * PART, PART },
					    source + i * PART, NULL));
	CHECK(fixture_holds(&f, WHOLE(buffer), source));
	free(source);
	fixture_close(&f);
}

TEST(staging, aborted_transfers_move_nothing)
{
	char text[] = "host";
	accel_buffer *buffer;
	accel_fence fence;
	struct counter counter;
	struct fixture f;

	fixture_open(&f, NULL);
	counter = counter_create(&f);
	buffer = fixture_create(&f, 4, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(buffer), "card", NULL));
	CHECK_OK(counter_fail(&counter, f.queue, &fence));
	CHECK(accel_wait(fence, PATIENCE));
	CHECK_OK(accel_submit_write(f.queue, WHOLE(buffer), "late", NULL));
	CHECK_OK(accel_submit_read(f.queue, text, WHOLE(buffer), &fence));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_ABORTED, "");
	CHECK(!strcmp(text, "host"));
	accel_queue_clear(f.queue);
	CHECK(fixture_holds(&f, WHOLE(buffer), "card"));
	fixture_close(&f);
}

TEST(staging, bad_transfers_are_refused_and_empty_ones_signal)
{
	accel_buffer *buffer;
	accel_fence fence;
	char data[16];
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, 12, ACCEL_SCOPE_DEVICE, 0);
	CHECK_FAILS(accel_submit_write(f.queue, (accel_slice){ buffer, 1, 12 }, "", NULL),
		    ACCEL_OUT_OF_RANGE, "the destination of a transfer");
	CHECK_FAILS(accel_submit_read(f.queue, data, (accel_slice){ buffer, UINT64_MAX, 2 }, NULL),
		    ACCEL_OUT_OF_RANGE, "the source of a transfer");
	CHECK_FAILS(accel_submit_read(f.queue, NULL, WHOLE(buffer), NULL), ACCEL_INVALID_ARGUMENT,
		    "NULL");
	CHECK_FAILS(accel_submit_sync(f.queue, WHOLE(buffer), ACCEL_TO_HOST, NULL),
		    ACCEL_FAILED_PRECONDITION, "no mirror");
	CHECK_FAILS(accel_submit_sync(f.queue, WHOLE(buffer), 0, NULL), ACCEL_INVALID_ARGUMENT,
		    "direction");
	CHECK_EQ(queue_info(f.queue).submitted, 0);
	CHECK_OK(accel_submit_write(f.queue, (accel_slice){ buffer, 12, 0 }, NULL, &fence));
	CHECK(fence.seq > 0);
	CHECK_OK(accel_wait(fence, PATIENCE));
	fixture_close(&f);
}

TEST(staging, a_partial_sync_never_overwrites_the_devices_results)
{
	accel_buffer *buffer;
	struct fixture f;
	char *mirror;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, 12, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED);
	mirror = memset(accel_buffer_data(buffer), '-', 12);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "d", 1, NULL));
	fixture_finish(&f);
	memset(mirror + 3, 'h', 2);
	CHECK_OK(accel_submit_sync(f.queue, (accel_slice){ buffer, 3, 2 }, ACCEL_TO_DEVICE, NULL));
	CHECK(fixture_holds(&f, WHOLE(buffer), "dddhhddddddd"));

	CHECK_OK(accel_submit_sync(f.queue, (accel_slice){ buffer, 7, 3 }, ACCEL_TO_HOST, NULL));
	fixture_finish(&f);
	CHECK(!memcmp(mirror, is_discrete(&f) ? "---hh--ddd--" : "dddhhddddddd", 12));
	CHECK_EQ(memory_info(f.device).bytes_to_device, is_discrete(&f) ? 2 : 0);
	fixture_close(&f);
}

TEST(staging, a_missing_sync_shows_where_memory_is_discrete)
{
	accel_buffer *buffer;
	struct counter counter;
	struct fixture f;

	fixture_open(&f, NULL);
	counter = counter_create(&f);
	buffer = fixture_create(&f, 8, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "", 1, NULL));
	fixture_finish(&f);
	VALUES(buffer)[0] = 41;
	CHECK_OK(counter_increment(&counter, f.queue, buffer, NULL));
	fixture_finish(&f);
	CHECK_EQ(VALUES(buffer)[0], is_discrete(&f) ? 41 : 42);
	CHECK_OK(accel_submit_sync(f.queue, WHOLE(buffer), ACCEL_TO_HOST, NULL));
	fixture_finish(&f);
	CHECK_EQ(VALUES(buffer)[0], is_discrete(&f) ? 1 : 42);
	fixture_close(&f);
}

TEST(staging, copies_cross_devices_in_every_way)
{
	struct fixture f[2];

	fixture_open(&f[0], NULL);
	fixture_open(&f[1], NULL);
	for (int way = 0; way < 8; way++) {
		accel_buffer *to = fixture_create(&f[1], SIZE, way >> 1 & 1, 0);
		unsigned char *source = random_bytes(SIZE);
		accel_queue *queue = f[way >> 2].queue;
		accel_buffer *from;
		accel_event *go;
		accel_fence fence;

		CHECK_OK(accel_buffer_create(
			f[0].device, ACCEL_DESC(accel_buffer_desc, .size = SIZE, .scope = way & 1),
			&from));
		CHECK_OK(accel_submit_write(f[0].queue, WHOLE(from), source, &fence));
		CHECK_OK(accel_submit_wait(queue, fence, NULL));
		CHECK_OK(accel_event_create(f[0].device, &go));
		CHECK_OK(accel_submit_wait(queue, accel_event_fence(go), NULL));
		CHECK_OK(accel_submit_copy(queue, (accel_slice){ to, 5, SIZE - 9 },
					   (accel_slice){ from, 9, SIZE - 9 }, &fence));
		CHECK_OK(accel_buffer_destroy(from));
		CHECK_EQ(memory_info(f[0].device).used, SIZE);
		CHECK_OK(accel_event_signal(go, ACCEL_OK, NULL));
		CHECK_OK(accel_wait(fence, PATIENCE));
		CHECK(fixture_holds(&f[1], (accel_slice){ to, 5, SIZE - 9 }, source + 9));
		EVENTUALLY(memory_info(f[0].device).used == 0);
		accel_event_destroy(go);
		free(source);
	}
	fixture_close(&f[0]);
	fixture_close(&f[1]);
}

TEST(staging, a_copy_from_a_device_that_has_closed_fails)
{
	struct fixture f[2];
	accel_buffer *to;
	accel_fence fence;
	struct hold hold;

	fixture_open(&f[0], NULL);
	fixture_open(&f[1], NULL);
	fixture_need(&f[1], "scratch");
	to = fixture_values(&f[0], 1);
	hold = hold_queue(&f[0], f[0].queue);
	CHECK_OK(accel_submit_copy(f[0].queue, WHOLE(to),
				   WHOLE(fixture_create(&f[1], 8, ACCEL_SCOPE_SCRATCH, 0)),
				   &fence));
	fixture_close(&f[1]);
	hold_release(hold);
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_FAILED_PRECONDITION, "has been closed");
	fixture_close(&f[0]);
}

TEST(staging, the_pool_is_bounded_however_many_queues_use_it)
{
	enum {
		QUEUES = 12
	};
	unsigned char *source = random_bytes(2 * MIB + QUEUES);
	accel_buffer *buffers[2][QUEUES];
	accel_queue *queues[QUEUES];
	accel_fence fences[QUEUES];
	struct fixture f[2];

	fixture_open(&f[0], NULL);
	fixture_open(&f[1], NULL);
	/* Half of them copy one way and half the other, each needing both devices' pools. */
	for (int i = 0; i < QUEUES; i++) {
		buffers[0][i] = fixture_create(&f[i % 2], 2 * MIB, ACCEL_SCOPE_DEVICE, 0);
		buffers[1][i] = fixture_create(&f[!(i % 2)], 2 * MIB, ACCEL_SCOPE_DEVICE, 0);
		CHECK_OK(accel_queue_create(f[i % 2].device, NULL, &queues[i]));
	}
	for (int i = 0; i < 3 * QUEUES; i++) {
		int q = i % QUEUES;

		CHECK_OK(accel_submit_write(queues[q], WHOLE(buffers[0][q]), source + q, NULL));
		CHECK_OK(accel_submit_copy(queues[q], WHOLE(buffers[1][q]), WHOLE(buffers[0][q]),
					   &fences[q]));
	}
	CHECK_OK(accel_wait_all(fences, QUEUES, PATIENCE));
	for (int i = 0; i < QUEUES; i++) {
		CHECK(fixture_holds(&f[!(i % 2)], WHOLE(buffers[1][i]), source + i));
		accel_queue_destroy(queues[i]);
	}
	CHECK(memory_info(f[0].device).staging_size <= 8 * MIB);
	free(source);
	fixture_close(&f[0]);
	fixture_close(&f[1]);
}

TEST(staging, closing_lets_transfers_end)
{
	unsigned char *source = random_bytes(SIZE);
	unsigned char *back = random_bytes(SIZE);
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_create(&f, SIZE, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(buffer), source, NULL));
	CHECK_OK(accel_submit_read(f.queue, back, WHOLE(buffer), NULL));
	fixture_close(&f);
	CHECK(!memcmp(source, back, SIZE));
	free(source);
	free(back);
}
