/* SPDX-License-Identifier: MIT */
/* DLTensors in and out, against a model that moves an element at a time. */
#include "conformance/portable.h"
#include "harness/arrays.h"

#include <accel/dlpack.h>
#include <stdlib.h>
#include <string.h>

#define RANK 4
#define BAD ACCEL_INVALID_ARGUMENT

static const accel_scope scopes[] = { ACCEL_SCOPE_SHARED, ACCEL_SCOPE_DEVICE };

/* A tensor within a block of memory. */
struct view {
	size_t block_size;
	uint64_t byte_offset;
	DLDataType dtype;
	int ndim;
	int64_t shape[RANK];
	int64_t strides[RANK];
	bool null_strides; /* strides[] is then only for the model */
};

#define F32                     \
	{                       \
		kDLFloat, 32, 1 \
	}
#define U8                    \
	{                     \
		kDLUInt, 8, 1 \
	}
#define INT4                 \
	{                    \
		kDLInt, 4, 1 \
	}

static DLTensor tensor_of(struct view *v, void *block)
{
	return (DLTensor){ block,
			   { kDLCPU },
			   v->ndim,
			   v->dtype,
			   v->ndim ? v->shape : NULL,
			   v->null_strides ? NULL : v->strides,
			   v->byte_offset };
}

static int64_t count_of(const struct view *v)
{
	int64_t count = 1;

	for (int i = 0; i < v->ndim; i++)
		count *= v->shape[i];
	return count;
}

static void move_bits(uint8_t *to, int64_t to_bit, const uint8_t *from, int64_t from_bit,
		      int64_t count)
{
	if (count % 8 == 0) {
		memcpy(to + to_bit / 8, from + from_bit / 8, (size_t)count / 8);
		return;
	}
	for (; count--; to_bit++, from_bit++) {
		to[to_bit / 8] &= (uint8_t) ~(1 << to_bit % 8);
		to[to_bit / 8] |= (uint8_t)((from[from_bit / 8] >> from_bit % 8 & 1) << to_bit % 8);
	}
}

static void model_move(const struct view *v, uint8_t *block, uint8_t *dense, bool to_dense)
{
	int64_t bits = (int64_t)v->dtype.bits * v->dtype.lanes;

	for (int64_t n = count_of(v); n--;) {
		int64_t at = (int64_t)v->byte_offset * 8;
		int64_t rest = n;

		for (int i = v->ndim; i--; rest /= v->shape[i])
			at += rest % v->shape[i] * v->strides[i] * bits;
		if (to_dense)
			move_bits(dense, n * bits, block, at, bits);
		else
			move_bits(block, at, dense, n * bits, bits);
	}
}

static void finish(struct fixture *f)
{
	CHECK_OK(accel_wait(accel_queue_fence(f->queue), PATIENCE));
}

/* The slice is a few bytes into its buffer, and one byte short of its end. */
static void check_write(struct fixture *f, const struct view *v, accel_slice slice)
{
	size_t size = accel_buffer_size(slice.buffer);
	uint8_t *block = model_random_bytes(v->block_size);
	uint8_t *before = model_random_bytes(size);
	uint8_t *got = model_random_bytes(size);
	struct view passed = *v;
	DLTensor tensor = tensor_of(&passed, block);

	CHECK_OK(accel_submit_write(f->queue, WHOLE(slice.buffer), before, NULL));
	CHECK_OK(accel_submit_write_tensor(f->queue, slice, &tensor, NULL));
	explicit_bzero(&passed, sizeof(passed));
	CHECK_OK(accel_submit_read(f->queue, got, WHOLE(slice.buffer), NULL));
	finish(f);
	model_move(v, block, memset(before + slice.offset, 0, slice.size), true);
	CHECK(!memcmp(got, before, size));
	free(got);
	free(before);
	free(block);
}

static void check_read(struct fixture *f, const struct view *v, accel_slice slice)
{
	uint8_t *dense = model_random_bytes(slice.size);
	uint8_t *block = model_random_bytes(v->block_size);
	uint8_t *want = memcpy(model_random_bytes(v->block_size), block, v->block_size);
	struct view passed = *v;
	DLTensor tensor = tensor_of(&passed, block);

	CHECK_OK(accel_submit_write(f->queue, slice, dense, NULL));
	CHECK_OK(accel_submit_read_tensor(f->queue, &tensor, slice, NULL));
	explicit_bzero(&passed, sizeof(passed));
	finish(f);
	model_move(v, want, dense, false);
	CHECK(!memcmp(block, want, v->block_size));
	free(want);
	free(block);
	free(dense);
}

static bool repeats(const struct view *v)
{
	for (int i = 0; i < v->ndim; i++) {
		if (!v->strides[i] && v->shape[i] > 1)
			return true;
	}
	return false;
}

