/* SPDX-License-Identifier: MIT */
/*
 * What a failure does to the KV cache, and to a recurrent model's state.
 *
 * A graph that only stores rows touches those of the requests in flight, which llama.cpp drops when
 * the graph fails. So the rest of the cache is kept. Any other write, such as a context shift, may
 * have left every row half done, and llama.cpp carries on regardless. Then the buffer is lost, as
 * it is when the device has `writable=lose`.
 *
 * Nothing can tell llama.cpp so. Instead a lost buffer is filled with zeros, and a graph that uses
 * a row of zeros fails, which makes llama.cpp drop that sequence. Zeros are harmless under a mask,
 * no model computes a row of them, and they stay zeros when llama.cpp saves, copies or shifts them.
 */
#include "backend.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* The most values in a block of any type. */
#define MAX_BLOCK 256

/* These bytes are a NaN in every type. They mark a saved prompt that a loss cut in two. */
#define TORN 0xff

static atomic_bool is_recurrent;
static bool host_state_is_lost;

bool is_state(const struct buffer *buffer)
{
	return buffer->owner->usage == GGML_BACKEND_BUFFER_USAGE_ANY;
}

static void wipe(struct buffer *buffer)
{
	LOG(WARN, "%zu bytes of cached state are lost; each sequence that had some will fail once",
	    buffer->owner->size);
	succeeded(accel_slice_accept(accel_buffer_slice(buffer->memory)));
	memset(accel_buffer_data(buffer->memory), 0, buffer->owner->size);
	buffer->wiped = true;
}

bool state_settle(struct buffer *buffer)
{
	bool lost = accel_slice_check(accel_buffer_slice(buffer->memory));

	if (lost)
		wipe(buffer);
	return lost;
}

/* The first layer's keys, which state_suffices() looks at, are saved and restored first. */
static bool comes_first(const struct buffer *buffer, const struct ggml_tensor *tensor)
{
	return !buffer_offset(buffer, tensor->view_src ?: tensor);
}

static bool is_all(const uint8_t *bytes, size_t size, uint8_t value)
{
	return size && bytes[0] == value && !memcmp(bytes, bytes + 1, size - 1);
}

void state_save(struct buffer *buffer, const struct ggml_tensor *tensor, void *to, const void *from,
		size_t size)
{
	memcpy(to, from, size);
	if (state_settle(buffer))
		memset(to, comes_first(buffer, tensor) ? 0 : TORN, size);
}

/* What was saved may come from a file, and so from a loss in another process. */
void state_restore(struct buffer *buffer, const struct ggml_tensor *tensor, void *to,
		   const void *from, size_t size)
{
	bool is_cache = !strncmp(tensor->name, "cache_", 6);

	state_settle(buffer);
	if (is_cache && is_all(from, size, TORN)) {
		wipe(buffer);
		return;
	}
	buffer->wiped |= is_cache && comes_first(buffer, tensor) && is_all(from, size, 0);
	memcpy(to, from, size);
}

void state_notice(const struct ggml_tensor *node)
{
	if (node->op == GGML_OP_SSM_CONV || node->op == GGML_OP_SSM_SCAN ||
	    node->op == GGML_OP_RWKV_WKV6 || node->op == GGML_OP_RWKV_WKV7 ||
	    node->op == GGML_OP_GATED_LINEAR_ATTN || node->op == GGML_OP_GATED_DELTA_NET)
		is_recurrent = true;
}

/* A device that only multiplies sees no attention, and so not which rows will be used. */
bool state_is_usable(void)
{
	bool lost = host_state_is_lost;

	for (const struct buffer *buffer = device.buffers; buffer; buffer = buffer->next)
		lost |= buffer->wiped && !device.module;
	if (lost)
		LOG(ERROR, "cached state that the host works on was lost; restart the server");
	return !lost;
}

/* A recurrent graph also moves idle sequences' state, in this split or in one that will not run. */
void state_abandon(const struct ggml_cgraph *graph)
{
	bool has_state = false;

	for (struct buffer *buffer = device.buffers; buffer; buffer = buffer->next) {
		bool rewritten = is_recurrent;
		bool stored = false;

		if (!is_state(buffer))
			continue;
		has_state = true;
		for (int i = 0; i < graph->node_count; i++) {
			const struct ggml_tensor *node = graph->nodes[i];

			if (is_computed(node) && buffer_of(node) == buffer)
				*(node->op == GGML_OP_SET_ROWS ? &stored : &rewritten) = true;
		}
		if (rewritten)
			wipe(buffer);
		else if (stored)
			succeeded(accel_slice_accept(buffer_slice(buffer)));
	}
	host_state_is_lost |= is_recurrent && !has_state;
}

static bool is_blank(const struct ggml_tensor *tensor, const char *row)
{
	const struct ggml_type_traits *traits = ggml_get_type_traits(tensor->type);
	float values[MAX_BLOCK];

	for (int64_t at = 0; at < tensor->ne[0]; at += traits->blck_size) {
		if (traits->to_float)
			traits->to_float(row, values, traits->blck_size);
		else
			memcpy(values, row, sizeof(float));
		for (int64_t i = 0; i < traits->blck_size; i++) {
			if (values[i] != 0)
				return false;
		}
		row += traits->type_size;
	}
	return true;
}

