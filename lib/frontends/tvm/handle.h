/* SPDX-License-Identifier: MIT */
/*
 * libaccel's objects as TVM's. The last reference releases one, so a caller can neither release it
 * twice nor make one up.
 */
#ifndef TVM_HANDLE_H
#define TVM_HANDLE_H

#include <accel/accel.h>
#include <stdatomic.h>
#include <tvm/ffi/c_api.h>

struct handle;

struct handle_type {
	const char *key; /* such as "accel.Device" */
	size_t size;
	void (*release)(struct handle *handle); /* also of one that is still all zeros */
	int32_t index;				/* TVM's */
};

/* Defines name_type, for a struct name that name_release() releases. */
#define HANDLE_TYPE(name, key)                                                         \
	struct handle_type name##_type = { key, sizeof(struct name), name##_release }; \
	__attribute__((constructor)) static void name##_register(void)                 \
	{                                                                              \
		handle_register(&name##_type);                                         \
	}

void handle_register(struct handle_type *type);

struct handle {
	TVMFFIObject header;
	const struct handle_type *type;
	struct handle *parent; /* kept alive, or NULL */
};

/* The most queues that a device keeps for XLA's next calls. */
#define MAX_SPARE_QUEUES 8

struct device {
	struct handle handle;
	accel_device *device;
	atomic_size_t uses; /* one until it is closed, and one for each call that has it */
	atomic_bool closed;
	_Atomic(accel_queue *) spare_queues[MAX_SPARE_QUEUES];
};

/* The parent of each of the next four is its device. */

struct queue {
	struct handle handle;
	accel_queue *queue;
};

struct buffer {
	struct handle handle;
	accel_slice whole;
	/* For buffer_holding(), once it has had a view. */
	struct extent {
		uintptr_t start;
		uintptr_t end;
		const struct buffer *buffer;
	} extent;
};

struct module {
	struct handle handle;
	accel_module *module;
};

struct thunk {
	struct handle handle;
	accel_thunk *thunk;
};

struct fence {
	struct handle handle; /* whose parent is its queue */
	accel_fence fence;
	_Atomic(TVMFFIObjectHandle) kept; /* a transfer's tensor, until the fence has ended */
};

extern struct handle_type device_type, queue_type, buffer_type, module_type, thunk_type, fence_type;

/* Makes a zeroed one, which *result owns. NULL, with the error raised, if there is no memory. */
void *handle_new(const struct handle_type *type, struct handle *parent, TVMFFIAny *result);

bool handle_is(const TVMFFIAny *value, const struct handle_type *type);

/* Closing waits for each use to end, since a call may not outlast the device that it was given. */
bool device_use(struct device *device);
void device_end_use(struct device *device);

/* Lets go of the tensors that ended transfers kept. For the host's own threads only. */
void orphans_release(void);

/* Finds memory that the caller keeps alive in one of the device's buffers. Else buffer is NULL. */
accel_slice buffer_holding(const struct device *device, const void *data, uint64_t size);

/* Tables by id or address are under this. It is held only briefly, and across a fork. */
void tables_lock(void);
void tables_unlock(void);

#endif
