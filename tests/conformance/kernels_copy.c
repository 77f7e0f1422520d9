/* SPDX-License-Identifier: MIT */
/* noop and copy. */
#include "kernels.h"

#include <string.h>

TEST(kernels, noop_takes_anything_and_changes_nothing)
{
	static const int32_t values[] = { 1, 2, 3 };
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *in = fixture_buffer(&f, NULL, 16);
	accel_buffer *out = fixture_buffer(&f, values, sizeof(values));
	accel_thunk *thunk = fixture_thunk(&f, "noop", "f64[2] pred[] -> s32[3]", "{any = 1}");

	CHECK_OK(fixture_run(&f, thunk, BUFFERS(in, in, out)));
	CHECK(!memcmp(accel_buffer_data(out), values, sizeof(values)));
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "noop", "->", NULL), NULL, 0));
	fixture_close(&f);
}

TEST(kernels, copy_every_type)
{
	static const size_t counts[] = { 0, 1, 1001 };
	struct fixture f;

	fixture_open(&f, NULL);

	const void *in = kernel_random_bytes(&f, 16016);

	for (accel_dtype dtype = 0; dtype < ACCEL_DTYPE_LIMIT; dtype++) {
		for (size_t i = 0; accel_dtype_size(dtype) && i < ARRAY_SIZE(counts); i++) {
			size_t size = counts[i] * accel_dtype_size(dtype);
			struct kernel_call call = {
				"copy", NULL, { in }, kernel_random_bytes(&f, size)
			};

			kernel_run(&f, &call, "%s[%zu] -> _", accel_dtype_name(dtype), counts[i]);
			CHECK(!memcmp(call.result, in, size));
		}
	}
	fixture_close(&f);
}

TEST(kernels, copy_is_memmove)
{
	const size_t size = 3000001; /* enough for threads */
	const uint64_t offsets[][2] = {
		{ 0, size }, { 5, 5 }, { 0, 1 }, { 1, 0 }, { 7, size - 1 }
	};
	struct fixture f;

	fixture_open(&f, NULL);

	char *want = kernel_random_bytes(&f, 2 * size);
	accel_buffer *buffer = fixture_buffer(&f, want, 2 * size);
	accel_thunk *thunk = fixture_thunk(&f, "copy", "u8[?] -> _", NULL);

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		CHECK_OK(
			kernel_run_at(&f, thunk, buffer, offsets[i], (int64_t[]){ (int64_t)size }));
		memmove(want + offsets[i][1], want + offsets[i][0], size);
		CHECK(!memcmp(accel_buffer_data(buffer), want, 2 * size));
	}
	fixture_close(&f);
}

TEST(kernels, copy_refuses_another_shape)
{
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK_REFUSED(&f, "copy", "f32[2,3] -> f32[3,2]", NULL, "f32[3,2]");
	CHECK_REFUSED(&f, "copy", "f32[2,3] -> f32[6]", NULL, "f32[6]");
	CHECK_REFUSED(&f, "copy", "f32[6] -> s32[6]", NULL, "s32[6]");
	CHECK_REFUSED(&f, "copy", "f32[6] f32[6] -> _", NULL, "argument");
	CHECK_REFUSED(&f, "copy", "f32[6] -> _", "{axis = 0}", "axis");
	fixture_close(&f);
}