/* The first node of this kind that writes the memory which `tensor` views, or NULL. */
static const struct ggml_tensor *find_writer(const struct ggml_cgraph *graph, enum ggml_op op,
					     const struct ggml_tensor *tensor)
{
	const struct ggml_tensor *whole = tensor->view_src ?: tensor;

	for (int i = 0; i < graph->node_count; i++) {
		const struct ggml_tensor *node = graph->nodes[i];

		if (node->op == op && (node->view_src ?: node) == whole && is_computed(node))
			return node;
	}
	return NULL;
}

static int64_t index_at(const struct ggml_tensor *indices, int64_t i)
{
	const void *at = (const char *)indices->data + (size_t)i * indices->nb[0];

	return indices->type == GGML_TYPE_I64 ? *(const int64_t *)at : *(const int32_t *)at;
}

static bool is_stored(const struct ggml_tensor *store, const char *row)
{
	for (int64_t i = 0; store && i < store->src[1]->ne[0]; i++) {
		if ((char *)store->data + (size_t)index_at(store->src[1], i) * store->nb[1] == row)
			return true;
	}
	return false;
}

static bool is_attended(const struct ggml_tensor *mask, int64_t stream, int64_t cell)
{
	const char *at = (const char *)mask->data + (size_t)(stream % mask->ne[3]) * mask->nb[3] +
			 (size_t)cell * mask->nb[0];

	for (int64_t token = 0; token < mask->ne[1]; token++, at += mask->nb[1]) {
		float bias = mask->type == GGML_TYPE_F16
				     ? ggml_fp16_to_fp32(*(const ggml_fp16_t *)at)
				     : *(const float *)at;

		if (bias != -INFINITY)
			return true;
	}
	return false;
}

/* keys has a row for each cell of each stream. */
static bool attention_suffices(const struct ggml_cgraph *graph, const struct ggml_tensor *keys,
			       const struct ggml_tensor *mask)
{
	const struct ggml_tensor *store = find_writer(graph, GGML_OP_SET_ROWS, keys);
	const struct ggml_tensor *cast = find_writer(graph, GGML_OP_CPY, mask);

	if (cast)
		mask = cast->src[0];
	for (int64_t stream = 0; stream < keys->ne[3]; stream++) {
		for (int64_t cell = 0; cell < keys->ne[1]; cell++) {
			const char *row = (const char *)keys->data + (size_t)stream * keys->nb[3] +
					  (size_t)cell * keys->nb[1];

			if (is_attended(mask, stream, cell) && is_blank(keys, row) &&
			    !is_stored(store, row))
				return false;
		}
	}
	return true;
}

/* A new sequence starts from the row that the graph itself scales to zero. */
static bool recurrence_suffices(const struct ggml_cgraph *graph, const struct ggml_tensor *states,
				const struct ggml_tensor *indices)
{
	const struct ggml_tensor *reset = find_writer(graph, GGML_OP_SCALE, states);

	for (int64_t i = 0; i < indices->ne[0]; i++) {
		const char *row =
			(const char *)states->data + (size_t)index_at(indices, i) * states->nb[1];

		if (is_blank(states, row) && !(reset && reset->data == row))
			return false;
	}
	return true;
}

/* If the node is attention, its keys. Without flash attention they are behind the scores. */
static const struct ggml_tensor *keys_of(const struct ggml_tensor *node)
{
	if (node->op == GGML_OP_FLASH_ATTN_EXT)
		return node->src[1];
	if (node->op != GGML_OP_SOFT_MAX)
		return NULL;
	while (node && node->op != GGML_OP_MUL_MAT)
		node = node->src[0];
	return node ? node->src[0] : NULL;
}

/* No layer is lost unless the first is, so the first to use the buffer speaks for all. */
static bool wiped_suffices(const struct operand *operand, const struct ggml_cgraph *graph)
{
	for (int i = 0; i < graph->node_count; i++) {
		const struct ggml_tensor *node = graph->nodes[i];
		const struct ggml_tensor *keys = keys_of(node);
		const struct ggml_tensor *mask = node->src[node->op == GGML_OP_SOFT_MAX ? 1 : 3];

		if (keys && buffer_of(keys) == operand->buffer)
			return mask && attention_suffices(graph, keys, mask);
		if (node->op == GGML_OP_GET_ROWS && buffer_of(node->src[0]) == operand->buffer)
			return operand->written &&
			       recurrence_suffices(graph, node->src[0], node->src[1]);
	}
	/* What no graph writes, such as a control vector, cannot come back. */
	return operand->written;
}

bool state_suffices(const struct plan *plan, const struct ggml_cgraph *graph)
{
	for (size_t i = 0; i < plan->operand_count; i++) {
		const struct operand *operand = &plan->operands[i];

		if (operand->buffer->wiped && !wiped_suffices(operand, graph)) {
			LOG(ERROR, "the graph needs cached state that was lost");
			return false;
		}
	}
	return true;
}
