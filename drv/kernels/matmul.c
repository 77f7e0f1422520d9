/* SPDX-License-Identifier: MIT */
/* matmul: checks a product and shares it out. blas.c and simd/product_*.h do the arithmetic. */
#include "builtin.h"
#include "convert.h"
#include "product.h"
#include "simd.h"

struct job {
	struct product whole;
	struct product_grid grid;
	accel_dtype dtype;	      /* of whole.a and whole.b */
	struct simd_packing *packing; /* for s8: one for each block */
};

static void run_blocks(void *context, size_t begin, size_t end)
{
	const struct job *job = context;
	const struct simd *simd = simd_best();
	size_t element_size = accel_dtype_size(job->dtype);

	for (size_t i = begin; i < end; i++) {
		struct product block = product_block(&job->whole, job->grid, i, element_size);

		if (job->dtype == ACCEL_S8)
			simd->product_s8(&block, &job->packing[i]);
		else if (job->dtype == ACCEL_F32)
			product_f32(&block);
		else if (job->dtype == ACCEL_F64)
			simd->product_f64(&block);
		else if (element_size == sizeof(uint32_t))
			simd->product_u32(&block);
		else
			simd->product_u64(&block);
	}
}

/* Scratch memory holds s8's packing or the widened arguments, then sums that are to be narrowed. */
static accel_status lay_out_scratch(const accel_call *call, struct job *job, size_t blocks)
{
	const accel_tensor *a = &call->args[0];
	const accel_tensor *b = &call->args[1];
	const accel_tensor *c = &call->results[0];
	bool widens = job->dtype != a->dtype;
	size_t packing = job->dtype == ACCEL_S8 ? blocks * sizeof(*job->packing) : 0;
	uint64_t arguments = widens ? ((uint64_t)a->count + b->count) * sizeof(uint32_t) : 0;
	uint64_t sums = c->dtype != wide_type(c->dtype) ? (uint64_t)c->count * sizeof(uint32_t) : 0;
	uint64_t size = packing + arguments + sums;
	uint32_t *scratch = size && size == (size_t)size ? accel_call_scratch(call, size) : NULL;

	if (!scratch)
		return size ? accel_call_fail(call, ACCEL_RESOURCE_EXHAUSTED,
					      "no room for %llu bytes of scratch memory",
					      (unsigned long long)size)
			    : ACCEL_OK;
	job->packing = (struct simd_packing *)scratch;
	if (widens) {
		widen(scratch, a->data, a->dtype, a->count);
		widen(scratch + a->count, b->data, b->dtype, b->count);
		job->whole.a = scratch;
		job->whole.b = scratch + a->count;
	}
	if (sums)
		job->whole.c = (char *)scratch + packing + arguments;
	return ACCEL_OK;
}

static accel_status multiply(const accel_call *call, const struct product *whole)
{
	const accel_tensor *c = &call->results[0];
	accel_dtype dtype = call->args[0].dtype;
	struct job job = {
		.whole = *whole,
		.grid = product_plan(whole, call->threads),
		.dtype = dtype == ACCEL_S8 ? dtype : wide_type(dtype),
	};
	size_t blocks = job.grid.rows * job.grid.columns;
	accel_status status = lay_out_scratch(call, &job, blocks);

	if (status)
		return status;
	if (blocks == 1)
		run_blocks(&job, 0, 1);
	else
		accel_call_parallel_for(call, blocks, 1, run_blocks, &job);
	if (job.whole.c != c->data)
		narrow(c->data, c->dtype, job.whole.c, c->count);
	return ACCEL_OK;
}

accel_status builtin_matmul(const accel_call *call)
{
	const accel_tensor *a = &call->args[0];
	const accel_tensor *b = &call->args[1];
	const accel_tensor *c = &call->results[0];
	accel_status status = check_product_apart(call);

	if (status || !c->count)
		return status;
	if (!a->count) {
		__builtin_memset(c->data, 0, tensor_size(c));
		return ACCEL_OK;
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
