/* SPDX-License-Identifier: MIT */
#include "harness/fixture.h"

#include <stdlib.h>
#include <string.h>

#define SIZE ((size_t)6 << 20)

TEST(transfer, random_copies_and_fills_match_a_model)
{
	unsigned char *model = malloc(SIZE);
	accel_buffer *buffer;
	struct fixture f;

	CHECK(model);
	for (size_t i = 0; i < SIZE; i++)
		model[i] = (unsigned char)(i * 2654435761u >> 24);
	fixture_open(&f, NULL);
	buffer = fixture_buffer(&f, model, SIZE);
	for (int round = 0; round < 120; round++) {
		size_t width = (size_t)1 << test_random() % 4;
		size_t size = test_random() % (round % 8 ? 40000u >> round % 16 : SIZE / 2) /
			      width * width;
		accel_slice to = { buffer, test_random() % (SIZE - size), size };
		accel_slice from = { buffer,
				     round % 3 ? test_random() % (SIZE - size) : to.offset ^ 1,
				     size };
		uint64_t pattern = test_random();

		if (test_random() % 2) {
			CHECK_OK(accel_submit_copy(f.queue, to, from, NULL));
			memmove(model + to.offset, model + from.offset, size);
			continue;
		}
		CHECK_OK(accel_submit_fill(f.queue, to, &pattern, width, NULL));
		for (size_t i = 0; i < size; i++)
			model[to.offset + i] = ((unsigned char *)&pattern)[i % width];
	}
	CHECK_OK(accel_wait(accel_queue_fence(f.queue), PATIENCE));
	CHECK(!memcmp(accel_buffer_data(buffer), model, SIZE));
	free(model);
	fixture_close(&f);
}

TEST(transfer, bad_ranges_are_refused)
{
	accel_buffer *buffer;
	struct fixture f;

	fixture_open(&f, NULL);
	buffer = fixture_buffer(&f, NULL, 12);
	CHECK_FAILS(accel_submit_copy(f.queue, accel_buffer_slice(buffer),
				      (accel_slice){ buffer, 0, 8 }, NULL),
		    ACCEL_INVALID_ARGUMENT, "8 bytes to a slice of 12");
	CHECK_FAILS(accel_submit_copy(f.queue, WHOLE(buffer), (accel_slice){ buffer, 1, 12 }, NULL),
		    ACCEL_OUT_OF_RANGE, "the source of a copy");
	CHECK_FAILS(accel_submit_copy(f.queue, (accel_slice){ NULL, 0, 12 }, WHOLE(buffer), NULL),
		    ACCEL_INVALID_ARGUMENT, "the destination of a copy");
	CHECK_FAILS(accel_submit_fill(f.queue, WHOLE(buffer), "abc", 3, NULL),
		    ACCEL_INVALID_ARGUMENT, "1, 2, 4 or 8");
	CHECK_FAILS(accel_submit_fill(f.queue, WHOLE(buffer), "abcdefgh", 8, NULL),
		    ACCEL_INVALID_ARGUMENT, "12 bytes with a pattern of 8");
	CHECK_EQ(queue_info(f.queue).submitted, 0);
	fixture_close(&f);
}
