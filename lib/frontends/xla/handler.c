/* SPDX-License-Identifier: MIT */
/*
 * An XLA FFI handler that runs a thunk. It waits on XLA's thread: a future would add two wake-ups
 * to each call, and XLA seldom has other work for the thread meanwhile.
 *
 * XLA's memory is not the device's, so operands pass through one workspace, but for arguments that
 * lie in a shared buffer already. A kernel that is abandoned thus never touches XLA's memory.
 */
#include "xla/binding.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What XLA promises its handlers, one of which the kernel may be. */
#define LEAST_ALIGNMENT 16

/* Once the process is exiting, a kernel has this many slices left: as long as closing gives it. */
#define WAIT_SLICE_NS (250 * ACCEL_MILLISECOND)
#define EXIT_PATIENCE 8

static atomic_bool exiting;

struct call {
	const XLA_FFI_CallFrame *frame;
	struct device *device;
	accel_thunk *thunk;
	size_t arg_count;
	size_t count;
	accel_queue *queue;
	accel_buffer *workspace;
	const char *refusal; /* the message of a failure that is not the library's */
	accel_slice slices[ACCEL_MAX_OPERANDS];
};

static accel_status refuse(struct call *call, accel_status status, const char *message)
{
	call->refusal = message;
	return status;
}

static const XLA_FFI_Buffer *operand(const struct call *call, size_t i)
{
	return i < call->arg_count ? call->frame->args.args[i]
				   : call->frame->rets.rets[i - call->arg_count];
}

static bool has_shape(const XLA_FFI_Buffer *buffer, const accel_shape *shape)
{
	return buffer->dtype == shape->dtype && buffer->rank == shape->rank &&
	       (!shape->rank || !memcmp(buffer->dims, shape->dims, shape->rank * sizeof(int64_t)));
}

/* Gives each slice its size. */
static accel_status measure(struct call *call)
{
	const char *other = "the call's operands are not those that its kernel was prepared for";
	accel_thunk_info info = { sizeof(info) };
	accel_status status = accel_thunk_get_info(call->thunk, &info);

	if (status)
		return status;
	if ((size_t)call->frame->args.size != info.arg_count ||
	    (size_t)call->frame->rets.size != info.result_count)
		return refuse(call, ACCEL_INVALID_ARGUMENT, other);
	call->arg_count = info.arg_count;
	call->count = info.arg_count + info.result_count;
	for (size_t i = 0; !status && i < call->count; i++) {
		const accel_shape *shape =
			i < info.arg_count ? &info.args[i] : &info.results[i - info.arg_count];

		if (!has_shape(operand(call, i), shape))
			return refuse(call, ACCEL_INVALID_ARGUMENT, other);
		call->slices[i] = (accel_slice){ 0 };
		status = accel_shape_size(shape, &call->slices[i].size);
	}
	return status;
}

/* Finds each operand a place, and copies in the arguments that need it. */
static accel_status place(struct call *call)
{
	accel_buffer_desc desc = { sizeof(desc), .flags = ACCEL_BUFFER_WORKSPACE };
	accel_status status;

	for (size_t i = 0; i < call->count; i++) {
		accel_slice *slice = &call->slices[i];
		const void *data = operand(call, i)->data;
		accel_slice shared = { 0 };

		if (i < call->arg_count && (uintptr_t)data % LEAST_ALIGNMENT == 0)
			shared = buffer_holding(call->device, data, slice->size);
		if (shared.buffer) {
			*slice = shared;
			continue;
		}
		/* XLA has all of them in memory, so the sum cannot overflow. */
		slice->offset = desc.size;
		desc.size += slice->size + -slice->size % ACCEL_BUFFER_ALIGNMENT;
	}
	status = accel_buffer_create(call->device->device, &desc, &call->workspace);
	for (size_t i = 0; !status && i < call->count; i++) {
		accel_slice *slice = &call->slices[i];

		if (slice->buffer)
			continue;
		slice->buffer = call->workspace;
		if (i < call->arg_count && slice->size)
			memcpy((char *)accel_buffer_data(call->workspace) + slice->offset,
			       operand(call, i)->data, slice->size);
	}
	return status;
}

/* Each call has a queue to itself, so that one's failure aborts no other. */
static accel_status borrow_queue(struct device *device, accel_queue **queue)
{
	accel_status status;

	for (;;) {
		bool others = device->lent_queues;

		for (size_t i = 0; !*queue && i < MAX_SPARE_QUEUES; i++)
			*queue = atomic_exchange(&device->spare_queues[i], NULL);
		status = *queue ? ACCEL_OK : accel_queue_create(device->device, NULL, queue);
		if (status != ACCEL_RESOURCE_EXHAUSTED || !(others || device->lent_queues))
			break;
		/* The device has no more, but another call will end. */
		status = accel_env_check_signals();
		if (status)
			break;
		usleep(1000);
	}
	device->lent_queues += !status;
	return status;
}

