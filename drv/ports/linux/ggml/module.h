/* SPDX-License-Identifier: MIT */
/* The module that runs ggml's graphs. It links nothing of ggml's, and loads what the host uses. */
#ifndef GGML_MODULE_H
#define GGML_MODULE_H

#include <accel/ggml.h>
#include <accel/kernel.h>
#include <ggml-backend.h>

#define GGML_FUNCTIONS(X)                    \
	X(ggml_version)                      \
	X(ggml_set_abort_callback)           \
	X(ggml_init)                         \
	X(ggml_free)                         \
	X(ggml_type_size)                    \
	X(ggml_blck_size)                    \
	X(ggml_graph_overhead_custom)        \
	X(ggml_new_graph_custom)             \
	X(ggml_build_forward_expand)         \
	X(ggml_threadpool_params_init)       \
	X(ggml_backend_reg_dev_get)          \
	X(ggml_backend_reg_get_proc_address) \
	X(ggml_backend_dev_init)             \
	X(ggml_backend_supports_op)          \
	X(ggml_backend_graph_compute)

#define GGML_FUNCTION_POINTER(name) __typeof__(name) *(name);

/* Filled by the first engine_open() that succeeds. */
extern struct ggml_functions {
	GGML_FUNCTIONS(GGML_FUNCTION_POINTER)
} ggml;

/* Neighbouring nodes that one of ggml's back ends runs. */
struct stage {
	ggml_backend_t backend;
	struct ggml_cgraph *graph;
};

/* A description, made into ggml's own structures. */
struct graph {
	uint64_t serial; /* 0 while it holds none */
	void *bases[ACCEL_MAX_OPERANDS];
	struct ggml_tensor *tensors;
	struct stage *stages;
	size_t stage_count;
	struct ggml_context *context;
};

/* Loads the libraries that the call's attributes name, unless the process has some already. */
accel_status engine_open(const accel_call *call);

ggml_backend_t engine_choose(const struct ggml_tensor *node);

/* Calls must not overlap. */
accel_status engine_run(const accel_call *call, const struct graph *graph, uint32_t threads);

/* Makes it the graph that the call describes, which costs nothing if it is that already. */
accel_status graph_update(struct graph *graph, const accel_call *call,
			  const struct accel_ggml_header *header);
void graph_clear(struct graph *graph);

#endif
