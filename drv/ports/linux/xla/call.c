/* SPDX-License-Identifier: MIT */
/* A bundle of handlers as a kernel. */
#include "ffi.h"

#include <stdlib.h>

/* From this FFI version on, an instantiate handler tolerates operands that it did not bind. */
#define INSTANTIATE_SEES_OPERANDS 3

/* One call, in its scratch memory. Pointers to the buffers follow them. */
struct invocation {
	struct context context;
	XLA_FFI_CallFrame frame;
	XLA_FFI_Buffer buffers[];
};

static const XLA_FFI_ArgType arg_types[] = {
	[0 ... ACCEL_MAX_OPERANDS - 1] = XLA_FFI_ArgType_BUFFER,
};
static const XLA_FFI_RetType ret_types[] = {
	[0 ... ACCEL_MAX_OPERANDS - 1] = XLA_FFI_RetType_BUFFER,
};

XLA_FFI_CallFrame frame_empty(XLA_FFI_ExecutionStage stage)
{
	return (XLA_FFI_CallFrame){
		.struct_size = XLA_FFI_CallFrame_STRUCT_SIZE,
		.api = &api,
		.stage = stage,
		.args = { XLA_FFI_Args_STRUCT_SIZE, .types = (XLA_FFI_ArgType *)arg_types },
		.rets = { XLA_FFI_Rets_STRUCT_SIZE, .types = (XLA_FFI_RetType *)ret_types },
		.attrs = { XLA_FFI_Attrs_STRUCT_SIZE },
	};
}

static XLA_FFI_CallFrame *build_frame(const accel_call *call, XLA_FFI_ExecutionStage stage)
{
	struct thunk *thunk = call->state;
	size_t count = (size_t)call->arg_count + call->result_count;
	struct invocation *run = accel_call_scratch(
		call, sizeof(*run) + count * (sizeof(XLA_FFI_Buffer) + sizeof(void *)));
	void **pointers;

	if (!run)
		return NULL;
	pointers = (void **)(run->buffers + count);
	for (size_t i = 0; i < count; i++) {
		const accel_tensor *tensor =
			i < call->arg_count ? &call->args[i] : &call->results[i - call->arg_count];

		run->buffers[i] = (XLA_FFI_Buffer){
			.struct_size = XLA_FFI_Buffer_STRUCT_SIZE,
			.dtype = (XLA_FFI_DataType)tensor->dtype,
			.data = tensor->data,
			.rank = tensor->rank,
			.dims = (int64_t *)tensor->dims,
		};
		pointers[i] = &run->buffers[i];
	}
	run->context = (struct context){ thunk, call->target, stage };
	run->frame = frame_empty(stage);
	run->frame.ctx = (XLA_FFI_ExecutionContext *)&run->context;
	run->frame.args.size = call->arg_count;
	run->frame.args.args = pointers;
	run->frame.rets.size = call->result_count;
	run->frame.rets.rets = pointers + call->arg_count;
	run->frame.attrs = thunk->attrs;
	return &run->frame;
}

static accel_status execute(const accel_call *call)
{
	const struct thunk *thunk = call->state;
	XLA_FFI_CallFrame *frame = build_frame(call, XLA_FFI_ExecutionStage_EXECUTE);
	XLA_FFI_Error *error;

	if (!frame)
		return accel_call_fail(call, ACCEL_RESOURCE_EXHAUSTED, "out of device memory");
	error = guarded_call(thunk->execute, frame);
	if (!frame->future)
		return error_report(call, error);
	future_defer(frame->future, error, call);
	return ACCEL_OK;
}

/* A handler would take an ACCEL_DIM() for a size. */
static bool has_open_dims(const accel_tensor *tensors, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t j = 0; j < tensors[i].rank; j++) {
			if (tensors[i].dims[j] < 0)
				return true;
		}
	}
	return false;
}

static accel_status instantiate(const accel_call *call, void **state)
{
	struct thunk *thunk = *state;
	XLA_FFI_CallFrame *frame = NULL;
	XLA_FFI_Error *error;

	if (attrs_convert(call->attrs, &thunk->attrs))
		frame = build_frame(call, XLA_FFI_ExecutionStage_INSTANTIATE);
	if (!frame)
		return accel_call_fail(call, ACCEL_RESOURCE_EXHAUSTED, "out of device memory");
	if (!thunk->instantiate)
		return ACCEL_OK;
	if (thunk->instantiate_minor < INSTANTIATE_SEES_OPERANDS ||
	    has_open_dims(call->args, call->arg_count) ||
	    has_open_dims(call->results, call->result_count))
		frame->args.size = frame->rets.size = 0;

	host->enter_scope(thunk->scope);
	error = guarded_call(thunk->instantiate, frame);
	host->enter_scope(NULL);
	return error_report(call, frame->future ? future_wait(frame->future, error) : error);
}

static void destroy(void *state)
{
	struct thunk *thunk = state;

	if (thunk->state)
		thunk->deleter(thunk->state);
	memory_release(thunk);
	attrs_free(&thunk->attrs);
	pthread_mutex_destroy(&thunk->lock);
	free(thunk);
}

/* In XLA's order: the type first, since the probe of an instantiate handler asks for its id. */
static accel_status check_bundle(const struct xla_bundle *bundle, int *minor, char *message)
{
	const XLA_FFI_TypeInfo *info = bundle->type_info;
	char cause[ACCEL_MESSAGE_SIZE];
	accel_status status;

	if (info && !bundle->type_id)
		return say(message, ACCEL_INVALID_ARGUMENT, "type_info= needs a type_id=");
	if (info && (info->struct_size < XLA_FFI_TypeInfo_STRUCT_SIZE || info->struct_size > 4096))
		return say(message, ACCEL_INVALID_ARGUMENT, "its type_info is no XLA_FFI_TypeInfo");
	if (bundle->type_id && !type_add(bundle->type_id, info ? info->deleter : NULL))
		return no_memory(message);
	status = probe(bundle->execute, minor, message);
	if (status || !bundle->instantiate)
		return status;
	status = probe(bundle->instantiate, minor, cause);
	if (!status)
		return ACCEL_OK;
	return say(message, status, "its instantiate handler: %.350s%s", cause,
		   status == ACCEL_FAILED_PRECONDITION && !bundle->type_id
			   ? "; name its state's type with type_id= and type_info="
			   : "");
}

accel_status thunk_adapt(const struct xla_bundle *bundle, accel_kernel *kernel, void **state,
			 char *message)
{
	int minor = 0;
	struct thunk *thunk;
	accel_status status = check_bundle(bundle, &minor, message);

	if (status)
		return status;
	thunk = calloc(1, sizeof(*thunk));
	if (!thunk)
		return no_memory(message);
	thunk->execute = bundle->execute;
	thunk->instantiate = bundle->instantiate;
	thunk->instantiate_minor = minor;
	thunk->scope = host->scope();
	thunk->threads = bundle->threads;
	pthread_mutex_init(&thunk->lock, NULL);
	*kernel = (accel_kernel){ .execute = execute,
				  .instantiate = instantiate,
				  .destroy = destroy };
	*state = thunk;
	return ACCEL_OK;
}
