/* SPDX-License-Identifier: MIT */
/* Sizes and offsets around 2^31 and 2^32. Only a few pages of each buffer are ever touched. */
#include "faults/system.h"

#include <stdio.h>
#include <string.h>

#define GIB (UINT64_C(1) << 30)

static const uint64_t edges[] = { 2 * GIB - 2, 2 * GIB, 2 * GIB + 8,
				  4 * GIB - 2, 4 * GIB, 4 * GIB + 8 };

static accel_thunk *thunk_on_bytes(struct fixture *f, uint64_t size)
{
	char shapes[64];

	snprintf(shapes, sizeof(shapes), "u8[%llu] -> s64[2]", (unsigned long long)size);
	return fixture_thunk(f, "dims", shapes, NULL);
}

/* Each way of moving bytes reaches its end, and none lands at its start instead. */
static void check_last_bytes(struct fixture *f, accel_buffer *buffer, uint64_t size)
{
	accel_slice first = { buffer, 0, 16 };
	accel_slice last = { buffer, size - 16, 16 };

	CHECK_OK(accel_submit_write(f->queue, first, "abcdefghijklmnop", NULL));
	CHECK_OK(accel_submit_write(f->queue, last, "0123456789ABCDEF", NULL));
	CHECK_OK(accel_submit_fill(f->queue, (accel_slice){ buffer, size - 2, 2 }, "-", 1, NULL));
	CHECK_OK(accel_submit_copy(f->queue, (accel_slice){ buffer, size - 4, 2 },
				   (accel_slice){ buffer, size - 6, 2 }, NULL));
	CHECK(fixture_holds(f, last, "0123456789ABAB--"));
	CHECK(fixture_holds(f, first, "abcdefghijklmnop"));
	last.offset++;
	CHECK_FAILS(accel_submit_fill(f->queue, last, "-", 1, NULL), ACCEL_OUT_OF_RANGE, "");
}

TEST(sizes, near_2_and_4_gib_arrive_whole)
{
	struct fixture f;

	fixture_open_named(&f, "soft:memory=discrete,memory_limit=64G", MODULE_PATH("probe"));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(edges); i++) {
		accel_buffer_desc desc = { sizeof(desc), edges[i / 2],
					   .scope = i % 2 ? ACCEL_SCOPE_DEVICE
							  : ACCEL_SCOPE_SHARED };
		accel_buffer *seen = fixture_values(&f, 2);
		accel_buffer *buffer;

		CHECK_OK(accel_buffer_create(f.device, &desc, &buffer));
		CHECK_EQ(accel_buffer_size(buffer), desc.size);
		CHECK_OK(fixture_run(&f, thunk_on_bytes(&f, desc.size), BUFFERS(buffer, seen)));
		CHECK_EQ(VALUES(seen)[0], desc.size);
		CHECK_EQ(VALUES(seen)[1], desc.size);
		check_last_bytes(&f, buffer, desc.size);
		CHECK_OK(accel_buffer_destroy(buffer));
	}
	fixture_close(&f);
}

TEST(sizes, that_would_fit_if_cut_to_32_bits_are_refused)
{
	accel_buffer *buffer;
	accel_buffer *small;
	struct fixture f;

	fixture_open_named(&f, "soft:memory_limit=2G", MODULE_PATH("probe"));
	small = fixture_values(&f, 2);
	CHECK_FAILS(
		accel_buffer_create(f.device, ACCEL_DESC(accel_buffer_desc, 4 * GIB + 8), &buffer),
		ACCEL_RESOURCE_EXHAUSTED, "4294967304 bytes");
	CHECK_FAILS(fixture_run(&f, thunk_on_bytes(&f, 4 * GIB + 8), BUFFERS(small, small)),
		    ACCEL_OUT_OF_RANGE, "4294967304");
	CHECK_FAILS(accel_submit_fill(f.queue, (accel_slice){ small, 4 * GIB, 8 }, "-", 1, NULL),
		    ACCEL_OUT_OF_RANGE, "4294967296");
	CHECK_FAILS(accel_submit_write(f.queue, (accel_slice){ small, 0, 4 * GIB + 8 }, "12345678",
				       NULL),
		    ACCEL_OUT_OF_RANGE, "4294967304");
	fixture_close(&f);
}