static void return_queue(struct device *device, accel_queue *queue, bool is_idle)
{
	if (is_idle && device_use(device)) {
		for (size_t i = 0; queue && i < MAX_SPARE_QUEUES; i++)
			queue = atomic_exchange(&device->spare_queues[i], queue);
		device_end_use(device);
	}
	accel_queue_destroy(queue);
	device->lent_queues--;
}

/* The device is in use only until the submit, so that closing it ends a stuck call. */
static accel_status submit(struct call *call, accel_fence *fence)
{
	accel_status status;

	if (!device_use(call->device))
		return refuse(call, ACCEL_FAILED_PRECONDITION, "the device has been closed");
	status = measure(call) ?: place(call) ?: borrow_queue(call->device, &call->queue);
	if (!status)
		status = accel_submit_slices(call->queue, call->thunk,
					     ACCEL_DESC(accel_bindings, .slices = call->slices,
							.slice_count = call->count),
					     fence);
	device_end_use(call->device);
	return status;
}

/* XLA joins its threads when the process exits, so a stuck kernel would hold that up for good. */
static accel_status await(struct call *call, accel_fence fence)
{
	for (int patience = EXIT_PATIENCE; patience; patience -= exiting) {
		accel_status status = accel_wait(fence, WAIT_SLICE_NS);

		if (status == ACCEL_INTERRUPTED) {
			accel_cancel(fence);
			return refuse(call, status, "a signal's handler raised an exception");
		}
		if (status != ACCEL_DEADLINE_EXCEEDED)
			return status;
	}
	accel_cancel(fence);
	return refuse(call, ACCEL_CANCELLED, "the process is exiting");
}

static accel_status run(struct call *call)
{
	accel_fence fence;
	accel_status status = submit(call, &fence);

	if (status)
		return status;
	status = await(call, fence);
	for (size_t i = call->arg_count; !status && i < call->count; i++) {
		if (call->slices[i].size)
			memcpy(operand(call, i)->data,
			       (char *)accel_buffer_data(call->workspace) + call->slices[i].offset,
			       call->slices[i].size);
	}
	return status;
}

static XLA_FFI_Error *make_error(const XLA_FFI_Api *api, accel_status status, const char *message)
{
	char text[1024];
	XLA_FFI_Error_Create_Args args = { XLA_FFI_Error_Create_Args_STRUCT_SIZE, NULL, text,
					   (XLA_FFI_Error_Code)status };

	if (status == ACCEL_INTERRUPTED)
		args.errc = XLA_FFI_Error_Code_CANCELLED;
	if (status == ACCEL_DEVICE_LOST)
		args.errc = XLA_FFI_Error_Code_UNAVAILABLE;
	copy_as_utf8(text, sizeof(text), message);
	return api->XLA_FFI_Error_Create(&args);
}

static XLA_FFI_Error *call_thunk(const XLA_FFI_CallFrame *frame, const struct thunk *thunk)
{
	XLA_FFI_Error *error = NULL;
	struct listening listening;
	accel_status status;
	struct call call;

	/* Not an initialiser, which would clear all the slices. */
	memset(&call, 0, offsetof(struct call, slices));
	call.frame = frame;
	call.device = (struct device *)thunk->handle.parent;
	call.thunk = thunk->thunk;
	signals_listen(&listening);
	status = run(&call);
	if (signals_end(&listening))
		exception_defer();
	if (status)
		error = make_error(frame->api, status, call.refusal ?: accel_error_message());
	accel_buffer_destroy(call.workspace);
	if (call.queue)
		return_queue(call.device, call.queue, !status);
	return error;
}

static const int64_t *only_attribute(const XLA_FFI_Attrs *attrs)
{
	const XLA_FFI_Scalar *scalar;

	if (attrs->size != 1 || attrs->types[0] != XLA_FFI_AttrType_SCALAR)
		return NULL;
	scalar = attrs->attrs[0];
	return scalar->dtype == XLA_FFI_DataType_S64 ? scalar->value : NULL;
}

XLA_FFI_Error *handler_execute(XLA_FFI_CallFrame *frame)
{
	XLA_FFI_Extension_Base *extension = frame->extension_start;
	XLA_FFI_Error *error;
	struct thunk *thunk;
	const int64_t *id;

	/* It uses nothing that the oldest version lacks, and every later runtime accepts that. */
	if (extension && extension->type == XLA_FFI_Extension_Metadata) {
		XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)extension)->metadata;

		metadata->api_version =
			(XLA_FFI_Api_Version){ XLA_FFI_Api_Version_STRUCT_SIZE, NULL, 0, 1 };
		metadata->traits = 0;
		return NULL;
	}
	id = only_attribute(&frame->attrs);
	if (!id)
		return make_error(frame->api, ACCEL_INVALID_ARGUMENT,
				  "libaccel's handler takes one attribute, a binding's id");
	thunk = binding_find(*id);
	if (!thunk)
		return make_error(frame->api, ACCEL_FAILED_PRECONDITION,
				  "the device has been closed");
	error = call_thunk(frame, thunk);
	TVMFFIObjectDecRef(thunk);
	return error;
}

FUNCTION(xla_exiting)
{
	exiting = true;
	return 0;
}
