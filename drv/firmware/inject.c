/* SPDX-License-Identifier: MIT */
/*
 * Faults on request. The counts are in the device's page, so they carry on across a restart, and
 * one is used up before its fault happens.
 */
#include "firmware/graph.h"
#include "firmware/stream.h"

/* The top bit of any float's exponent, so that no tolerance hides the change. */
#define FLIPPED_BIT 0x40

/* Counts a command, and returns whether this is the one. */
static bool is_due(struct fw_queue *queue, uint32_t kind, const char *what)
{
	struct accel_injection *injection = &queue->fw->diagnostics->injections[kind];
	/* Pairs with the host, which writes the period first. */
	uint64_t left = accel_acquire(&injection->left);

	while (left && !__atomic_compare_exchange_n(&injection->left, &left,
						    left > 1 ? left - 1
							     : accel_read_once(&injection->period),
						    true, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
		continue;
	if (left != 1)
		return false;
	__atomic_fetch_add(&injection->fired, 1, __ATOMIC_RELAXED);
	fw_log(queue->fw, "queue %u, command %llu: injected %s", queue->label,
	       (unsigned long long)queue->seq, what);
	return true;
}

static char *last_byte(void *data, uint64_t size)
{
	return data && size ? (char *)data + size - 1 : NULL;
}

static char *last_of_graph(const struct fw_launch *launch)
{
	for (uint32_t i = launch->graph->node_count; i--;) {
		const struct fw_node *node = launch->graph->nodes[i];
		const struct fw_operand *last;

		if (node->operand_count <= (node->thunk ? node->thunk->arg_count : 0))
			continue;
		last = &node->operands[node->operand_count - 1];
		return last_byte(fw_operand_address(launch, last), fw_tensor_size(&last->tensor));
	}
	return NULL;
}

/* The end of the last result of the command that has just succeeded, or NULL. */
static char *last_of_result(struct fw_queue *queue)
{
	const accel_call *call = &queue->frame.call;
	const uint64_t *words = queue->words;
	const accel_tensor *last;

	switch (ACCEL_HEADER_OP(queue->header)) {
	case ACCEL_OP_COPY:
		return last_byte(fw_resolve(queue->fw, words[2], words[3], words[4], true),
				 words[4]);
	case ACCEL_OP_FILL:
		return last_byte(fw_resolve(queue->fw, words[0], words[1], words[2], true),
				 words[2]);
	case ACCEL_OP_LAUNCH:
		return last_of_graph(queue->launch);
	default:
		if (!call->result_count)
			return NULL;
		last = &call->results[call->result_count - 1];
		return last_byte(last->data, fw_tensor_size(last));
	}
}

static accel_status resume_never(struct fw_queue *queue)
{
	return FW_PENDING_LONG;
}

/* It shows no thunk, since none is to blame. */
static accel_status stall(struct fw_queue *queue)
{
	fw_stream_drain(queue);
	fw_queue_show(queue, 0);
	queue->resume = resume_never;
	return FW_PENDING_LONG;
}

static accel_status flip(struct fw_queue *queue, char *byte)
{
	accel_status status;
	char value = 0;

	if (!queue->stream) {
		*byte ^= FLIPPED_BIT;
		return ACCEL_OK;
	}
	status = fw_stream_copy(&queue->frame, &value, byte, 1);
	fw_stream_drain(queue);
	value ^= FLIPPED_BIT;
	status = status ?: fw_stream_copy(&queue->frame, byte, &value, 1);
	fw_stream_drain(queue);
	return status;
}

static accel_status spoil(struct fw_queue *queue, accel_status status)
{
	char *byte;

	if (status < 0)
		return status;
	byte = status ? NULL : last_of_result(queue);
	if (byte && is_due(queue, ACCEL_INJECT_FLIP, "a flipped bit"))
		status = flip(queue, byte);
	return is_due(queue, ACCEL_INJECT_DROP, "a dropped completion") ? stall(queue) : status;
}

static accel_status resume_and_spoil(struct fw_queue *queue)
{
	return spoil(queue, queue->inner_resume(queue));
}

accel_status fw_inject_start(struct fw_queue *queue, uint64_t header)
{
	uint32_t op = ACCEL_HEADER_OP(header);
	accel_status status;
	bool fails;
	bool hangs;

	if (op != ACCEL_OP_CALL && op != ACCEL_OP_COPY && op != ACCEL_OP_FILL &&
	    op != ACCEL_OP_LAUNCH)
		return fw_command_start(queue, header);
	fails = is_due(queue, ACCEL_INJECT_FAIL, "a failure");
	hangs = is_due(queue, ACCEL_INJECT_HANG, "a hang");
	if (is_due(queue, ACCEL_INJECT_CRASH, "a crash")) {
		fw_stream_drain(queue);
		fw_queue_show(queue, 0);
		port_set_running("injected crash", queue->id, 0);
		__builtin_trap();
	}
	if (hangs)
		return stall(queue);
	if (fails)
		return fw_fail(queue->frame.message, ACCEL_INTERNAL, "injected failure");

	status = fw_command_start(queue, header);
	queue->inner_resume = queue->resume;
	queue->resume = resume_and_spoil;
	return spoil(queue, status);
}
