/* SPDX-License-Identifier: MIT */
#include "core/device.h"
#include "core/text.h"

#include <stdlib.h>

struct caller {
	struct sleep sleep;
	enum {
		WAITING,
		ANSWERED,
		DEVICE_GONE
	} state;
	struct accel_reply reply;
};

static uint32_t next_generation(uint32_t id)
{
	id += ACCEL_INDEX_LIMIT;
	return id < ACCEL_INDEX_LIMIT ? id + ACCEL_INDEX_LIMIT : id;
}

static accel_status take_id(struct ids *ids, const struct object_type *type, uint32_t *id)
{
	if (ids->free_count) {
		*id = next_generation(ids->free[--ids->free_count]);
		return ACCEL_OK;
	}
	if (ids->issued == type->limit)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "a device has at most %u %s", type->limit,
			    type->plural);
	/* Room to give every id back is made now, when failing is allowed. */
	if (ids->issued == ids->capacity) {
		uint32_t capacity = 2 * ids->capacity + 16;
		uint32_t *grown = reallocarray(ids->free, capacity, sizeof(*grown));

		if (!grown)
			return fail_no_memory();
		ids->free = grown;
		ids->capacity = capacity;
	}
	*id = next_generation(ids->issued++);
	return ACCEL_OK;
}

accel_status object_init(struct object *object, accel_device *device,
			 const struct object_type *type)
{
	accel_status status;

	*object = (struct object){ device, type };
	device_lock(device);
	status = take_id(&device->ids[type->kind], type, &object->id);
	device_unlock(device);
	if (!status)
		device_hold(device);
	return status;
}

accel_status object_alloc_data(struct object *object, uint64_t size, void **data)
{
	accel_status status;

	device_lock(object->device);
	status = pools_alloc(object->device, POOL_CONTROL, size, ACCEL_BUFFER_ALIGNMENT,
			     &object->data);
	device_unlock(object->device);
	if (status)
		return status;
	object->ask.message.request.data = (struct accel_span){
		.arena = object->data->arena->object.id,
		.offset = object->data->offset,
		.size = size,
	};
	*data = block_data(object->data);
	return ACCEL_OK;
}

void object_drop_data(struct object *object)
{
	device_lock(object->device);
	heap_free(object->data);
	object->data = NULL;
	device_unlock(object->device);
}

/* device_unlock() frees it. */
void object_discard_locked(struct object *object)
{
	object->next_garbage = object->device->garbage;
	object->device->garbage = object;
}

/* The device has let go of it. */
static void bury(struct object *object)
{
	struct ids *ids = &object->device->ids[object->type->kind];

	ids->free[ids->free_count++] = object->id;
	heap_free(object->data);
	if (object->type->detach)
		object->type->detach(object);
	object_discard_locked(object);
}

static void end_request(struct request *request, const struct accel_reply *reply)
{
	struct caller *caller = request->caller;

	if (caller) {
		caller->state = reply ? ANSWERED : DEVICE_GONE;
		if (reply)
			caller->reply = *reply;
		sleep_wake(&caller->sleep);
	}
	if (request->object)
		bury(request->object);
}

void request_end_oldest(accel_device *device, const struct accel_reply *reply)
{
	struct request *request = container_of(device->requests.next, struct request, link);

	list_remove(&request->link);
	end_request(request, reply);
}

static void post(accel_device *device, struct request *request)
{
	bool was_idle = list_empty(&device->requests);

	if (device->ended && was_idle) {
		end_request(request, NULL);
		return;
	}
	list_append(&device->requests, &request->link);
	if (was_idle)
		device_wake_service(device);
}

static accel_status read_reply(struct accel_reply *reply)
{
	if (!reply->status)
		return ACCEL_OK;
	reply->message[sizeof(reply->message) - 1] = '\0';
	return fail(accel_failure_code(reply->status), "%s", reply->message);
}

accel_status request_call(accel_device *device, struct request *request, struct accel_reply *reply)
{
	struct caller caller = { { deadline_after(now_ns(), device->options.control_timeout_ns) } };
	accel_status status = ACCEL_OK;

	device_lock(device);
	request->caller = &caller;
	post(device, request);
	while (!status && caller.state == WAITING) {
		device_unlock(device);
		status = sleep_until_woken(&caller.sleep);
		device_lock(device);
	}
	request->caller = NULL;
	device_unlock(device);
	sleep_end(&caller.sleep);

	/* Even if the answer has come meanwhile, since an exception may be pending. */
	if (status == ACCEL_INTERRUPTED)
		return fail(status, "interrupted while waiting for the device");
	if (caller.state == DEVICE_GONE)
		return device_check(device);
	if (caller.state == WAITING)
		return fail(status, "the device did not answer within %g s",
			    (double)device->options.control_timeout_ns / ACCEL_SECOND);
	if (reply)
		*reply = caller.reply;
	return read_reply(&caller.reply);
}

accel_status object_ask(struct object *object, const struct message *message,
			struct accel_reply *reply)
{
	struct accel_request *request = &object->ask.message.request;
	struct accel_span data = object->data ? request->data : message->request.data;

	object->ask.message = *message;
	request->id = object->id;
	request->data = data;
	return request_call(object->device, &object->ask, reply);
}

/* If creating it failed, the device answers NOT_FOUND, which serves just as well. */
void object_release_locked(struct object *object)
{
	object->destroy.object = object;
	object->destroy.message.request.op = object->type->destroy_op;
	object->destroy.message.request.id = object->id;
	post(object->device, &object->destroy);
}

void object_release(struct object *object)
{
	accel_device *device = object->device;

	device_lock(device);
	object_release_locked(object);
	device_unlock(device);
}
