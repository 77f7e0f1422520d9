/* SPDX-License-Identifier: MIT */
/* Submitting one piece of work. */
#include "core/step.h"
#include "memory/peer.h"
#include "thunk/bind.h"

#include <stdlib.h>

static struct scope scope_of(const accel_queue *queue)
{
	return (struct scope){ queue->object.device };
}

static accel_status push(accel_queue *queue, const struct work *work, accel_fence *fence)
{
	uint64_t words[ACCEL_MAX_WORDS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < work->slice_count; i++, count += 2)
		bind_words(work->slices[i].buffer, work->slices[i].offset, queue->bit,
			   &words[count]);
	for (uint32_t i = 0; i < work->tail_count; i++)
		words[count++] = work->tail[i];
	if (!work->thunk)
		return queue_push(queue, work->op, 0, words, count, fence);
	usage_mark(&work->thunk->usage, queue->bit);
	return queue_push_run(queue, work->op, &work->thunk->object, words, count, fence);
}

accel_status accel_submit_slices(accel_queue *queue, accel_thunk *thunk,
				 const accel_bindings *bindings, accel_fence *fence)
{
	struct work work;
	accel_status status =
		queue_check(queue, fence) ?: bind_call(scope_of(queue), thunk, bindings, &work);

	return status ?: push(queue, &work, fence);
}

/* Has the general path say what is wrong. */
__attribute__((cold, noinline)) static accel_status
refuse(accel_queue *queue, accel_thunk *thunk, accel_buffer *const *buffers, size_t count)
{
	accel_slice slices[ACCEL_MAX_OPERANDS];
	accel_bindings bindings = { sizeof(bindings), buffers ? slices : NULL, count };
	struct work work;

	for (size_t i = 0; buffers && i < count && i < ACCEL_MAX_OPERANDS; i++)
		slices[i] = accel_buffer_slice(buffers[i]);
	return bind_call(scope_of(queue), thunk, &bindings, &work)
		       ?: fail(ACCEL_INVALID_ARGUMENT, "the array of buffers is NULL");
}

/* The same as accel_submit_slices(), with only the checks that whole buffers need. */
accel_status accel_submit(accel_queue *queue, accel_thunk *thunk, accel_buffer *const *buffers,
			  size_t count, accel_fence *fence)
{
	uint64_t words[ACCEL_MAX_WORDS];
	accel_status status = queue_check(queue, fence);

	if (status)
		return status;
	if (!thunk || thunk->object.device != queue->object.device || thunk->dim_count ||
	    atomic_load_explicit(&thunk->object.refused, memory_order_relaxed) ||
	    count != thunk->operand_count || (count && !buffers))
		return refuse(queue, thunk, buffers, count);
	for (size_t i = 0; i < count; i++) {
		accel_buffer *buffer = buffers[i];

		if (!buffer_is_live(buffer) || buffer->device != queue->object.device ||
		    buffer->size < thunk->sizes[i] ||
		    (buffer->flags & ACCEL_BUFFER_READ_ONLY && i >= thunk->arg_count))
			return refuse(queue, thunk, buffers, count);
		bind_words(buffer, 0, queue->bit, &words[2 * i]);
	}
	usage_mark(&thunk->usage, queue->bit);
	return queue_push_run(queue, ACCEL_OP_CALL, &thunk->object, words, 2 * (uint32_t)count,
			      fence);
}

accel_status accel_submit_copy(accel_queue *queue, accel_slice to, accel_slice from,
			       accel_fence *fence)
{
	accel_status status = queue_check(queue, fence);
	struct work work;

	if (status)
		return status;
	if (copy_crosses_devices(to, from))
		return copy_across_devices(queue, to, from, fence);
	return bind_copy(scope_of(queue), to, from, &work) ?: push(queue, &work, fence);
}

accel_status accel_submit_fill(accel_queue *queue, accel_slice to, const void *pattern,
			       size_t pattern_size, accel_fence *fence)
{
	struct work work;
	accel_status status =
		queue_check(queue, fence)
			?: bind_fill(scope_of(queue), to, pattern, pattern_size, &work);

	return status ?: push(queue, &work, fence);
}

struct host_call {
	struct step step;
	accel_host_fn *fn;
	void *context;
	void **data;
	accel_slice slices[]; /* followed by what data points at */
};

static accel_status run_host_call(struct step *step, uint32_t number, char *message)
{
	struct host_call *call = container_of(step, struct host_call, step);
	uint64_t began = trace_begin();
	accel_status status = call->fn(call->context, call->data, message);

	if (began)
		trace_end_in_step(began, (struct span){ ACCEL_TRACE_HOST_CALL, status });
	return status;
}

accel_status accel_submit_host_call(accel_queue *queue, const accel_host_call *call,
				    accel_fence *fence)
{
	struct host_call *made;
	struct work work;
	accel_status status =
		queue_check(queue, fence) ?: bind_host_call(scope_of(queue), call, &work);

	if (status)
		return status;
	made = malloc(sizeof(*made) + work.slice_count * (sizeof(accel_slice) + sizeof(void *)));
	if (!made)
		return fail_no_memory();
	*made = (struct host_call){
		{ run_host_call, NULL, queue->object.device, made->slices, work.arg_count,
		  work.slice_count },
		work.fn,
		work.context,
		(void **)(made->slices + work.slice_count),
	};
	for (uint32_t i = 0; i < work.slice_count; i++) {
		usage_mark(&work.slices[i].buffer->usage, queue->bit);
		made->slices[i] = work.slices[i];
		made->data[i] = slice_data(&work.slices[i]);
	}
	return step_push(queue, &made->step, ACCEL_OP_HOST, NULL, NULL, 0, fence);
}
