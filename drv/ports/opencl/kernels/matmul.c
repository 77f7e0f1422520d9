/* SPDX-License-Identifier: MIT */
/* matmul. CLBlast takes all sums in f32, and builtin.cl the other types. */
#include "kernels/convert.h"
#include "ports/opencl/kernels/routine.h"

#include <clblast_c.h>

/* A product of no more multiply-adds is not worth the seconds that CLBlast takes to compile. */
#define MAX_TINY 64

/* CLBlast's kernels index a buffer object with an int. */
#define MAX_BLAS_ELEMENTS (INT32_MAX - (1 << 20))
#define MAX_TILE 128

/* Its cache of programs is shared, and it sets their kernels' arguments. */
static pthread_mutex_t blas_lock = PTHREAD_MUTEX_INITIALIZER;

struct sizes {
	size_t m, n, k;
};

static struct sizes sizes_of(const accel_call *call)
{
	return (struct sizes){ (size_t)call->args[0].dims[0], (size_t)call->args[1].dims[1],
			       (size_t)call->args[0].dims[1] };
}

/* CLBlast may copy all three matrices into one buffer, padded to whole tiles. */
static bool suits_blas(const accel_call *call)
{
	struct sizes s = sizes_of(call);
	double m = (double)s.m + MAX_TILE, n = (double)s.n + MAX_TILE, k = (double)s.k + MAX_TILE;
	double padded = m * k + k * n + m * n;

	return wide_type(call->args[0].dtype) == ACCEL_F32 && padded <= MAX_BLAS_ELEMENTS &&
	       padded * sizeof(float) <= (double)card.max_alloc &&
	       call->results[0].count * s.k > MAX_TINY;
}

/* places[] has the result, and then the arguments. */
static cl_int sgemm(cl_command_queue queue, const struct place places[3], struct sizes s,
		    cl_event *event)
{
	CLBlastStatusCode code;

	pthread_mutex_lock(&blas_lock);
	code = CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, s.m, s.n,
			    s.k, 1, places[1].memory, places[1].offset / sizeof(float), s.k,
			    places[2].memory, places[2].offset / sizeof(float), s.n, 0,
			    places[0].memory, places[0].offset / sizeof(float), s.n, &queue, event);
	pthread_mutex_unlock(&blas_lock);
	return code;
}

/* CLBlast compiles all of its kernels at the first product. */
static accel_status prepare_blas(char *message)
{
	static bool prepared;
	struct place places[3] = { 0 };
	accel_status status = ACCEL_OK;

	if (prepared || card_is_busy())
		return ACCEL_OK;
	for (size_t i = 0; !status && i < 3; i++)
		status = temporary_create(sizeof(float), &places[i].memory, message);
	if (!status)
		status = card_check(sgemm(card.queue, places, (struct sizes){ 1, 1, 1 }, NULL)
					    ?: clFinish(card.queue),
				    "start CLBlast", message);
	for (size_t i = 0; i < 3 && places[i].memory; i++)
		clReleaseMemObject(places[i].memory);
	prepared = !status;
	return status;
}

accel_status matmul_prepare(const accel_call *call, void **state)
{
	accel_dtype dtype = call->args[0].dtype;
	bool may_vary = call_is_symbolic(call) && wide_type(dtype) == ACCEL_F32;
	accel_status status = ACCEL_OK;

	if (may_vary || !suits_blas(call))
		status = routine_prepare(call, PRODUCT_ROUTINE, dtype);
	if (status || (!may_vary && !suits_blas(call)))
		return status;
	if (is_half(dtype))
		status = routine_prepare(call, WIDEN_ROUTINE, dtype)
				 ?: routine_prepare(call, NARROW_ROUTINE, dtype);
	return status ?: prepare_blas(fw_call_message(call));
}

static accel_status multiply_floats(const accel_call *call, const struct place places[3])
{
	struct port_stream *stream = fw_call_stream(call);
	char *message = fw_call_message(call);
	/* Some of its kernels take 0 times the old result, which may be NaN. */
	cl_int error = clEnqueueFillBuffer(
		stream->queue, places[0].memory, &(float){ 0 }, sizeof(float), places[0].offset,
		call->results[0].count * sizeof(float), 0, NULL, &stream->event);

	return stream_add(stream, error, "fill", message)
		       ?: stream_add(stream,
				     sgemm(stream->queue, places, sizes_of(call), &stream->event),
				     "run CLBlast", message);
}

static accel_status convert(const accel_call *call, enum routine routine, struct place to,
			    struct place from, size_t count)
{
	return routine_launch(
		call, &(struct launch){
			      routine, call->args[0].dtype, to, { from }, .numbers = { count } });
}

/* An operand of f16 or bf16 has a stand-in of f32. */
static accel_status multiply_wide(const accel_call *call, const struct range ranges[3])
{
	const accel_tensor *tensors[] = { &call->results[0], &call->args[0], &call->args[1] };
	struct place places[3] = { 0 };
	accel_status status = ACCEL_OK;

	for (size_t i = 0; !status && i < 3; i++) {
		if (tensors[i]->dtype == ACCEL_F32) {
			places[i] = ranges[i].place;
			continue;
		}
		status = temporary_create(tensors[i]->count * sizeof(float), &places[i].memory,
					  fw_call_message(call));
		if (!status && i)
			status = convert(call, WIDEN_ROUTINE, places[i], ranges[i].place,
					 tensors[i]->count);
	}
	if (!status)
		status = multiply_floats(call, places);
	if (!status && tensors[0]->dtype != ACCEL_F32)
		status = convert(call, NARROW_ROUTINE, ranges[0].place, places[0],
				 tensors[0]->count);
	for (size_t i = 0; i < 3; i++) {
		if (places[i].memory && tensors[i]->dtype != ACCEL_F32)
			clReleaseMemObject(places[i].memory);
	}
	return status;
}

accel_status builtin_matmul(const accel_call *call)
{
	const accel_tensor *c = &call->results[0];
	accel_dtype dtype = call->args[0].dtype;
	struct sizes s = sizes_of(call);
	accel_status status = check_product_apart(call);
	struct range ranges[3];

	if (status || !c->count)
		return status;
	if (suits_blas(call))
		return routine_bind(call, ranges)
			       ?: multiply_wide(call, ranges) ?: routine_publish(call, ranges);
	return routine_run(call,
			   (struct launch){ PRODUCT_ROUTINE, dtype,
					    .numbers = { c->count, s.n, s.k, c->dtype != dtype } });
}
