/* SPDX-License-Identifier: MIT */
/* Buffers, tensors on their memory, and copies. */
#include "tvm/function.h"

#include <accel/dlpack.h>
#include <search.h>
#include <stdlib.h>

/* A tree of the memory of the buffers that have had a view, under tables_lock(). */
static void *extents;

/* Those that overlap are equal. */
static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left;
	const struct extent *b = right;

	return a->end <= b->start ? -1 : b->end <= a->start;
}

/* If there is no memory for that, arguments in it are merely copied. */
static void list_buffer(struct buffer *buffer)
{
	uintptr_t start = (uintptr_t)accel_buffer_data(buffer->whole.buffer);

	tables_lock();
	if (!buffer->extent.buffer && buffer->whole.size) {
		buffer->extent = (struct extent){ start, start + buffer->whole.size, buffer };
		tsearch(&buffer->extent, &extents, compare_extents);
	}
	tables_unlock();
}

accel_slice buffer_holding(const struct device *device, const void *data, uint64_t size)
{
	struct extent wanted = { (uintptr_t)data, (uintptr_t)data + size };
	accel_slice slice = { 0 };
	struct extent **node;

	tables_lock();
	node = size ? tfind(&wanted, &extents, compare_extents) : NULL;
	if (node && (*node)->buffer->handle.parent == &device->handle &&
	    (*node)->start <= wanted.start && wanted.end <= (*node)->end)
		slice = (accel_slice){ (*node)->buffer->whole.buffer, wanted.start - (*node)->start,
				       size };
	tables_unlock();
	return slice;
}

static void buffer_release(struct handle *handle)
{
	struct buffer *buffer = (struct buffer *)handle;

	if (buffer->extent.buffer) {
		tables_lock();
		tdelete(&buffer->extent, &extents, compare_extents);
		tables_unlock();
	}
	accel_buffer_destroy(buffer->whole.buffer);
}

HANDLE_TYPE(buffer, "accel.Buffer")

FUNCTION(buffer_create, HANDLE("device", device), NUMBER("size"), TEXT("scope", .optional = true))
{
	struct device *device = args[0].handle;
	struct buffer *buffer = handle_new(&buffer_type, &device->handle, result);
	accel_buffer_desc desc = { sizeof(desc), .size = args[1].number };

	if (!buffer)
		return -1;
	buffer->whole.size = desc.size;
	return check(accel_scope_parse(args[2].text, &desc.scope)
			     ?: accel_buffer_create(device->device, &desc, &buffer->whole.buffer));
}

/* The library's tensor keeps only the memory. This keeps the handle, for buffer_holding(). */
struct view {
	DLManagedTensor managed;
	DLManagedTensor *exported;
};

static void delete_view(DLManagedTensor *managed)
{
	struct view *view = (struct view *)managed;

	view->exported->deleter(view->exported);
	TVMFFIObjectDecRef(managed->manager_ctx);
	free(view);
}

FUNCTION(buffer_view, HANDLE("buffer", buffer), TEXT("shape"), NUMBER("offset", .optional = true))
{
	struct buffer *buffer = args[0].handle;
	accel_slice slice = { buffer->whole.buffer, args[2].number };
	struct view *view = malloc(sizeof(*view));
	TVMFFIObjectHandle tensor;
	accel_shape shape;

	if (!view)
		return raise_no_memory();
	if (check(accel_shape_parse(args[1].text, &shape) ?: accel_shape_size(&shape, &slice.size)
			  ?: accel_dlpack_export(slice, &shape, &view->exported))) {
		free(view);
		return -1;
	}
	TVMFFIObjectIncRef(buffer);
	view->managed = (DLManagedTensor){ view->exported->dl_tensor, buffer, delete_view };
	if (TVMFFITensorFromDLPack(&view->managed, 0, 0, &tensor)) {
		delete_view(&view->managed);
		return -1;
	}
	list_buffer(buffer);
	*result = (TVMFFIAny){ kTVMFFITensor, .v_ptr = tensor };
	return 0;
}

static int transfer(struct queue *queue, const struct buffer *buffer, uint64_t offset,
		    const struct value *host, accel_direction direction, TVMFFIAny *result)
{
	struct fence *fence = handle_new(&fence_type, &queue->handle, result);
	accel_slice slice = { buffer->whole.buffer, offset };
	accel_status status;

	if (!fence || check(accel_dlpack_size(host->tensor, &slice.size)))
		return -1;
	if (direction == ACCEL_TO_DEVICE)
		status =
			accel_submit_write_tensor(queue->queue, slice, host->tensor, &fence->fence);
	else
		status = accel_submit_read_tensor(queue->queue, host->tensor, slice, &fence->fence);
	if (!status) {
		TVMFFIObjectIncRef(host->any->v_obj);
		fence->kept = host->any->v_obj;
	}
	return check(status);
}

FUNCTION(write, HANDLE("queue", queue), HANDLE("to", buffer), TENSOR("from"),
	 NUMBER("offset", .optional = true))
{
	return transfer(args[0].handle, args[1].handle, args[3].number, &args[2], ACCEL_TO_DEVICE,
			result);
}

FUNCTION(read, HANDLE("queue", queue), TENSOR("to"), HANDLE("from", buffer),
	 NUMBER("offset", .optional = true))
{
	return transfer(args[0].handle, args[2].handle, args[3].number, &args[1], ACCEL_TO_HOST,
			result);
}

FUNCTION(copy, HANDLE("queue", queue), HANDLE("to", buffer), HANDLE("from", buffer))
{
	struct queue *queue = args[0].handle;
	const struct buffer *to = args[1].handle;
	const struct buffer *from = args[2].handle;
	struct fence *fence = handle_new(&fence_type, &queue->handle, result);

	if (!fence)
		return -1;
	return check(accel_submit_copy(queue->queue, to->whole, from->whole, &fence->fence));
}
