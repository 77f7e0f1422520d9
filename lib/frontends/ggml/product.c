/* SPDX-License-Identifier: MIT */
/*
 * Weights times activations, with the built-in matmul. ggml keeps each token's values in a row and
 * matmul wants them in a column, so the host transposes those in and out. The weights stay put.
 */
#include "backend.h"

static struct product {
	enum ggml_type type;
	accel_dtype dtype;
	accel_thunk *thunk; /* NULL if the device lacks the type */
} products[] = {
	{ GGML_TYPE_F32, ACCEL_F32 },
	{ GGML_TYPE_F16, ACCEL_F16 },
	{ GGML_TYPE_BF16, ACCEL_BF16 },
};

#define PRODUCTS_END (products + sizeof(products) / sizeof(products[0]))

/* Under the device's lock. */
static accel_buffer *columns_in;
static accel_buffer *columns_out;

bool product_open(void)
{
	bool any = false;

	for (struct product *product = products; product < PRODUCTS_END; product++) {
		accel_shape shapes[] = {
			{ product->dtype, 2, { ACCEL_DIM(0), ACCEL_DIM(1) } },
			{ product->dtype, 2, { ACCEL_DIM(1), ACCEL_DIM(2) } },
			{ ACCEL_F32, 2, { ACCEL_DIM(0), ACCEL_DIM(2) } },
		};

		any |= !accel_thunk_create(
			device.handle,
			ACCEL_DESC(accel_thunk_desc, NULL, "matmul", shapes, 2, shapes + 2, 1),
			&product->thunk);
	}
	if (!any)
		LOG(ERROR, "the device cannot multiply matrices: %s", accel_error_message());
	return any;
}

static accel_thunk *thunk_for(enum ggml_type type)
{
	for (const struct product *product = products; product < PRODUCTS_END; product++) {
		if (product->type == type)
			return product->thunk;
	}
	return NULL;
}

/* llama.cpp also asks before it places a weight, with an empty buffer of the type in question. */
bool product_can_run(const struct ggml_tensor *node)
{
	const struct ggml_tensor *weights = node->src[0];

	return node->op == GGML_OP_MUL_MAT && thunk_for(weights->type) && weights->buffer &&
	       weights->buffer->type == &device_buffer_type && !weights->view_src &&
	       weights->op == GGML_OP_NONE && ggml_is_matrix(weights) &&
	       ggml_is_contiguous(weights) && node->src[1]->type == GGML_TYPE_F32 &&
	       ggml_is_contiguous(node->src[1]);
}

static void to_columns(void *to, enum ggml_type type, const float *from, int64_t rows,
		       int64_t length)
{
	for (int64_t row = 0; row < rows; row++) {
		for (int64_t at = row; at < rows * length; at += rows, from++) {
			if (type == GGML_TYPE_F16)
				((ggml_fp16_t *)to)[at] = ggml_fp32_to_fp16(*from);
			else if (type == GGML_TYPE_BF16)
				((ggml_bf16_t *)to)[at] = ggml_fp32_to_bf16(*from);
			else
				((float *)to)[at] = *from;
		}
	}
}

static bool multiply(const struct ggml_tensor *node)
{
	const struct ggml_tensor *weights = node->src[0];
	const struct buffer *buffer = buffer_of(weights);
	int64_t tokens = ggml_nrows(node);
	int64_t dims[] = { weights->ne[1], weights->ne[0], tokens };
	uint64_t in_size = (uint64_t)(dims[1] * tokens) * ggml_type_size(weights->type);
	accel_slice slices[3];

	if (!make_room(&columns_in, in_size, ACCEL_BUFFER_READ_ONLY) ||
	    !make_room(&columns_out, ggml_nbytes(node), 0))
		return false;
	slices[0] = (accel_slice){ buffer->memory, buffer_offset(buffer, weights),
				   ggml_nbytes(weights) };
	slices[1] = accel_buffer_slice(columns_in);
	slices[2] = accel_buffer_slice(columns_out);
	to_columns(accel_buffer_data(columns_in), weights->type, node->src[1]->data, tokens,
		   dims[1]);
	if (!device_finish(accel_submit_slices(device.queue, thunk_for(weights->type),
					       ACCEL_DESC(accel_bindings, slices, 3, dims, 3),
					       NULL)))
		return false;
	to_columns(node->data, GGML_TYPE_F32, accel_buffer_data(columns_out), dims[0], tokens);
	return true;
}

bool product_compute(const struct ggml_cgraph *graph)
{
	bool done = true;

	for (int i = 0; done && i < graph->node_count; i++) {
		const struct ggml_tensor *node = graph->nodes[i];

		if (!is_computed(node))
			continue;
		done = product_can_run(node) && buffer_of(node->src[0]);
		if (!done)
			LOG(ERROR, "the device cannot compute '%s', a %s", node->name,
			    ggml_op_desc(node));
		done = done && multiply(node);
	}
	if (!done)
		state_abandon(graph);
	return done;
}
