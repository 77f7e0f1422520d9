/* SPDX-License-Identifier: MIT */
/* Handlers written against XLA's C API alone. JAX runs them too. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xla/ffi/api/c_api.h>

#define EXPORT __attribute__((visibility("default")))

/* The arguments of an API function. */
#define ARGS(name, ...) (&(XLA_FFI_##name##_Args){ XLA_FFI_##name##_Args_STRUCT_SIZE, __VA_ARGS__ })

#define VERSIONED_HANDLER(name, minor)                                   \
	static XLA_FFI_Error *name##_body(XLA_FFI_CallFrame *frame);     \
	EXPORT XLA_FFI_Handler name;                                     \
	XLA_FFI_Error *name(XLA_FFI_CallFrame *frame)                    \
	{                                                                \
		return answer(frame, minor) ? NULL : name##_body(frame); \
	}                                                                \
	static XLA_FFI_Error *name##_body(XLA_FFI_CallFrame *frame)
#define HANDLER(name) VERSIONED_HANDLER(name, XLA_FFI_API_MINOR)

static bool answer(const XLA_FFI_CallFrame *frame, int minor)
{
	if (!frame->extension_start || frame->extension_start->type != XLA_FFI_Extension_Metadata)
		return false;
	((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata->api_version =
		(XLA_FFI_Api_Version){ XLA_FFI_Api_Version_STRUCT_SIZE, NULL, 0, minor };
	return true;
}

static void *result(const XLA_FFI_CallFrame *frame)
{
	return ((XLA_FFI_Buffer *)frame->rets.rets[0])->data;
}

static int64_t first_attr(const XLA_FFI_CallFrame *frame)
{
	return frame->attrs.size ? *(int64_t *)((XLA_FFI_Scalar *)frame->attrs.attrs[0])->value : 0;
}

static XLA_FFI_Error *make_error(const XLA_FFI_Api *api, int64_t code)
{
	return api->XLA_FFI_Error_Create(ARGS(Error_Create, .message = "50%s of\ntwo lines\n",
					      .errc = (XLA_FFI_Error_Code)code));
}

static char *put(char *out, const void *data, size_t size)
{
	return (char *)memcpy(out, data, size) + size;
}

static char *put_number(char *out, int64_t number)
{
	return put(out, &number, sizeof(number));
}

static char *put_values(char *out, XLA_FFI_DataType dtype, const void *data, size_t count)
{
	static const size_t widths[] = { 0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8 };

	out = put_number(put_number(out, dtype), (int64_t)count);
	return count ? put(out, data, count * widths[dtype]) : out;
}

static char *put_attrs(char *out, const XLA_FFI_Attrs *attrs)
{
	out = put_number(out, attrs->size);
	for (int64_t i = 0; i < attrs->size; i++) {
		const XLA_FFI_ByteSpan *string = attrs->attrs[i];
		const XLA_FFI_Scalar *scalar = attrs->attrs[i];
		const XLA_FFI_Array *array = attrs->attrs[i];

		out = put(put_number(out, attrs->types[i]), attrs->names[i]->ptr,
			  attrs->names[i]->len);
		if (attrs->types[i] == XLA_FFI_AttrType_SCALAR)
			out = put_values(out, scalar->dtype, scalar->value, 1);
		else if (attrs->types[i] == XLA_FFI_AttrType_ARRAY)
			out = put_values(out, array->dtype, array->data, array->size);
		else if (attrs->types[i] == XLA_FFI_AttrType_STRING)
			out = put_values(out, XLA_FFI_DataType_U8, string->ptr, string->len);
		else
			out = put_attrs(out, attrs->attrs[i]);
	}
	return out;
}

/* Writes all that the frame says into its result, u8[4096]. */
HANDLER(Describe)
{
	char *out = put_number(memset(result(frame), 0, 4096), frame->stage);

	out = put_number(put_number(out, frame->args.size), frame->rets.size);
	for (int64_t i = 0; i < frame->args.size; i++) {
		const XLA_FFI_Buffer *buffer = frame->args.args[i];

		out = put_number(put_number(out, frame->args.types[i]), buffer->dtype);
		out = put_values(out, XLA_FFI_DataType_S64, buffer->dims, (size_t)buffer->rank);
	}
	put_attrs(out, &frame->attrs);
	return NULL;
}

HANDLER(Fail)
{
	return make_error(frame->api, first_attr(frame));
}

VERSIONED_HANDLER(TooNew, XLA_FFI_API_MINOR + 1)
{
	abort();
}

HANDLER(WantsStream)
{
	return frame->api->XLA_FFI_Stream_Get(ARGS(Stream_Get, .ctx = frame->ctx));
}

/* State: a number, which starts as the attribute and which each call adds one to. */

static int64_t live_states;

static void delete_counter(void *counter)
{
	__atomic_sub_fetch(&live_states, 1, __ATOMIC_SEQ_CST);
	free(counter);
}

EXPORT XLA_FFI_TypeId counter_id;
EXPORT const XLA_FFI_TypeInfo counter_info = { XLA_FFI_TypeInfo_STRUCT_SIZE, NULL, delete_counter };

/* Fails after it has set its state if the attribute is negative. */
HANDLER(MakeCounter)
{
	int64_t *counter = malloc(sizeof(*counter));
	XLA_FFI_Error *error;

	__atomic_add_fetch(&live_states, 1, __ATOMIC_SEQ_CST);
	*counter = first_attr(frame);
	error = frame->api->XLA_FFI_State_Set(
		ARGS(State_Set, .ctx = frame->ctx, .type_id = &counter_id, .state = counter));
	if (error)
		delete_counter(counter);
	return error ?: first_attr(frame) < 0 ? make_error(frame->api, -first_attr(frame)) : NULL;
}

HANDLER(Count)
{
	XLA_FFI_State_Get_Args *get = ARGS(State_Get, .ctx = frame->ctx, .type_id = &counter_id);
	XLA_FFI_Error *error = frame->api->XLA_FFI_State_Get(get);

	if (!error)
		*(int64_t *)result(frame) =
			__atomic_add_fetch((int64_t *)get->state, 1, __ATOMIC_SEQ_CST);
	return error;
}

HANDLER(LiveStates)
{
	*(int64_t *)result(frame) = __atomic_load_n(&live_states, __ATOMIC_SEQ_CST);
	return NULL;
}

/* Gives s64[3]: the run id, the device's ordinal and the pool's size. */
HANDLER(Whereabouts)
{
	XLA_FFI_RunId_Get_Args *run = ARGS(RunId_Get, .ctx = frame->ctx);
	XLA_FFI_DeviceOrdinal_Get_Args *device =
		ARGS(DeviceOrdinal_Get, .ctx = frame->ctx, .device_ordinal = -1);
	int64_t *out = result(frame);
	XLA_FFI_Error *error =
		frame->api->XLA_FFI_RunId_Get(run) ?: frame->api->XLA_FFI_DeviceOrdinal_Get(device);

	out[0] = run->run_id;
	out[1] = device->device_ordinal;
	return error
		       ?: frame->api->XLA_FFI_ThreadPool_NumThreads(ARGS(ThreadPool_NumThreads,
									 .ctx = frame->ctx,
									 .num_threads = &out[2]));
}

/* Futures. Each handler fails its future with the attribute as the code, unless that is 0. */

static void settle(const XLA_FFI_Api *api, XLA_FFI_Future *future, int64_t code)
{
	if (code ? api->XLA_FFI_Future_SetError(
			   ARGS(Future_SetError, .future = future, .error = make_error(api, code)))
		 : api->XLA_FFI_Future_SetAvailable(ARGS(Future_SetAvailable, .future = future)))
		abort();
}

static XLA_FFI_Future *promise(XLA_FFI_CallFrame *frame)
{
	XLA_FFI_Future_Create_Args *create = ARGS(Future_Create, .future = NULL);

	if (frame->api->XLA_FFI_Future_Create(create))
		abort();
	frame->future = create->future;
	return create->future;
}

HANDLER(Ready)
{
	settle(frame->api, promise(frame), first_attr(frame));
	return NULL;
}

struct job {
	const XLA_FFI_Api *api;
	XLA_FFI_ExecutionContext *ctx;
	XLA_FFI_Future *future;
	int64_t *out;
	int64_t code;
};

/* The tests may preload a library that counts the process's allocations. */
extern EXPORT __attribute__((weak)) int64_t allocation_count;

static void finish_job(void *data)
{
	struct job job = *(struct job *)data;

	if (job.api->XLA_FFI_DeviceMemory_Free(
		    ARGS(DeviceMemory_Free, .ctx = job.ctx, .size = sizeof(job), .data = data)))
		abort();
	job.out[0]++;
	job.out[1] = &allocation_count ? __atomic_load_n(&allocation_count, __ATOMIC_SEQ_CST) : 0;
	settle(job.api, job.future, job.code);
}

/* On the pool, with device memory. Gives s64[2]: one more than it held, and allocation_count. */
HANDLER(Later)
{
	XLA_FFI_DeviceMemory_Allocate_Args *memory =
		ARGS(DeviceMemory_Allocate, .ctx = frame->ctx, .size = sizeof(struct job),
		     .alignment = 4096);
	XLA_FFI_Error *error = frame->api->XLA_FFI_DeviceMemory_Allocate(memory);

	if (error)
		return error;
	if ((uintptr_t)memory->data % 4096)
		abort();
	*(struct job *)memory->data = (struct job){ frame->api, frame->ctx, promise(frame),
						    result(frame), first_attr(frame) };
	return frame->api->XLA_FFI_ThreadPool_Schedule(ARGS(
		ThreadPool_Schedule, .ctx = frame->ctx, .task = finish_job, .data = memory->data));
}

static void *gate_main(void *data)
{
	struct job job = *(struct job *)data;

	free(data);
	__atomic_store_n(&job.out[1], 1, __ATOMIC_SEQ_CST);
	while (!__atomic_load_n(&job.out[0], __ATOMIC_SEQ_CST))
		usleep(100);
	settle(job.api, job.future, 0);
	return NULL;
}

/* The harness's gate, on a thread of its own. */
HANDLER(Gate)
{
	struct job *job = malloc(sizeof(*job));
	pthread_t thread;

	*job = (struct job){ frame->api, NULL, promise(frame), result(frame) };
	if (pthread_create(&thread, NULL, gate_main, job) || pthread_detach(thread))
		abort();
	return NULL;
}
