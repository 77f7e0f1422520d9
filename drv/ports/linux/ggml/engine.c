/* SPDX-License-Identifier: MIT */
/*
 * ggml's CPU back end, and its BLAS one where the host has that. The libraries stay for the life of
 * the process, since OpenMP's threads do.
 */
#include "module.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct engine {
	ggml_backend_reg_t registry;
	ggml_backend_t backend;
	ggml_backend_set_n_threads_t set_threads;
};

struct ggml_functions ggml;

static struct engine cpu;
static struct engine blas;
static struct ggml_threadpool *pool;
static uint32_t pool_threads;

/* Left to itself, ggml would start a debugger on the device. */
static void say_why(const char *message)
{
	fprintf(stderr, "%s\n", message);
}

static accel_status bind_functions(const accel_call *call, void *library, const char *path)
{
#define BIND(name)                         \
	ggml.name = dlsym(library, #name); \
	if (!ggml.name)                    \
		return accel_call_fail(call, ACCEL_FAILED_PRECONDITION, "%s lacks " #name, path);
	GGML_FUNCTIONS(BIND)
#undef BIND
	if (strcmp(ggml.ggml_version(), ACCEL_GGML_VERSION))
		return accel_call_fail(call, ACCEL_FAILED_PRECONDITION,
				       "it is made for ggml " ACCEL_GGML_VERSION ", and %s is %s",
				       path, ggml.ggml_version());
	ggml.ggml_set_abort_callback(say_why);
	return ACCEL_OK;
}

static void *extension(const struct engine *engine, const char *name)
{
	return ggml.ggml_backend_reg_get_proc_address(engine->registry, name);
}

static accel_status start(struct engine *engine, const accel_call *call, const char *attribute,
			  const char *entry)
{
	const accel_attr *path = accel_call_attr(call, call->attrs, attribute);
	ggml_backend_reg_t (*get_registry)(void);
	accel_status status;
	void *library;

	if (engine->backend || (!path && engine == &blas))
		return ACCEL_OK;
	if (!path || path->kind != ACCEL_ATTR_STRING)
		return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
				       "the attribute '%s' must be a library's path", attribute);
	library = dlopen(path->data, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return accel_call_fail(call, ACCEL_NOT_FOUND, "%s", dlerror());
	status = engine == &cpu ? bind_functions(call, library, path->data) : ACCEL_OK;
	if (status)
		return status;
	get_registry = dlsym(library, entry) ?: dlsym(library, "ggml_backend_init");
	engine->registry = get_registry ? get_registry() : NULL;
	engine->set_threads =
		engine->registry ? extension(engine, "ggml_backend_set_n_threads") : NULL;
	if (engine->set_threads)
		engine->backend = ggml.ggml_backend_dev_init(
			ggml.ggml_backend_reg_dev_get(engine->registry, 0), NULL);
	if (!engine->backend)
		return accel_call_fail(call, ACCEL_FAILED_PRECONDITION,
				       "%s does not give ggml's %s back end",
				       (const char *)path->data, attribute);
	return ACCEL_OK;
}

accel_status engine_open(const accel_call *call)
{
	return start(&cpu, call, "cpu", "ggml_backend_cpu_reg")
		       ?: start(&blas, call, "blas", "ggml_backend_blas_reg");
}

/* As ggml's scheduler chooses in the host, so that the results are the same to the bit. */
ggml_backend_t engine_choose(const struct ggml_tensor *node)
{
	bool product = node->op == GGML_OP_MUL_MAT || node->op == GGML_OP_OUT_PROD;

	if (product && blas.backend && node->src[0] && node->src[1] &&
	    ggml.ggml_backend_supports_op(blas.backend, node))
		return blas.backend;
	return cpu.backend;
}

/* Without a pool, a ggml that lacks OpenMP would start its threads for each graph. */
static void grow_pool(uint32_t threads)
{
	struct ggml_threadpool *(*create)(struct ggml_threadpool_params *) =
		extension(&cpu, "ggml_threadpool_new");
	void (*destroy)(struct ggml_threadpool *) = extension(&cpu, "ggml_threadpool_free");
	void (*attach)(ggml_backend_t, struct ggml_threadpool *) =
		extension(&cpu, "ggml_backend_cpu_set_threadpool");
	struct ggml_threadpool_params parameters;
	struct ggml_threadpool *old = pool;

	ggml.ggml_threadpool_params_init(&parameters, (int)threads);
	pool = create(&parameters);
	pool_threads = threads;
	attach(cpu.backend, pool);
	if (old)
		destroy(old);
}

accel_status engine_run(const accel_call *call, const struct graph *graph, uint32_t threads)
{
	if (!threads || threads > call->threads)
		threads = call->threads;
	if (threads > GGML_MAX_N_THREADS)
		threads = GGML_MAX_N_THREADS;
	if (threads > pool_threads)
		grow_pool(threads);
	cpu.set_threads(cpu.backend, (int)threads);
	if (blas.backend)
		blas.set_threads(blas.backend, (int)threads);

	for (size_t i = 0; i < graph->stage_count; i++) {
		const struct stage *stage = &graph->stages[i];
		enum ggml_status status =
			ggml.ggml_backend_graph_compute(stage->backend, stage->graph);

		if (status != GGML_STATUS_SUCCESS)
			return accel_call_fail(call, ACCEL_INTERNAL, "ggml failed with status %d",
					       status);
	}
	return ACCEL_OK;
}
