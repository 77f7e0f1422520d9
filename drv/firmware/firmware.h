/* SPDX-License-Identifier: MIT */
/* The device's objects. Each create function serves the control request of its name. */
#ifndef FIRMWARE_FIRMWARE_H
#define FIRMWARE_FIRMWARE_H

#include "firmware/table.h"

/* In the order in which they can be destroyed. */
enum fw_kind {
	FW_QUEUE,
	FW_GRAPH,
	FW_THUNK,
	FW_MODULE,
	FW_ARENA,
	FW_KIND_COUNT,
};

struct fw {
	struct port *port;
	uint32_t threads; /* 0 until the host has said hello */
	struct accel_log *log;
	const struct port_guard *guard;
	const struct port_window *window;
	const struct port_engine *engine;
	struct accel_diagnostics *diagnostics; /* NULL in the host's port */
	struct port_lock fences; /* for what queues read of each other; before a queue's lock */
	struct fw_table tables[FW_KIND_COUNT];
};

struct fw_module {
	struct port_module *code;
	uint32_t kernel_count;
	accel_kernel kernels[];
};

struct fw_thunk {
	accel_kernel kernel;
	void *state;
	accel_attr *attrs;
	void *config;  /* what attrs point into */
	int64_t *dims; /* what operands point into */
	uint32_t arg_count;
	uint32_t operand_count;
	uint32_t dim_count; /* the ACCEL_DIM()s that a call supplies */
	uint32_t id;
	uint32_t label;
	uint32_t total_rank; /* of all operands */
	accel_tensor operands[];
};

static inline struct port_arena *fw_find_arena(struct fw *fw, uint64_t id)
{
	return id >> 32 ? NULL : fw_table_find(&fw->tables[FW_ARENA], (uint32_t)id);
}

/* The address of a range that a command names, or NULL, as port_arena_resolve(). */
static inline void *fw_resolve(struct fw *fw, uint64_t arena_id, uint64_t offset, uint64_t size,
			       bool writes)
{
	struct port_arena *arena = fw_find_arena(fw, arena_id);

	return arena ? port_arena_resolve(arena, offset, size, writes) : NULL;
}

/* Both use several threads for a large size. */
void fw_copy(struct fw *fw, void *to, const void *from, size_t size);
void fw_fill(struct fw *fw, void *to, size_t size, uint64_t pattern);

/* fw_copy() for ACCEL_COPY_STREAMING. */
void fw_copy_streaming(struct fw *fw, void *to, const void *from, size_t size);

/* A request's data, checked to lie in its arena. The host can still change it: copy, then check. */
accel_status fw_request_data(struct fw *fw, const struct accel_request *request, void **data,
			     char *message);

accel_status fw_queue_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object);
void fw_queue_destroy(void *object);

accel_status fw_graph_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object);
void fw_graph_destroy(void *object);

accel_status fw_module_create(struct fw *fw, const struct accel_request *request,
			      struct accel_reply *reply, void **object);
accel_status fw_module_list(struct fw *fw, const struct accel_request *request, char *message);
const accel_kernel *fw_module_find(const struct fw_module *module, const char *name);
void fw_module_destroy(void *object);

accel_status fw_thunk_create(struct fw *fw, const struct accel_request *request,
			     struct accel_reply *reply, void **object);
void fw_thunk_destroy(void *object);

/* Checks a private copy of a <accel/wire_attrs.h> blob. *attrs points into it; port_free() it. */
accel_status fw_attrs_decode(const void *blob, uint32_t size, accel_attr **attrs, char *message);
const accel_attr *fw_attrs_find(const accel_attr *dict, const char *name);

/* Holds a call to its kernel's signature and attribute names. call->results may be NULL. */
accel_status fw_check_declared(const accel_kernel *kernel, const accel_call *call, char *message);

#endif
