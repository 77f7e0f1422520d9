/* SPDX-License-Identifier: MIT */
/* From ggml's graph to the description of <accel/ggml.h>. */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof((struct accel_ggml_tensor){ 0 }.parameters) == GGML_MAX_OP_PARAMS &&
		       GGML_MAX_SRC == 10 && GGML_MAX_DIMS == 4,
	       "LLAMA_PREFIX must have ggml " ACCEL_GGML_VERSION);

struct entry {
	const struct ggml_tensor *tensor;
	bool computed; /* by this graph */
};

/* The graph's tensors, each after those that it needs, and an open hash table of their numbers. */
struct listing {
	struct entry *entries; /* from 1 */
	uint32_t count;
	uint32_t *numbers;
	size_t mask;
};

static uint32_t *number_of(const struct listing *listing, const struct ggml_tensor *tensor)
{
	size_t at = (uintptr_t)tensor * UINT64_C(0x9e3779b97f4a7c15) >> 32 & listing->mask;

	while (listing->numbers[at] && listing->entries[listing->numbers[at]].tensor != tensor)
		at = (at + 1) & listing->mask;
	return &listing->numbers[at];
}

static struct entry *enlist(struct listing *listing, const struct ggml_tensor *tensor)
{
	uint32_t *number = number_of(listing, tensor);

	if (!*number) {
		*number = ++listing->count;
		listing->entries[*number] = (struct entry){ tensor };
	}
	return &listing->entries[*number];
}

/* Views need no work, so they go as leaves, and only where a node reads them. */
static bool list_tensors(struct listing *listing, const struct ggml_cgraph *graph)
{
	size_t most = 1;

	for (int i = 0; i < graph->node_count; i++) {
		for (int k = 0; k < GGML_MAX_SRC; k++)
			most += graph->nodes[i]->src[k] != NULL;
		most += 2;
	}
	for (listing->mask = 1; listing->mask < most;)
		listing->mask = 2 * listing->mask + 1;
	listing->entries = reallocarray(NULL, most, sizeof(*listing->entries));
	listing->numbers = calloc(listing->mask + 1, sizeof(*listing->numbers));
	if (!listing->entries || !listing->numbers) {
		LOG(ERROR, "there is no memory to describe a graph of %d nodes", graph->node_count);
		return false;
	}
	for (int i = 0; i < graph->node_count; i++) {
		const struct ggml_tensor *node = graph->nodes[i];

		if (!is_computed(node))
			continue;
		for (int k = 0; k < GGML_MAX_SRC; k++) {
			if (node->src[k] && node->src[k] != node)
				enlist(listing, node->src[k]);
		}
		if (node->view_src)
			enlist(listing, node->view_src);
		enlist(listing, node)->computed = true;
	}
	return true;
}

static struct operand *find_operand(struct plan *plan, const struct buffer *buffer)
{
	size_t i = 0;

	while (i < plan->operand_count && plan->operands[i].buffer != buffer)
		i++;
	return &plan->operands[i];
}

static bool add_operand(struct plan *plan, const struct entry *entry)
{
	const struct ggml_tensor *tensor = entry->tensor;
	struct buffer *buffer = buffer_of(tensor);
	struct operand *operand = find_operand(plan, buffer);

	if (!buffer || (entry->computed && buffer->frozen)) {
		LOG(ERROR, "tensor '%s' %s", tensor->name,
		    buffer ? "would be written, and weights are read-only"
			   : "is not on the device");
		return false;
	}
	if (operand == plan->operands + ACCEL_MAX_OPERANDS - 1) {
		LOG(ERROR, "a graph may use at most %d buffers", ACCEL_MAX_OPERANDS - 1);
		return false;
	}
	if (operand == plan->operands + plan->operand_count)
		plan->operands[plan->operand_count++] = (struct operand){ buffer };
	operand->written |= entry->computed;
	return true;
}

static int readers_first(const void *left, const void *right)
{
	return ((const struct operand *)left)->written - ((const struct operand *)right)->written;
}

static bool list_operands(struct plan *plan, const struct listing *listing)
{
	for (uint32_t i = 1; i <= listing->count; i++) {
		const struct entry *entry = &listing->entries[i];

		if (!ggml_is_empty(entry->tensor) && !add_operand(plan, entry))
			return false;
	}
	qsort(plan->operands, plan->operand_count, sizeof(plan->operands[0]), readers_first);
	return true;
}

static void describe(struct accel_ggml_tensor *wire, struct plan *plan,
		     const struct listing *listing, const struct entry *entry)
{
	const struct ggml_tensor *tensor = entry->tensor;

	*wire = (struct accel_ggml_tensor){ .type = tensor->type };
	for (int i = 0; i < GGML_MAX_DIMS; i++) {
		wire->counts[i] = tensor->ne[i];
		wire->strides[i] = tensor->nb[i];
	}
	if (!ggml_is_empty(tensor)) {
		const struct buffer *buffer = buffer_of(tensor);

		wire->operand = 1 + (uint32_t)(find_operand(plan, buffer) - plan->operands);
		wire->offset = buffer_offset(buffer, tensor);
	}
	if (!entry->computed)
		return;
	wire->op = tensor->op;
	wire->flags = (uint32_t)tensor->flags;
	wire->view_offset = tensor->view_offs;
	wire->viewed = tensor->view_src ? *number_of(listing, tensor->view_src) : 0;
	memcpy(wire->parameters, tensor->op_params, sizeof(wire->parameters));
	for (int i = 0; i < GGML_MAX_SRC; i++) {
		if (tensor->src[i])
			wire->sources[i] = *number_of(listing, tensor->src[i]);
	}
}

/* ggml fuses away a node with one use, and the device sees only some of a node's uses. */
static void mark_outputs(struct accel_ggml_tensor *wires, const struct listing *listing,
			 const struct ggml_cgraph *graph)
{
	for (size_t slot = 0; slot < graph->slot_count; slot++) {
		uint32_t number;

		if (!(graph->slot_is_taken[slot / 32] >> slot % 32 & 1) ||
		    graph->slot_uses[slot] < 2)
			continue;
		number = *number_of(listing, graph->slot_tensors[slot]);
		if (number)
			wires[number - 1].flags |= GGML_TENSOR_FLAG_OUTPUT;
	}
}

static bool write_description(struct plan *plan, const struct listing *listing,
			      const struct ggml_cgraph *graph)
{
	static uint64_t serial;
	struct accel_ggml_header *header;
	struct accel_ggml_tensor *wires;

	/* It is read-only to the device, so it is still good after a fault. */
	if (!make_room(&plan->description, sizeof(*header) + listing->count * sizeof(*wires),
		       ACCEL_BUFFER_READ_ONLY))
		return false;
	header = accel_buffer_data(plan->description);
	wires = (struct accel_ggml_tensor *)(header + 1);
	*header = (struct accel_ggml_header){ ++serial, listing->count };
	for (uint32_t i = 0; i < listing->count; i++)
		describe(&wires[i], plan, listing, &listing->entries[i + 1]);
	mark_outputs(wires, listing, graph);
	return true;
}

bool encode(struct plan *plan, const struct ggml_cgraph *graph)
{
	struct listing listing = { 0 };
	bool done;

	plan->operand_count = 0;
	done = list_tensors(&listing, graph) && list_operands(plan, &listing) &&
	       write_description(plan, &listing, graph);
	free(listing.entries);
	free(listing.numbers);
	return done;
}
