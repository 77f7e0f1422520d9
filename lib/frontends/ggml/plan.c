/* SPDX-License-Identifier: MIT */
/* A whole graph as one submission. While llama.cpp reuses a graph, that is all that it costs. */
#include "backend.h"

#include <stdlib.h>

/* A wake-up is a large share of a graph that is shorter than this. */
#define SPIN_NS ACCEL_MILLISECOND

static accel_slice slice_at(const struct plan *plan, size_t index)
{
	return index ? buffer_slice(plan->operands[index - 1].buffer)
		     : accel_buffer_slice(plan->description);
}

static size_t count_arguments(const struct plan *plan)
{
	size_t count = 0;

	while (count < plan->operand_count && !plan->operands[count].written)
		count++;
	return 1 + count;
}

static bool thunk_fits(const struct plan *plan)
{
	accel_thunk_info info = { .struct_size = sizeof(info) };

	if (!plan->thunk || accel_thunk_get_info(plan->thunk, &info) ||
	    info.arg_count != count_arguments(plan) ||
	    info.arg_count + info.result_count != 1 + plan->operand_count)
		return false;
	for (size_t i = 0; i <= plan->operand_count; i++) {
		const accel_shape *shape =
			i < info.arg_count ? &info.args[i] : &info.results[i - info.arg_count];

		if ((uint64_t)shape->dims[0] != slice_at(plan, i).size)
			return false;
	}
	return true;
}

static bool make_thunk(struct plan *plan)
{
	size_t count = 1 + plan->operand_count;
	size_t arguments = count_arguments(plan);
	accel_shape *shapes = calloc(count, sizeof(*shapes));
	accel_status status;

	if (!shapes) {
		LOG(ERROR, "there is no memory to describe %zu buffers", count);
		return false;
	}
	for (size_t i = 0; i < count; i++)
		shapes[i] = (accel_shape){ ACCEL_U8, 1, { (int64_t)slice_at(plan, i).size } };
	accel_thunk_destroy(plan->thunk);
	status = accel_thunk_create(device.handle,
				    ACCEL_DESC(accel_thunk_desc, device.module, ACCEL_GGML_KERNEL,
					       shapes, arguments, shapes + arguments,
					       count - arguments, .attrs = device.libraries),
				    &plan->thunk);
	free(shapes);
	return succeeded(status);
}

static bool update(struct plan *plan, const struct ggml_cgraph *graph)
{
	if (graph->id && graph->id == plan->id)
		return true;
	plan->source = graph;
	plan->id = 0;
	if (!encode(plan, graph) || !(thunk_fits(plan) || make_thunk(plan)))
		return false;
	plan->id = graph->id;
	return true;
}

static bool run(struct plan *plan, uint32_t threads)
{
	struct accel_ggml_header *header = accel_buffer_data(plan->description);
	accel_buffer *buffers[ACCEL_MAX_OPERANDS];
	accel_status status;

	/* The device has this line in its cache, and may keep it. */
	if (header->threads != threads)
		header->threads = threads;
	for (size_t i = 0; i <= plan->operand_count; i++)
		buffers[i] = slice_at(plan, i).buffer;
	/* Only on a CPU that the graph leaves free. */
	accel_queue_set_spin(device.queue, threads && threads < device.threads ? SPIN_NS : 0);
	status = accel_submit(device.queue, plan->thunk, buffers, 1 + plan->operand_count, NULL);
	/* If a restart could not make the thunk again, the next graph gets a new one. */
	if (status == ACCEL_FAILED_PRECONDITION) {
		succeeded(status);
		plan_clear(plan);
		return false;
	}
	return device_finish(status);
}

/* A fault may have come between the look at the state and the submit. */
static bool state_held(const struct plan *plan)
{
	bool held = true;

	for (size_t i = 0; i < plan->operand_count; i++) {
		if (is_state(plan->operands[i].buffer) && state_settle(plan->operands[i].buffer))
			held = false;
	}
	return held;
}

bool plan_compute(struct plan *plan, const struct ggml_cgraph *graph, uint32_t threads)
{
	if (update(plan, graph)) {
		/* It runs even so, since it may also move the state of sequences that are sound. */
		bool sound = state_suffices(plan, graph);

		if (run(plan, threads))
			return state_held(plan) && sound;
	}
	state_abandon(graph);
	return false;
}

void plan_clear(struct plan *plan)
{
	accel_thunk_destroy(plan->thunk);
	accel_buffer_destroy(plan->description);
	*plan = (struct plan){ 0 };
}
