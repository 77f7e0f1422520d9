/* SPDX-License-Identifier: MIT */
/*
 * The firmware's decoders, under a host that sends any request, writes any command and scribbles on
 * the rings. It keeps one rule of the protocol: it destroys nothing while a command is unfinished.
 */
#include "compose.h"
#include "firmware/queue.h"
#include "fuzz.h"
#include "port.h"

#include <stddef.h>

/* A graph's host steps and deferred calls each take a round. */
#define MAX_ROUNDS 1000

static const uint32_t destroy_ops[FW_KIND_COUNT] = {
	[FW_QUEUE] = ACCEL_REQUEST_QUEUE_DESTROY, [FW_GRAPH] = ACCEL_REQUEST_GRAPH_DESTROY,
	[FW_THUNK] = ACCEL_REQUEST_THUNK_DESTROY, [FW_MODULE] = ACCEL_REQUEST_MODULE_UNLOAD,
	[FW_ARENA] = ACCEL_REQUEST_ARENA_UNMAP,
};

/* Each input frees much memory, and holding it all back would mean faulting new pages in. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=8:allocator_release_to_os_interval_ms=-1";
}

static struct fw_queue *queue_at(struct fw *fw, uint32_t index)
{
	return fw_table_find(&fw->tables[FW_QUEUE], ID(index % OBJECTS));
}

static void answer(struct fw_queue *queue, accel_status status)
{
	for (uint32_t i = 0; i < ACCEL_HOST_CHANNELS; i++) {
		queue->ring.header->host_replies[i].seq = queue->host_tickets[i];
		queue->ring.header->host_replies[i].status = status;
	}
}

static void cancel(struct fw_queue *queue)
{
	queue->ring.cancels[queue->seq & queue->ring.mask] = queue->seq;
}

/* Whatever came before, a command that is cancelled and answered must end. */
static void settle(struct fw *fw)
{
	for (uint32_t i = 0; i < OBJECTS; i++) {
		struct fw_queue *queue = queue_at(fw, i);

		for (int round = 0; queue && queue->resume; round++) {
			REQUIRE(round < MAX_ROUNDS);
			port_catch_up();
			cancel(queue);
			answer(queue, ACCEL_OK);
			fw_queue_step(queue);
		}
	}
}

static accel_status send_request(struct fw *fw, const struct accel_request *request)
{
	struct accel_reply reply;

	for (int kind = 0; kind < FW_KIND_COUNT; kind++) {
		if (request->op == destroy_ops[kind])
			settle(fw);
	}
	fw_control(fw, request, &reply);
	REQUIRE(reply.op == request->op && reply.id == request->id);
	REQUIRE(!reply.status || (*reply.message && memchr(reply.message, 0, ACCEL_MESSAGE_SIZE)));
	return reply.status;
}

static accel_status create(struct fw *fw, struct input *in, enum fw_kind kind, uint32_t index)
{
	static uint64_t payload[PAYLOAD_SIZE / sizeof(uint64_t)];
	struct accel_request request = { .id = ID(index % OBJECTS) };
	void *shared;

	compose_request(in, fw, kind, &request, payload);
	shared = fw_resolve(fw, ID(ARENA_REQUESTS), 0, request.data.size, true);
	if (shared && kind != FW_QUEUE)
		damage(in, memcpy(shared, payload, request.data.size), request.data.size);
	damage(in, &request, sizeof(request));
	return send_request(fw, &request);
}

static void submit(struct fw *fw, struct input *in, struct fw_queue *queue)
{
	uint64_t words[64] = { 0 };
	size_t count = compose_command(in, fw, 0, words);

	damage(in, words, count * sizeof(*words));
	for (size_t i = 0; i < count; i += ACCEL_MORE_WORDS) {
		uint64_t seq = queue->next + i / ACCEL_MORE_WORDS;
		struct accel_slot *slot = &queue->ring.slots[seq & queue->ring.mask];

		slot->seq = i ? 0 : seq;
		memcpy(slot->more, &words[i], sizeof(slot->more));
	}
}

static void act_on_queue(struct fw *fw, struct input *in, struct fw_queue *queue, uint8_t action)
{
	if (action < 5)
		submit(fw, in, queue);
	else if (action == 5)
		damage(in, queue->ring.header, accel_ring_size(queue->ring.mask + 1));
	else if (action == 6)
		answer(queue, (accel_status)take_value(in));
	else if (action == 7)
		cancel(queue);
	else if (action == 8)
		port_catch_up();
	if (fw_queue_step(queue) != FW_RAN && fw_queue_sleep(queue))
		fw_queue_awake(queue, 0);
}

static void act(struct fw *fw, struct input *in)
{
	uint8_t choice = take_byte(in);
	uint8_t action = choice % 16;
	uint32_t index = choice / 16;

	if (action < 10 && queue_at(fw, index))
		act_on_queue(fw, in, queue_at(fw, index), action);
	else if (action == 10 || action == 11)
		create(fw, in, FW_THUNK, index);
	else if (action == 12)
		create(fw, in, FW_GRAPH, index);
	else if (action == 13)
		create(fw, in, take_byte(in) % FW_KIND_COUNT, index);
	else if (action == 14)
		send_request(fw,
			     &(struct accel_request){ destroy_ops[take_byte(in) % FW_KIND_COUNT],
						      ID(index % OBJECTS) });
	else if (action == 15)
		fuzz_port.fail_in = index;
}

/* Every arena, both modules, two queues, and thunks of the port's kernels and of a built-in one. */
static struct fw *start(uint8_t builtin)
{
	struct accel_request hello = { ACCEL_REQUEST_HELLO, .hello.protocol = ACCEL_PROTOCOL };
	struct input none = { 0 };
	struct fw *fw;

	fuzz_port.fail_in = 0;
	memset(&fuzz_port.page, 0, offsetof(struct accel_device_page, log.entries));
	fw = fw_create(&fuzz_port);
	REQUIRE(fw && !send_request(fw, &hello));
	for (uint32_t i = 0; i < OBJECTS; i++)
		REQUIRE(!create(fw, &none, FW_ARENA, i));
	for (uint32_t i = 0; i < 2; i++)
		REQUIRE(!create(fw, &none, FW_MODULE, i) && !create(fw, &none, FW_QUEUE, i));
	for (uint8_t i = 0; i < 2; i++)
		REQUIRE(!create(fw, &(struct input){ (uint8_t[]){ 0, i }, 2 }, FW_THUNK, i));
	create(fw, &(struct input){ (uint8_t[]){ 1, builtin }, 2 }, FW_THUNK, 2);
	return fw;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input in = { data, size };
	struct fw *fw = start(take_byte(&in));

	while (in.left)
		act(fw, &in);
	settle(fw);
	fw_destroy(fw);
	return 0;
}
