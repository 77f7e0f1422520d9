/* SPDX-License-Identifier: MIT */
/* The kernel. Each thunk keeps its latest graph, so that running that again decodes nothing. */
#include "module.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A graph takes all of the device's threads, so two at once would gain nothing. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool all_bytes(const accel_tensor *operands, uint32_t count)
{
	while (count && operands[count - 1].dtype == ACCEL_U8)
		count--;
	return !count;
}

static accel_status instantiate(const accel_call *call, void **state)
{
	accel_status status;

	if (!all_bytes(call->args, call->arg_count) ||
	    !all_bytes(call->results, call->result_count) || !call->arg_count ||
	    call->args[0].count < sizeof(struct accel_ggml_header))
		return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
				       "it takes a description and then buffers, all u8");
	pthread_mutex_lock(&lock);
	status = engine_open(call);
	pthread_mutex_unlock(&lock);
	if (status)
		return status;
	*state = calloc(1, sizeof(struct graph));
	return *state ? ACCEL_OK : accel_call_fail(call, ACCEL_RESOURCE_EXHAUSTED, "out of memory");
}

static accel_status execute(const accel_call *call)
{
	struct accel_ggml_header header;
	accel_status status;

	memcpy(&header, call->args[0].data, sizeof(header));
	pthread_mutex_lock(&lock);
	status = graph_update(call->state, call, &header)
			 ?: engine_run(call, call->state, header.threads);
	pthread_mutex_unlock(&lock);
	return status;
}

static void destroy(void *state)
{
	graph_clear(state);
	free(state);
}

ACCEL_MODULE({ .name = ACCEL_GGML_KERNEL,
	       .execute = execute,
	       .attributes = "cpu, blas",
	       .instantiate = instantiate,
	       .destroy = destroy,
	       .summary = "runs a graph with ggml's own libraries" });