static void check_view(struct fixture *f, struct view v)
{
	DLTensor tensor = tensor_of(&v, NULL);
	accel_slice slice = { .offset = 1 + test_random() % 40 };

	CHECK_OK(accel_dlpack_size(&tensor, &slice.size));
	CHECK_EQ(slice.size, (count_of(&v) * v.dtype.bits * v.dtype.lanes + 7) / 8);
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		CHECK_OK(accel_buffer_create(f->device,
					     ACCEL_DESC(accel_buffer_desc,
							.size = slice.offset + slice.size + 1,
							.scope = scopes[i]),
					     &slice.buffer));
		check_write(f, &v, slice);
		if (!repeats(&v))
			check_read(f, &v, slice);
		accel_buffer_destroy(slice.buffer);
	}
}

static void check_views(const struct view *views, size_t count)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < count; i++)
		check_view(&f, views[i]);
	fixture_close(&f);
}

#define CHECK_VIEWS(...)                                  \
	check_views((const struct view[]){ __VA_ARGS__ }, \
		    sizeof((const struct view[]){ __VA_ARGS__ }) / sizeof(struct view))

TEST(dlpack, byte_offset_and_the_slice_s_offset_each_count_once)
{
	CHECK_VIEWS({ 200, 64, F32, 1, { 10 }, { 1 }, true }, { 200, 61, F32, 1, { 10 }, { 2 } },
		    { 2000000, 4100, F32, 1, { 400001 }, { 1 }, true });
}

TEST(dlpack, null_strides_and_rank_0)
{
	CHECK_VIEWS({ 96, 0, F32, 3, { 2, 3, 4 }, { 12, 4, 1 }, true },
		    { 16, 8, F32, 0, .null_strides = true }, { 16, 8, F32, 0 }, { 1, 0, U8, 0 });
}

TEST(dlpack, an_axis_of_one_may_have_any_stride)
{
	CHECK_VIEWS({ 48, 0, F32, 4, { 1, 3, 1, 4 }, { INT64_MAX, 4, INT64_MIN, 1 } },
		    { 12, 0, F32, 2, { 3, 1 }, { 1, 0 } }, { 12, 0, F32, 2, { 3, 1 }, { 1, 7 } });
}

TEST(dlpack, transposed_reversed_and_repeated_over_many_chunks)
{
	CHECK_VIEWS({ 2000000, 0, F32, 2, { 701, 600 }, { 1, 701 } },
		    { 2000000, 1999996, F32, 2, { 401, 1000 }, { -1201, -1 } },
		    { 4004, 0, F32, 2, { 400, 1001 }, { 0, 1 } },
		    { 4004, 0, F32, 2, { 1001, 400 }, { 1, 0 } });
}

TEST(dlpack, lanes_may_straddle_chunks)
{
	CHECK_VIEWS({ 1800000, 0, { kDLFloat, 32, 3 }, 2, { 300, 500 }, { 1, 300 } },
		    { 600, 0, { kDLInt, 4, 2 }, 2, { 20, 30 }, { 1, 20 } });
}

TEST(dlpack, large_enough_to_stream)
{
	CHECK_VIEWS({ 9000000, 3, { kDLFloat, 64, 16 }, 2, { 260, 257 }, { 259, 1 } },
		    { 9000000, 0, { kDLFloat, 64, 2 }, 2, { 720, 740 }, { 1, 720 } });
}

TEST(dlpack, sub_byte_types_are_packed)
{
	CHECK_VIEWS({ 4, 1, INT4, 1, { 3 }, { 1 }, true }, { 9, 0, INT4, 2, { 3, 5 }, { 1, 3 } },
		    { 9, 7, { kDLUInt, 1, 1 }, 1, { 19 }, { -3 } },
		    { 1300000, 0, { kDLFloat, 6, 1 }, 2, { 801, 1999 }, { 2002, 1 } });
}

/* Steps of any size and sign, along axes in any order, with gaps between them. */
static struct view random_view(void)
{
	static const uint8_t bits[] = { 1, 2, 4, 6, 8, 8, 16, 16, 32, 32, 64, 128 };
	struct view v = { .dtype = { kDLUInt, bits[test_random() % ARRAY_SIZE(bits)],
				     test_random() % 4 ? 1 : 1 + test_random() % 5 },
			  .ndim = (int)(test_random() % (RANK + 1)) };
	int64_t width = (int64_t)v.dtype.bits * v.dtype.lanes;
	int64_t before = 0;
	int64_t span = 1;

	for (int done = 0; done < v.ndim; done++) {
		uint64_t i = test_random() % (uint64_t)v.ndim;
		int64_t stride = span + (test_random() % 3 ? 0 : (int64_t)(test_random() % 4));

		while (v.shape[i])
			i = (i + 1) % (uint64_t)v.ndim;
		v.shape[i] =
			1 + (int64_t)(test_random() % (span < 100 && test_random() % 2 ? 90 : 4));
		stride = test_random() % 12 ? stride : 0;
		v.strides[i] = test_random() % 4 ? stride : -stride;
		before += v.strides[i] < 0 ? stride * (v.shape[i] - 1) : 0;
		span += stride * (v.shape[i] - 1);
	}
	v.byte_offset = (uint64_t)(before * width + 7) / 8 + test_random() % 3;
	v.block_size = v.byte_offset + (size_t)((span - before) * width + 7) / 8;
	return v;
}

