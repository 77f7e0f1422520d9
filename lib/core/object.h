/* SPDX-License-Identifier: MIT */
/*
 * An object that has a twin on the device. It carries its own two requests, so releasing it can
 * neither block nor fail, and it stays in memory until the device has let go.
 */
#ifndef CORE_OBJECT_H
#define CORE_OBJECT_H

#include "core/list.h"
#include "transport/transport.h"

#include <accel/base.h>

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
};

struct request {
	struct list link;      /* in device->requests */
	struct object *object; /* that its reply ends, if any */
	struct message message;
	struct caller *caller; /* the thread that waits for the reply, if one does */
};

struct object {
	accel_device *device;
	const struct object_type *type;
	uint32_t id;
	struct block *data; /* of its latest request */
	struct request ask;
	struct request destroy;
	struct object *next_garbage;
};

/* The ids of one kind. A free index keeps its latest id, so that the next has a new generation. */
struct ids {
	uint32_t *free;
	uint32_t free_count;
	uint32_t issued; /* indices so far */
	uint32_t capacity;
};

/* Gives it an id. After a success, only object_release() may end it. */
accel_status object_init(struct object *object, accel_device *device,
			 const struct object_type *type);

/* Control memory for the next request. It is the object's until object_drop_data(). */
accel_status object_alloc_data(struct object *object, uint64_t size, void **data);
void object_drop_data(struct object *object);

/*
 * Sends the message with the object's id and data, and waits. reply may be NULL. After a failure
 * the request may still be under way, so the object is only good for releasing.
 */
accel_status object_ask(struct object *object, const struct message *message,
			struct accel_reply *reply);

/* Under the device's lock. No unfinished work and no other object may use it. */
void object_release_locked(struct object *object);
void object_release(struct object *object);

/* The same for an object that holds the device but has no id and no twin. */
void object_discard_locked(struct object *object);

/* Sends a request that the caller owns, and waits. */
accel_status request_call(accel_device *device, struct request *request, struct accel_reply *reply);

/* Under the device's lock: ends the oldest request. A NULL reply means that the device has gone. */
void request_end_oldest(accel_device *device, const struct accel_reply *reply);

#endif
