/* SPDX-License-Identifier: MIT */
/* Running a host computation, on a thread of the pool: stage in, compute, stage out. */
#include "core/queue.h"
#include "memory/access.h"
#include "memory/array.h"
#include "memory/transfer.h"
#include "ports/host/host.h"
#include "program/program.h"

#include <stdio.h>
#include <string.h>

/*
 * Where one host call at a time works. A program keeps as many as have been busy together. Pages
 * are first touched by the pool's threads, and so lie on their node, and only if they are used.
 */
struct bench {
	struct bench *next;
	struct host_frame *frame;
	char *memory;
	char *bases[IN_OPERAND + ACCEL_MAX_OPERANDS];
};

static uint64_t room_for(const struct form *form)
{
	return (form->plain->size + ACCEL_BUFFER_ALIGNMENT - 1) & -(uint64_t)ACCEL_BUFFER_ALIGNMENT;
}

uint64_t host_call_size(const struct host_call *call)
{
	uint64_t size = call->workspace;

	for (size_t i = 0; i < call->operand_count; i++) {
		if (__builtin_add_overflow(size, room_for(call->forms[i]), &size))
			return UINT64_MAX;
	}
	return size;
}

static void bench_free(struct bench *bench)
{
	host_port_destroy_frame(bench->frame);
	free(bench->memory);
	free(bench);
}

static struct bench *bench_take(accel_program *program)
{
	struct bench *bench;

	pthread_mutex_lock(&program->lock);
	bench = program->idle;
	if (bench)
		program->idle = bench->next;
	pthread_mutex_unlock(&program->lock);
	if (bench)
		return bench;

	bench = calloc(1, sizeof(*bench));
	if (!bench)
		return NULL;
	bench->frame = host_port_create_frame(program->port);
	bench->memory =
		aligned_alloc(ACCEL_BUFFER_ALIGNMENT, program->bench_size + ACCEL_BUFFER_ALIGNMENT);
	if (!bench->frame || !bench->memory) {
		bench_free(bench);
		return NULL;
	}
	bench->bases[IN_WORKSPACE] = bench->memory;
	bench->bases[IN_CONSTANTS] =
		program->constants ? block_data(program->constants->block) : bench->memory;
	return bench;
}

static void bench_give(accel_program *program, struct bench *bench)
{
	pthread_mutex_lock(&program->lock);
	bench->next = program->idle;
	program->idle = bench;
	pthread_mutex_unlock(&program->lock);
}

void host_calls_release(accel_program *program)
{
	while (program->idle) {
		struct bench *bench = program->idle;

		program->idle = bench->next;
		bench_free(bench);
	}
}

/* NULL if the array has to be staged. */
static char *in_place(const struct form *form, const accel_slice *slice)
{
	return form->is_plain && !buffer_dmabuf(slice->buffer) ? slice_data(slice) : NULL;
}

static void locate_operands(const struct host_call *call, const accel_slice *slices,
			    struct bench *bench)
{
	char *staging = bench->memory + call->workspace;

	for (size_t i = 0; i < call->operand_count; i++) {
		char *data = in_place(call->forms[i], &slices[i]);

		bench->bases[IN_OPERAND + i] = data ?: staging;
		staging += data ? 0 : room_for(call->forms[i]);
	}
}

static accel_status stage(const struct host_call *call, const accel_slice *slices,
			  const struct bench *bench, accel_direction direction, char *message)
{
	size_t end = direction == ACCEL_TO_HOST ? call->arg_count : call->operand_count;
	accel_status status = ACCEL_OK;

	for (size_t i = direction == ACCEL_TO_HOST ? 0 : call->arg_count; !status && i < end; i++) {
		const struct form *form = call->forms[i];

		if (!form->size || in_place(form, &slices[i]))
			continue;
		status = array_transfer_run(slices[i], &form->layout, direction,
					    bench->bases[IN_OPERAND + i], &form->shape);
	}
	return transfer_report(status, message);
}

static accel_status run_op(const struct host_op *op, const struct bench *bench, accel_fence launch,
			   char *message)
{
	void *data[ACCEL_MAX_OPERANDS];

	if (accel_ring_cancelled(&launch.queue->ring, launch.seq)) {
		snprintf(message, ACCEL_MESSAGE_SIZE, "cancelled before it started");
		return ACCEL_CANCELLED;
	}
	if (!op->thunk) {
		memcpy(bench->bases[op->places[1].memory] + op->places[1].offset,
		       bench->bases[op->places[0].memory] + op->places[0].offset, op->size);
		return ACCEL_OK;
	}
	for (size_t i = 0; i < op->place_count; i++)
		data[i] = bench->bases[op->places[i].memory] + op->places[i].offset;
	return host_port_run(bench->frame, op->thunk, data, &launch.queue->ring, launch.seq,
			     message);
}

static accel_status compute(const struct host_call *call, const struct bench *bench,
			    accel_fence launch, char *message)
{
	const accel_graph *graph = call->program->graph;
	char cause[ACCEL_MESSAGE_SIZE];

	for (size_t i = 0; i < call->op_count; i++) {
		accel_status status;

		/*
		 * The scheduler can take many milliseconds to part two threads that woke together.
		 */
		if (graph->depth < graph->nodes.count)
			queue_make_way(launch.queue);
		status = run_op(&call->ops[i], bench, launch, cause);
		if (status)
			return transfer_report(
				fail(status, "on the host, %s: %s", call->ops[i].label, cause),
				message);
	}
	return ACCEL_OK;
}

accel_status host_call_run(void *context, const accel_slice *slices, accel_fence launch,
			   char *message)
{
	const struct host_call *call = context;
	struct bench *bench = bench_take(call->program);
	accel_status status;

	if (!bench) {
		snprintf(message, ACCEL_MESSAGE_SIZE, "no room for %llu bytes of host memory",
			 (unsigned long long)call->program->bench_size);
		return ACCEL_RESOURCE_EXHAUSTED;
	}
	locate_operands(call, slices, bench);
	status = stage(call, slices, bench, ACCEL_TO_HOST, message)
			 ?: compute(call, bench, launch, message)
			 ?: stage(call, slices, bench, ACCEL_TO_DEVICE, message);
	bench_give(call->program, bench);
	return status;
}
