/* SPDX-License-Identifier: MIT */
/* The control channel: the handshake, and the life of objects. */
#include "firmware/graph.h"
#include "firmware/text.h"

static accel_status arena_create(struct fw *fw, const struct accel_request *request,
				 struct accel_reply *reply, void **object)
{
	struct port_arena *arena = NULL;
	accel_status status = port_arena_open(fw->port, request->arena.kind, request->arena.size,
					      &arena, reply->message);

	*object = arena;
	return status;
}

static void arena_destroy(void *object)
{
	port_arena_close(object);
}

static const struct kind {
	uint32_t create_op;
	uint32_t destroy_op;
	accel_status (*create)(struct fw *fw, const struct accel_request *request,
			       struct accel_reply *reply, void **object);
	void (*destroy)(void *object);
} kinds[FW_KIND_COUNT] = {
	[FW_QUEUE] = { ACCEL_REQUEST_QUEUE_CREATE, ACCEL_REQUEST_QUEUE_DESTROY, fw_queue_create,
		       fw_queue_destroy },
	[FW_GRAPH] = { ACCEL_REQUEST_GRAPH_CREATE, ACCEL_REQUEST_GRAPH_DESTROY, fw_graph_create,
		       fw_graph_destroy },
	[FW_THUNK] = { ACCEL_REQUEST_THUNK_CREATE, ACCEL_REQUEST_THUNK_DESTROY, fw_thunk_create,
		       fw_thunk_destroy },
	[FW_MODULE] = { ACCEL_REQUEST_MODULE_LOAD, ACCEL_REQUEST_MODULE_UNLOAD, fw_module_create,
			fw_module_destroy },
	[FW_ARENA] = { ACCEL_REQUEST_ARENA_MAP, ACCEL_REQUEST_ARENA_UNMAP, arena_create,
		       arena_destroy },
};

struct fw *fw_create(struct port *port)
{
	struct fw *fw = port_alloc(sizeof(*fw));

	if (fw)
		fw->port = port;
	return fw;
}

void fw_use_guard(struct fw *fw, const struct port_guard *guard)
{
	fw->guard = guard;
}

void fw_use_window(struct fw *fw, const struct port_window *window)
{
	fw->window = window;
}

void fw_use_engine(struct fw *fw, const struct port_engine *engine)
{
	fw->engine = engine;
}

void fw_destroy(struct fw *fw)
{
	for (int kind = 0; kind < FW_KIND_COUNT; kind++)
		fw_table_destroy(&fw->tables[kind], kinds[kind].destroy);
	port_free(fw);
}

accel_status fw_request_data(struct fw *fw, const struct accel_request *request, void **data,
			     char *message)
{
	const struct accel_span *span = &request->data;

	*data = fw_resolve(fw, span->arena, span->offset, span->size, true);
	if (!*data || span->offset % 128)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "the request's data is misaligned or lies outside arena %#x",
			       span->arena);
	return ACCEL_OK;
}

static accel_status hello(struct fw *fw, const struct accel_request *request,
			  struct accel_reply *reply)
{
	accel_status status;

	if (fw->threads)
		return fw_fail(reply->message, ACCEL_FAILED_PRECONDITION, "a second hello");
	if (request->hello.protocol < ACCEL_PROTOCOL)
		return fw_fail(reply->message, ACCEL_FAILED_PRECONDITION,
			       "the host speaks protocol %u, but firmware %s needs %u",
			       request->hello.protocol, FIRMWARE_VERSION, ACCEL_PROTOCOL);
	status = port_start(fw->port, request, reply);
	if (status)
		return status;
	reply->hello.protocol = ACCEL_PROTOCOL;
	text_append(reply->hello.firmware, sizeof(reply->hello.firmware), "%s", FIRMWARE_VERSION);
	fw->threads = reply->hello.threads;
	fw->log = &port_page(fw->port)->log;
	fw->diagnostics = &port_page(fw->port)->diagnostics;
	fw_log(fw, "firmware %s started", FIRMWARE_VERSION);
	return ACCEL_OK;
}

/* Adds 1 or -1 to the users of each object that this one points into. */
static void count_uses(struct fw *fw, int kind, const struct fw_entry *entry, int change)
{
	const struct fw_graph *graph = entry->object;

	if (kind == FW_QUEUE)
		fw_table_entry(&fw->tables[FW_ARENA], entry->base)->users += change;
	if (kind == FW_THUNK)
		fw_table_entry(&fw->tables[FW_MODULE], entry->base)->users += change;
	for (uint32_t i = 0; kind == FW_GRAPH && i < graph->node_count; i++) {
		const struct fw_thunk *thunk = graph->nodes[i]->thunk;

		if (thunk)
			fw_table_entry(&fw->tables[FW_THUNK], thunk->id)->users += change;
	}
}

static accel_status create(struct fw *fw, int kind, const struct accel_request *request,
			   struct accel_reply *reply)
{
	accel_status status = fw_table_reserve(&fw->tables[kind], request->id, reply->message);
	struct fw_entry *entry;
	void *object;

	if (status)
		return status;
	status = kinds[kind].create(fw, request, reply, &object);
	if (status)
		return status;
	fw_table_set(&fw->tables[kind], request->id, object);
	entry = fw_table_entry(&fw->tables[kind], request->id);
	entry->base = kind == FW_THUNK ? request->thunk.module : request->data.arena;
	count_uses(fw, kind, entry, 1);
	return ACCEL_OK;
}

static accel_status destroy(struct fw *fw, int kind, uint32_t id, char *message)
{
	void *object = fw_table_find(&fw->tables[kind], id);
	const struct fw_entry *entry;

	if (!object)
		return fw_fail(message, ACCEL_NOT_FOUND, "no object has id %#x", id);
	entry = fw_table_entry(&fw->tables[kind], id);
	if (entry->users)
		return fw_fail(message, ACCEL_FAILED_PRECONDITION,
			       "object %#x is in use by another", id);
	count_uses(fw, kind, entry, -1);
	fw_table_set(&fw->tables[kind], id, NULL);
	kinds[kind].destroy(object);
	return ACCEL_OK;
}

static accel_status serve(struct fw *fw, const struct accel_request *request,
			  struct accel_reply *reply)
{
	if (request->op == ACCEL_REQUEST_HELLO)
		return hello(fw, request, reply);
	if (!fw->threads)
		return fw_fail(reply->message, ACCEL_FAILED_PRECONDITION, "hello must come first");
	if (request->op == ACCEL_REQUEST_MODULE_LIST)
		return fw_module_list(fw, request, reply->message);

	for (int kind = 0; kind < FW_KIND_COUNT; kind++) {
		if (request->op == kinds[kind].create_op)
			return create(fw, kind, request, reply);
		if (request->op == kinds[kind].destroy_op)
			return destroy(fw, kind, request->id, reply->message);
	}
	return fw_fail(reply->message, ACCEL_UNIMPLEMENTED, "unknown request %u", request->op);
}

void fw_control(struct fw *fw, const struct accel_request *request, struct accel_reply *reply)
{
	__builtin_memset(reply, 0, sizeof(*reply));
	reply->op = request->op;
	reply->id = request->id;
	reply->status = serve(fw, request, reply);
}
