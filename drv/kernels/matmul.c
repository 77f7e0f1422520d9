/* SPDX-License-Identifier: MIT */
/* matmul: checks a product and shares it out. blas.c and simd/product_s8.h do the arithmetic. */
#include "builtin.h"
#include "product.h"
#include "simd.h"

struct job {
	struct product whole;
	struct product_grid grid;
	struct simd_packing *packing; /* for s8: one for each block */
};

static bool beyond_blas(const accel_tensor *matrix)
{
	return matrix->dims[0] > PRODUCT_F32_LIMIT || matrix->dims[1] > PRODUCT_F32_LIMIT;
}

accel_status matmul_shapes(const accel_call *call, accel_shape *results)
{
	const accel_tensor *a = &call->args[0];
	const accel_tensor *b = &call->args[1];

	if (a->dtype != b->dtype)
		return refuse_arguments(call, "the arguments must have the same element type");
	if (a->rank != 2 || b->rank != 2)
		return refuse_arguments(call, "the arguments must have two dimensions each");
	if (!dims_may_match(a->dims[1], b->dims[0]))
		return refuse_arguments(call, "the inner dimensions must agree: "
					      "the shapes must be [m,k] and [k,n]");
	if (a->dtype == ACCEL_F32 && (beyond_blas(a) || beyond_blas(b)))
		return refuse_arguments(call, "f32 shapes must have dimensions up to 2147483647");

	int64_t dims[] = { a->dims[0], b->dims[1] };
	accel_dtype dtype = a->dtype == ACCEL_F32 ? ACCEL_F32 : ACCEL_S32;

	set_result_shape(call, &results[0],
			 &(accel_tensor){ .dims = dims, .dtype = dtype, .rank = 2 });
	return ACCEL_OK;
}

static void run_blocks(void *context, size_t begin, size_t end)
{
	const struct job *job = context;
	size_t element_size = job->packing ? sizeof(int8_t) : sizeof(float);

	for (size_t i = begin; i < end; i++) {
		struct product block = product_block(&job->whole, job->grid, i, element_size);

		if (job->packing)
			simd_best()->product_s8(&block, &job->packing[i]);
		else
			product_f32(&block);
	}
}

static accel_status multiply(const accel_call *call, const struct product *whole)
{
	struct job job = { .whole = *whole, .grid = product_plan(whole, call->threads) };
	size_t blocks = job.grid.rows * job.grid.columns;

	if (call->args[0].dtype == ACCEL_S8) {
		size_t size = blocks * sizeof(*job.packing);

		job.packing = accel_call_scratch(call, size);
		if (!job.packing)
			return accel_call_fail(call, ACCEL_RESOURCE_EXHAUSTED,
					       "no room for %zu bytes of scratch memory", size);
	}
	if (blocks == 1)
		run_blocks(&job, 0, 1);
	else
		accel_call_parallel_for(call, blocks, 1, run_blocks, &job);
	return ACCEL_OK;
}

accel_status builtin_matmul(const accel_call *call)
{
	const accel_tensor *a = &call->args[0];
	const accel_tensor *b = &call->args[1];
	const accel_tensor *c = &call->results[0];

	if (!c->count)
		return ACCEL_OK;
	if (!a->count) {
		__builtin_memset(c->data, 0, tensor_size(c));
		return ACCEL_OK;
	}
	for (unsigned int i = 0; i < 2; i++) {
		if (tensors_overlap(&call->args[i], c))
			return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
					       "the result overlaps argument %u; "
					       "a product cannot be computed in place",
					       i);
	}

	struct product whole = {
		.a = a->data,
		.b = b->data,
		.c = c->data,
		.m = (size_t)a->dims[0],
		.n = (size_t)b->dims[1],
		.k = (size_t)a->dims[1],
		.stride = (size_t)b->dims[1],
	};

	return multiply(call, &whole);
}
