/* SPDX-License-Identifier: MIT */
#include "compose.h"

#include "firmware/graph.h"
#include "fuzz.h"
#include "port.h"
#include "thunk/attrs.h"

#define MAX_NODES 8

uint8_t take_byte(struct input *in)
{
	if (!in->left)
		return 0;
	in->left--;
	return *in->next++;
}

uint64_t take_value(struct input *in)
{
	uint8_t form = take_byte(in);
	uint64_t value = 0;

	if (form < 0xe0)
		return form % 8;
	if (form < 0xe8)
		return take_byte(in);
	if (form < 0xf0)
		return (uint64_t)ACCEL_DIM(form % 2);
	if (form < 0xfc)
		return (UINT64_C(1) << take_byte(in) % 64) + form % 3 - 1;
	for (int i = 0; i < 8; i++)
		value = value << 8 | take_byte(in);
	return value;
}

void damage(struct input *in, void *bytes, size_t size)
{
	while (size && take_byte(in) >= 0xe0) {
		size_t at = take_byte(in);

		at |= (size_t)take_byte(in) << 8;
		((uint8_t *)bytes)[at % size] ^= take_byte(in);
	}
}

static uint64_t *put_places(struct input *in, uint32_t memories, uint64_t *next, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint8_t choice = take_byte(in);

		*next++ = memories ? choice % memories : ID(choice < 0xe0 ? 0 : choice % OBJECTS);
		*next++ = 256 * i + 16 * take_value(in);
	}
	return next;
}

static uint64_t *put_values(struct input *in, uint64_t *next, size_t count)
{
	while (count--)
		*next++ = take_value(in);
	return next;
}

size_t compose_command(struct input *in, struct fw *fw, uint32_t memories, uint64_t *words)
{
	uint8_t op = 1 + take_byte(in) % ACCEL_OP_LAUNCH;
	uint8_t choice = take_byte(in);
	uint32_t id = ID(choice % OBJECTS);
	const struct fw_thunk *thunk = fw_table_find(&fw->tables[FW_THUNK], id);
	const struct fw_graph *graph = fw_table_find(&fw->tables[FW_GRAPH], id);
	uint64_t *next = words + 1;

	if (op == ACCEL_OP_CALL && thunk && thunk->operand_count <= 4)
		next = put_values(in, put_places(in, memories, next, thunk->operand_count),
				  thunk->dim_count);
	else if (op == ACCEL_OP_LAUNCH && graph && graph->parameter_count <= 4)
		next = put_values(in, put_places(in, memories, next, graph->parameter_count), 1);
	else if (op == ACCEL_OP_COPY)
		next = put_values(in, put_places(in, memories, next, 2), 1);
	else if (op == ACCEL_OP_FILL)
		next = put_values(in, put_places(in, memories, next, 1), 2);
	else if (op == ACCEL_OP_WAIT)
		next = put_values(in, next, 1);
	words[0] = accel_header(op, (choice >> 5) ^ ACCEL_COMMAND_CLEAR,
				(uint16_t)(next - words - 1), id);
	return (size_t)(next - words);
}

static void compose_shape(struct input *in, accel_shape *shape, const accel_shape *before)
{
	uint8_t choice = take_byte(in);

	if (before && choice < 0x80) {
		*shape = *before;
		return;
	}
	*shape = (accel_shape){ ACCEL_F32, (choice + 2) % 4 };
	if (choice & 0x40)
		shape->dtype = take_byte(in) % ACCEL_DTYPE_LIMIT;
	else if (before)
		shape->dtype = before->dtype;
	for (uint32_t i = 0; i < shape->rank; i++) {
		uint64_t value = take_value(in);

		shape->dims[i] = (int64_t)(value < 8 ? value ^ 4 : value);
	}
}

/* Mostly those that suit the target. */
static const char *choose_config(struct input *in, const char *target)
{
	static const char *const configs[][2] = {
		{ "rms_norm", "{eps = 1.0e-5 : f32}" },
		{ "matmul", "{narrow = false}" },
		{ "transpose", "{dimensions = array<i64: 1, 0>}" },
		{ "broadcast", "{dimensions = array<i64: 0, 1>}" },
		{ "relayout",
		  "{dimensions = array<i64: 2, 2>, from = \"{0,1}\", to = \"{1,0:T(2,2)}\"}" },
		{ "touch", "{a = {b = {}, c = \"text\"}, dimensions = 7 : i8}" },
	};
	uint8_t choice = take_byte(in);

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		if (choice < 0xe0 ? !strcmp(target, configs[i][0]) : choice % 8 == i)
			return configs[i][1];
	}
	return "";
}

