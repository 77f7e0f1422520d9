/* SPDX-License-Identifier: MIT */
/* Transfers between row-major memory and a slice in a layout. */
#include "harness/arrays.h"
#include "harness/fixture.h"

#include <stdlib.h>
#include <string.h>

#define MARGIN 20
#define MARK 0x5a

static void finish(struct fixture *f)
{
	CHECK_OK(accel_wait(accel_queue_fence(f->queue), PATIENCE));
}

static void check_there_and_back(struct fixture *f, accel_scope scope, const accel_shape *shape,
				 const accel_layout *layout)
{
	size_t dense = model_count(shape) * accel_dtype_size(shape->dtype);
	size_t size = model_size(shape, layout);
	char *rows = model_random_bytes(dense);
	char *want = model_pack(shape, layout, rows, 0);
	char *dirty = model_pack(shape, layout, rows, 0xee);
	char *got = model_random_bytes(size + 2 * (size_t)MARGIN);
	accel_layout copy = *layout;
	accel_buffer *buffer;

	CHECK_OK(accel_buffer_create(
		f->device,
		ACCEL_DESC(accel_buffer_desc, .size = MARGIN + size + MARGIN, .scope = scope),
		&buffer));

	accel_slice slice = { buffer, MARGIN, size };

	CHECK_OK(accel_submit_fill(f->queue, WHOLE(buffer), &(char){ MARK }, 1, NULL));
	CHECK_OK(accel_submit_write_array(f->queue, shape, slice, &copy, rows, NULL));
	memset(&copy, 0xff, sizeof(copy));
	CHECK_OK(accel_submit_read(f->queue, got, WHOLE(buffer), NULL));
	finish(f);
	CHECK(!memcmp(got + MARGIN, want, size));
	for (size_t i = 0; i < MARGIN; i++)
		CHECK(got[i] == MARK && got[MARGIN + size + i] == MARK);

	memset(got, MARK, dense + 1);
	CHECK_OK(accel_submit_write(f->queue, slice, dirty, NULL));
	CHECK_OK(accel_submit_read_array(f->queue, shape, got, slice, layout, NULL));
	finish(f);
	CHECK(!memcmp(got, rows, dense) && got[dense] == MARK);
	accel_buffer_destroy(buffer);
	free(got);
	free(dirty);
	free(want);
	free(rows);
}

TEST(array, random_layouts_in_each_scope)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (int i = 0; i < 100; i++) {
		accel_shape shape = model_random_shape();
		accel_layout layout = model_random_layout(&shape);

		check_there_and_back(&f, i % 2 ? ACCEL_SCOPE_DEVICE : ACCEL_SCOPE_SHARED, &shape,
				     &layout);
	}
	fixture_close(&f);
}

TEST(array, many_chunks)
{
	static const char *const arrays[] = {
		"bf16[601,1000]{1,0:T(8,128)(2,1)}", "f64[3,211,301]{1,2,0:T(3,7)}",
		"c128[700,801]{1,0:T(8,128)}", /* enough to stream */
	};
	accel_layout layout;
	accel_shape shape;
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++) {
		CHECK_OK(accel_layout_parse(arrays[i], &shape, &layout));
		check_there_and_back(&f, ACCEL_SCOPE_SHARED, &shape, &layout);
		check_there_and_back(&f, ACCEL_SCOPE_DEVICE, &shape, &layout);
	}
	fixture_close(&f);
}

TEST(array, refusals)
{
	const accel_status bad = ACCEL_INVALID_ARGUMENT;
	accel_fence fence = { .seq = 1 };
	accel_layout tiled;
	accel_shape shape;
	struct fixture f;
	char rows[15] = { 0 };

	fixture_open(&f, NULL);
	CHECK_OK(accel_layout_parse("u8[3,5]{1,0:T(2,2)}", &shape, &tiled));

	accel_buffer *buffer = fixture_buffer(&f, NULL, 64);
	accel_slice slice = { buffer, 20, 24 };
	char *data = accel_buffer_data(buffer);

	CHECK_FAILS(accel_submit_write_array(f.queue, &shape, slice, NULL, rows, &fence), bad,
		    "u8[3,5]{1,0} takes 15 bytes, but the slice has 24");
	CHECK_EQ(fence.seq, 0);
	CHECK_FAILS(accel_submit_read_array(f.queue, &shape, rows, (accel_slice){ buffer, 0, 15 },
					    &tiled, NULL),
		    bad, "takes 24 bytes");
	CHECK_FAILS(accel_submit_read_array(f.queue, &shape, rows, (accel_slice){ buffer, 41, 24 },
					    &tiled, NULL),
		    ACCEL_OUT_OF_RANGE, "overrun");
	CHECK_FAILS(accel_submit_read_array(f.queue, &shape, rows, (accel_slice){ NULL, 0, 24 },
					    &tiled, NULL),
		    bad, "buffer is NULL");
	CHECK_FAILS(accel_submit_read_array(f.queue, &shape, NULL, slice, &tiled, NULL), bad,
		    "memory for a transfer is NULL");
	CHECK_FAILS(accel_submit_read_array(f.queue, NULL, rows, slice, &tiled, NULL), bad,
		    "shape");
	CHECK_FAILS(accel_submit_read_array(NULL, &shape, rows, slice, &tiled, NULL), bad, "queue");
	CHECK_FAILS(accel_submit_read_array(f.queue, &shape, data + 6, slice, &tiled, NULL), bad,
		    "overlaps");
	CHECK_FAILS(accel_submit_read_array(f.queue, &shape, data + 43, slice, &tiled, NULL), bad,
		    "overlaps");
	CHECK_OK(accel_submit_read_array(f.queue, &shape, data + 5, slice, &tiled, NULL));
	CHECK_OK(accel_submit_read_array(f.queue, &shape, data + 44, slice, &tiled, NULL));
	finish(&f);
	fixture_close(&f);
}
