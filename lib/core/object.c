/* SPDX-License-Identifier: MIT */
#include "core/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t next_generation(uint32_t id)
{
	id += ACCEL_INDEX_LIMIT;
	return id < ACCEL_INDEX_LIMIT ? id + ACCEL_INDEX_LIMIT : id;
}

/* Room to give every id back is made now, when failing is allowed. */
static bool grow_ids(struct ids *ids)
{
	uint32_t capacity = 2 * ids->capacity + 16;
	uint32_t *free = reallocarray(ids->free, capacity, sizeof(*free));
	struct object **objects = reallocarray(ids->objects, capacity, sizeof(struct object *));

	ids->free = free ?: ids->free;
	ids->objects = objects ?: ids->objects;
	if (free && objects)
		ids->capacity = capacity;
	return free && objects;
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
	if (ids->issued == ids->capacity && !grow_ids(ids))
		return fail_no_memory();
	ids->objects[ids->issued] = NULL;
	*id = next_generation(ids->issued++);
	return ACCEL_OK;
}

accel_status object_init(struct object *object, accel_device *device,
			 const struct object_type *type)
{
	accel_status status;

	*object = (struct object){ device, type };
	list_init(&object->link);
	device_lock(device);
	status = take_id(&device->ids[type->kind], type, &object->id);
	device_unlock(device);
	if (!status)
		device_hold(device);
	return status;
}

struct object *object_find(const accel_device *device, enum object_kind kind, uint32_t id)
{
	const struct ids *ids = &device->ids[kind];
	struct object *object =
		ACCEL_ID_INDEX(id) < ids->issued ? ids->objects[ACCEL_ID_INDEX(id)] : NULL;

	return object && object->id == id ? object : NULL;
}

/* The control memory stays too, so that a restart need allocate nothing. */
accel_status object_describe(struct object *object, uint64_t size, void **description)
{
	object->description = calloc(1, size ?: 1);
	*description = object->description;
	if (!*description)
		return fail_no_memory();
	return request_alloc_data(object->device, &object->create, size, &object->data);
}

void object_share_description(const struct object *object)
{
	if (object->data)
		memcpy(block_data(object->data), object->description,
		       object->create.message.request.data.size);
}

static void created(struct request *request, struct accel_reply *reply)
{
	struct object *object = container_of(request, struct object, create);
	accel_device *device = object->device;

	/* Its maker may have given up, and released it. */
	if (!reply || reply->status || object->destroy.ended)
		return;
	reply->status = object->type->created ? object->type->created(object) : ACCEL_OK;
	if (reply->status) {
		snprintf(reply->message, sizeof(reply->message), "%s", error_message());
		return;
	}
	device->ids[object->type->kind].objects[ACCEL_ID_INDEX(object->id)] = object;
	list_append(&device->objects, &object->link);
}

accel_status object_create(struct object *object, const struct message *message,
			   struct accel_reply *reply)
{
	struct accel_request *request = &object->create.message.request;
	struct accel_span data = object->data ? request->data : message->request.data;

	object->create.message = *message;
	object->create.ended = created;
	request->id = object->id;
	request->data = data;
	object_share_description(object);
	return request_call(object->device, &object->create, reply);
}

static void refuse_one(struct object *object, const char *why)
{
	list_remove(&object->link);
	object->refusal = why ? strdup(why) : NULL;
	/* Pairs with object_check(). */
	atomic_store_explicit(&object->refused, true, memory_order_release);
	object->device->recovery.refused_thunks += object->type->kind == OBJECT_THUNK;
}

/* An object comes after those that it needs, so one pass finds them all. */
void object_refuse(struct object *object, const char *why)
{
	struct list *all = &object->device->objects;

	if (object->refused)
		return;
	refuse_one(object, why);
	for (struct list *link = all->next; link != all;) {
		struct object *user = container_of(link, struct object, link);
		const struct object *part =
			user->type->refused_part ? user->type->refused_part(user) : NULL;

		link = link->next;
		if (part)
			refuse_one(user, part->refusal);
	}
}

/* device_unlock() frees it. */
void object_discard_locked(struct object *object)
{
	object->next_garbage = object->device->garbage;
	object->device->garbage = object;
}

/* The device has let go of it. */
static void bury(struct request *request, struct accel_reply *reply)
{
	struct object *object = container_of(request, struct object, destroy);
	struct ids *ids = &object->device->ids[object->type->kind];

	ids->objects[ACCEL_ID_INDEX(object->id)] = NULL;
	ids->free[ids->free_count++] = object->id;
	if (object->refused && object->type->kind == OBJECT_THUNK)
		object->device->recovery.refused_thunks--;
	heap_free(object->data);
	if (object->type->detach)
		object->type->detach(object);
	object_discard_locked(object);
}

/* If the device does not have it, it answers NOT_FOUND, which serves just as well. */
void object_release_locked(struct object *object)
{
	list_remove(&object->link);
	object->destroy.ended = bury;
	object->destroy.message.request.op = object->type->destroy_op;
	object->destroy.message.request.id = object->id;
	request_post(object->device, &object->destroy);
}

void object_release(struct object *object)
{
	accel_device *device = object->device;

	device_lock(device);
	object_release_locked(object);
	device_unlock(device);
}
