/* SPDX-License-Identifier: MIT */
/*
 * An object that has a twin on the device. It carries its own two requests, so releasing it can
 * neither block nor fail, and a restarted device can be given it again. It stays in memory until
 * the device has let go.
 */
#ifndef CORE_OBJECT_H
#define CORE_OBJECT_H

#include "core/request.h"
#include "transport/error.h"
#include "transport/transport.h"

#include <accel/base.h>
#include <stdatomic.h>

enum object_kind {
	OBJECT_ARENA,
	OBJECT_QUEUE,
	OBJECT_MODULE,
	OBJECT_THUNK,
	OBJECT_GRAPH,
	OBJECT_KIND_COUNT,
};

struct object;

struct object_type {
	enum object_kind kind;
	const char *plural;
	uint32_t limit;
	uint32_t destroy_op;
	/* Lets go of other objects, under the device's lock. May be NULL. */
	void (*detach)(struct object *object);
	/* Then frees it, with no lock held. */
	void (*free)(struct object *object);
	/* The rest may be NULL too, and run under the lock. This one when it is first made. */
	accel_status (*created)(struct object *object);
	/* An object that it needs and that is refused, or NULL. */
	const struct object *(*refused_part)(const struct object *object);
};

struct object {
	accel_device *device;
	const struct object_type *type;
	uint32_t id;
	atomic_bool refused; /* for good; publishes refusal */
	char *refusal;

	struct list link;   /* in device->objects, while a restart has to make it again */
	void *description;  /* a private copy of its data */
	struct block *data; /* of its create request */
	struct request create;
	struct request destroy;
	struct object *next_garbage;

	uint32_t strikes; /* faults that it has caused lately */
	uint64_t struck_at;
};

/* The ids of one kind. A free index keeps its latest id, so that the next has a new generation. */
struct ids {
	struct object **objects; /* by index: those that have been made */
	uint32_t *free;
	uint32_t free_count;
	uint32_t issued; /* indices so far */
	uint32_t capacity;
};

/* Gives it an id. After a success, only object_release() may end it. */
accel_status object_init(struct object *object, accel_device *device,
			 const struct object_type *type);

/* Zeroed memory for the data of its create request. */
accel_status object_describe(struct object *object, uint64_t size, void **description);

/*
 * Sends the message with the object's id and description, and waits. reply may be NULL. After a
 * failure the request may still be under way, so the object is only good for releasing.
 */
accel_status object_create(struct object *object, const struct message *message,
			   struct accel_reply *reply);

/* Puts the description where the device reads it. */
void object_share_description(const struct object *object);

/* Under the device's lock: what has been made with this id and is still there, or NULL. */
struct object *object_find(const accel_device *device, enum object_kind kind, uint32_t id);

/* Fails if it is refused. */
static inline accel_status object_check(const struct object *object)
{
	/* Pairs with object_refuse(). */
	if (!atomic_load_explicit(&object->refused, memory_order_acquire))
		return ACCEL_OK;
	return fail(ACCEL_FAILED_PRECONDITION, "%s",
		    object->refusal ?: "it is refused after a fault");
}

/* Under the device's lock. From now on it is of no use, nor is any object that needs it. */
void object_refuse(struct object *object, const char *why);

/* Under the device's lock. No unfinished work and no other object may use it. */
void object_release_locked(struct object *object);
void object_release(struct object *object);

/* The same for an object that holds the device but has no id and no twin. */
void object_discard_locked(struct object *object);

#endif