static size_t compose_attrs(struct input *in, const char *text, void *blob)
{
	accel_attrs *attrs;
	size_t size;

	REQUIRE(!accel_attrs_parse(text, strlen(text), &attrs) && !attrs_encode(attrs, blob));
	size = attrs_encoded_size(attrs);
	accel_attrs_destroy(attrs);
	damage(in, blob, size);
	return size;
}

static size_t compose_thunk(struct input *in, struct fw *fw, struct accel_request *request,
			    accel_shape *shapes)
{
	uint8_t choice = take_byte(in);
	const struct fw_module *module = fw_table_find(&fw->tables[FW_MODULE], ID(choice & 1));
	const accel_kernel *kernel = module ? &module->kernels[take_byte(in) % module->kernel_count]
					    : &(accel_kernel){ "" };
	const char *target = kernel->name;
	uint32_t count;
	char *attrs;

	request->thunk.module = ID(choice & 1);
	request->thunk.flags = choice >> 1 & ACCEL_THUNK_INFER_RESULTS;
	request->thunk.arg_count =
		choice < 0xa0 ? 1 + !!strchr(kernel->signature ?: "", ',') : choice % 4u;
	request->thunk.result_count = choice < 0xc0 ? 1 : choice % 3;
	count = request->thunk.arg_count + request->thunk.result_count;
	for (uint32_t i = 0; i < count; i++)
		compose_shape(in, &shapes[i], i ? &shapes[i - 1] : NULL);
	attrs = (char *)&shapes[count];
	request->thunk.config_size = (uint32_t)compose_attrs(in, choose_config(in, target), attrs);
	return (size_t)(stpcpy(attrs + request->thunk.config_size, target) + 1 - (char *)shapes);
}

static size_t compose_graph(struct input *in, struct fw *fw, struct accel_request *request,
			    uint64_t *words)
{
	uint8_t choice = take_byte(in);
	uint32_t nodes = take_byte(in) % MAX_NODES;
	uint64_t *next = words;

	request->graph.flags = choice >> 7;
	request->graph.parameter_count = choice & 1;
	request->graph.memory_count = 2;
	request->graph.node_count = nodes;
	request->graph.more_channels = choice >> 1 & 3;
	for (int i = 0; i < 2; i++) {
		next = put_places(in, 0, next, 1);
		*next++ = 1024;
	}
	for (uint32_t i = 0; i < nodes; i++)
		next += compose_command(in, fw, 2, next);
	for (uint64_t from = 0; from + 1 < nodes; from++) {
		uint64_t to = from + take_byte(in) % (nodes - from);

		if (to != from) {
			*next++ = to << 32 | from;
			request->graph.edge_count++;
		}
	}
	request->graph.label_words = choice >> 3 & 1;
	memcpy(next++, "one\0two", 8);
	return (size_t)(next - words) * sizeof(*words);
}

void compose_request(struct input *in, struct fw *fw, enum fw_kind kind,
		     struct accel_request *request, void *payload)
{
	static const uint64_t arena_sizes[OBJECTS] = { DATA_SIZE, DATA_SIZE,
						       (uint64_t)OBJECTS * RING_ROOM,
						       PAYLOAD_SIZE };
	uint32_t index = ACCEL_ID_INDEX(request->id);

	request->data.arena = ID(ARENA_REQUESTS);
	if (kind == FW_ARENA) {
		request->op = ACCEL_REQUEST_ARENA_MAP;
		request->arena.size = arena_sizes[index];
		request->arena.kind = index == ARENA_READ_ONLY ? ACCEL_ARENA_READ_ONLY : 0;
	} else if (kind == FW_QUEUE) {
		request->op = ACCEL_REQUEST_QUEUE_CREATE;
		request->data = (struct accel_span){ ID(ARENA_RINGS), 0,
						     (uint64_t)index * RING_ROOM, RING_ROOM };
		request->queue.first_seq = 1 + take_value(in);
		request->queue.depth = RING_DEPTH;
	} else if (kind == FW_MODULE) {
		request->op = ACCEL_REQUEST_MODULE_LOAD;
		request->data.size = 1;
		*(char *)payload = index % 2 ? BUILTIN_PATH : 0;
	} else if (kind == FW_THUNK) {
		request->op = ACCEL_REQUEST_THUNK_CREATE;
		request->data.size = compose_thunk(in, fw, request, payload);
	} else {
		request->op = ACCEL_REQUEST_GRAPH_CREATE;
		request->data.size = compose_graph(in, fw, request, payload);
	}
}
