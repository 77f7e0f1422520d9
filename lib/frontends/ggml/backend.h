/* SPDX-License-Identifier: MIT */
/*
 * libaccel's device as one of ggml's. Every graph is waited for, because computing one is the only
 * call through which ggml can hear of a failure. Functions that return bool have logged why not.
 */
#ifndef GGML_ACCEL_BACKEND_H
#define GGML_ACCEL_BACKEND_H

#include "tables.h"

#include <accel/accel.h>
#include <pthread.h>

#define DEVICE_NAME "ACCEL0"

#define LOG(level, format, ...) \
	ggml_log_internal(GGML_LOG_LEVEL_##level, "ggml-accel: " format "\n", ##__VA_ARGS__)

/* There is one, and it stays open until the process ends. */
extern struct device {
	accel_device *handle;
	accel_queue *queue;
	accel_module *module;	/* NULL if it can only multiply matrices */
	accel_attrs *libraries; /* for the module's thunks */
	const char *description;
	uint32_t threads;

	/* Held for a whole graph, which takes all of the device's threads anyway. */
	pthread_mutex_t lock;
	struct buffer *buffers;
} device;

struct buffer {
	accel_buffer *memory;
	ggml_backend_buffer_t owner;
	struct buffer *next;
	bool frozen;
	bool wiped; /* it was state and was lost, so zeros in it may stand for lost values */
};

/* A buffer that a graph uses. */
struct operand {
	struct buffer *buffer;
	bool written;
};

/* A graph, as the device has been told of it. */
struct plan {
	const struct ggml_cgraph *source; /* only ever compared */
	uint64_t id;
	accel_buffer *description;
	accel_thunk *thunk;
	/* The thunk's operands after the description: those that are only read come first. */
	struct operand operands[ACCEL_MAX_OPERANDS - 1];
	size_t operand_count;
};

/* device.c */

bool device_open(void);

/* Logs a failure, with the library's message. */
bool succeeded(accel_status status);

/* Takes a submit's status, waits for the work, and leaves the queue ready for more. */
bool device_finish(accel_status submitted);

/* Replaces a buffer of the back end's own, or NULL, if it is too small. */
bool make_room(accel_buffer **buffer, uint64_t size, uint32_t flags);

/* buffer.c */

extern struct ggml_backend_buffer_type device_buffer_type;

/* NULL unless the tensor has memory on the device. */
struct buffer *buffer_of(const struct ggml_tensor *tensor);

/* What ggml sees of it. */
accel_slice buffer_slice(const struct buffer *buffer);

uint64_t buffer_offset(const struct buffer *buffer, const struct ggml_tensor *tensor);

/* Under the lock, before any work: makes new weights read-only, and deals with lost bytes. */
bool buffers_prepare(void);

/* state.c */

/* Whether it lasts from one graph to the next and is no weight, as a KV cache does. */
bool is_state(const struct buffer *buffer);

/* Wipes state that a fault has lost. Returns whether it had to. */
bool state_settle(struct buffer *buffer);

/* Under the lock: a copy out of state, as llama.cpp saves a prompt, and one back into it. */
void state_save(struct buffer *buffer, const struct ggml_tensor *tensor, void *to, const void *from,
		size_t size);
void state_restore(struct buffer *buffer, const struct ggml_tensor *tensor, void *to,
		   const void *from, size_t size);

/* Hears of each node that the device is offered. */
void state_notice(const struct ggml_tensor *node);

/* False once state has been lost that the back end cannot keep the model away from. */
bool state_is_usable(void);

/* After a graph has failed, whether or not it started. */
void state_abandon(const struct ggml_cgraph *graph);

/* Before the graph runs: false if its results will depend on state that was lost. */
bool state_suffices(const struct plan *plan, const struct ggml_cgraph *graph);

/* plan.c and encode.c, for a device with the module */

static inline bool is_view(enum ggml_op op)
{
	return op == GGML_OP_NONE || op == GGML_OP_VIEW || op == GGML_OP_RESHAPE ||
	       op == GGML_OP_PERMUTE || op == GGML_OP_TRANSPOSE;
}

static inline bool is_computed(const struct ggml_tensor *node)
{
	return !is_view(node->op) && node->flags & GGML_TENSOR_FLAG_COMPUTE && !ggml_is_empty(node);
}

bool plan_compute(struct plan *plan, const struct ggml_cgraph *graph, uint32_t threads);
void plan_clear(struct plan *plan);

/* Sets the plan's operands and writes its description, which it replaces if it is too small. */
bool encode(struct plan *plan, const struct ggml_cgraph *graph);

/* product.c, for a device without it */

/* Finds which types the built-in matmul takes. False if none. */
bool product_open(void);
bool product_can_run(const struct ggml_tensor *node);
bool product_compute(const struct ggml_cgraph *graph);

#endif