TEST(dlpack, random_views)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (int i = 0; i < 300; i++)
		check_view(&f, random_view());
	fixture_close(&f);
}

TEST(dlpack, empty_with_null_data_still_signals_in_order)
{
	struct view v = { 0, 0, F32, 4, { 1, 8, 0, 128 }, { 0, 0, 128, 1 } };
	DLTensor tensor = tensor_of(&v, NULL);
	accel_fence fences[2];
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		accel_slice slice = { 0 };

		CHECK_OK(accel_buffer_create(f.device,
					     ACCEL_DESC(accel_buffer_desc, .scope = scopes[i]),
					     &slice.buffer));

		struct hold hold = hold_queue(&f, f.queue);

		CHECK_OK(accel_submit_write_tensor(f.queue, slice, &tensor, &fences[0]));
		CHECK_OK(accel_submit_read_tensor(f.queue, &tensor, slice, &fences[1]));
		CHECK(fences[0].seq > hold.fence.seq && fences[1].seq > fences[0].seq);
		CHECK_EQ(accel_wait(fences[0], 0), ACCEL_DEADLINE_EXCEEDED);
		hold_release(hold);
		CHECK_OK(accel_wait(fences[0], PATIENCE));
		CHECK_OK(accel_wait(fences[1], PATIENCE));
		accel_buffer_destroy(slice.buffer);
	}
	fixture_close(&f);
}

static void check_refused(struct fixture *f, accel_slice slice, void *data, struct view v,
			  const char *part)
{
	DLTensor tensor = tensor_of(&v, data);
	accel_fence fence = { .seq = 1 };

	CHECK_FAILS(accel_submit_read_tensor(f->queue, &tensor, slice, &fence), BAD, part);
	CHECK_EQ(fence.seq, 0);
	if (!strstr(part, "stride of 0"))
		CHECK_FAILS(accel_submit_write_tensor(f->queue, slice, &tensor, NULL), BAD, part);
}

TEST(dlpack, refusals)
{
	const int64_t half = INT64_C(1) << 62;
	struct view good = { 0, 0, U8, 2, { 2, 2 }, { 2, 1 } };
	char data[4];
	DLTensor tensor = tensor_of(&good, data);
	struct fixture f;

	fixture_open(&f, NULL);

	accel_slice s = { fixture_buffer(&f, NULL, 16), 4, 4 };

	check_refused(&f, s, NULL, good, "data is NULL");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 1, { 5 }, { 1 } },
		      "takes 5 bytes, but the slice has 4");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 1, { 3 }, { 1 } }, "takes 3 bytes");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, -1, .null_strides = true },
		      "ndim is -1");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 33, .null_strides = true }, "0 to 32");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 2, { -2, -2 }, { 2, 1 } }, "negative");
	check_refused(&f, s, data, (struct view){ 0, 0, { kDLInt, 0, 1 } }, "0 bits");
	check_refused(&f, s, data, (struct view){ 0, 0, { kDLInt, 32, 0 } }, "0 lanes");
	check_refused(&f, s, data, (struct view){ 0, 0, F32, 1, { half + 1 }, { 1 } }, "too large");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 1, { 4 }, { half } }, "63 bits");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 2, { 2, 2 }, { half, -half } },
		      "63 bits");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 2, { 2, 2 }, { INT64_MIN, 1 } },
		      "63 bits");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 2, { 2, 2 }, { -half, 1 } },
		      "address space");
	check_refused(&f, s, data, (struct view){ 0, UINT64_MAX, F32 }, "address space");
	check_refused(&f, s, data, (struct view){ 0, 0, U8, 1, { 4 }, { 0 } }, "stride of 0");
	check_refused(&f, s, accel_buffer_data(s.buffer),
		      (struct view){ 0, 10, U8, 1, { 4 }, { -1 } }, "overlaps");

	CHECK_FAILS(
		accel_submit_write_tensor(f.queue, (accel_slice){ s.buffer, 13, 4 }, &tensor, NULL),
		ACCEL_OUT_OF_RANGE, "overrun");
	CHECK_FAILS(accel_submit_write_tensor(f.queue, s, NULL, NULL), BAD, "DLTensor is NULL");
	tensor.device.device_type = kDLCUDA;
	CHECK_FAILS(accel_submit_write_tensor(f.queue, s, &tensor, NULL), BAD, "device of type 2");
	tensor.shape = NULL;
	CHECK_FAILS(accel_dlpack_size(&tensor, &s.size), BAD, "shape is NULL");
	CHECK_EQ(s.size, 0);
	fixture_close(&f);
}
