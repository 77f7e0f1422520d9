/* SPDX-License-Identifier: MIT */
/* Kernels that let the tests watch the machinery around them. Operands are mostly s64. */
#include <accel/kernel.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t *result(const accel_call *call)
{
	return call->results[0].data;
}

static accel_status increment(const accel_call *call)
{
	result(call)[0]++;
	return ACCEL_OK;
}

/* Result: [open, entered]. Runs until the host opens it, or cancels it. */
static accel_status gate(const accel_call *call)
{
	_Atomic int64_t *state = call->results[0].data;

	state[1] = 1;
	while (!state[0]) {
		if (accel_call_cancelled(call))
			return accel_call_fail(call, ACCEL_CANCELLED, "gave up");
		usleep(100);
	}
	return ACCEL_OK;
}

static void *finish_later(void *call)
{
	accel_status status = gate(call);

	if (!status && result(call)[0] < 0)
		status = accel_call_fail(call, ACCEL_DATA_LOSS, "failed later");
	accel_call_finish(call, status);
	return NULL;
}

static accel_status defer_to(const accel_call *call, void *(*fn)(void *))
{
	pthread_t thread;

	accel_call_defer(call);
	if (pthread_create(&thread, NULL, fn, (void *)call))
		abort();
	pthread_detach(thread);
	return ACCEL_INTERNAL; /* ignored */
}

/* The gate, on a thread of its own. Opening it with a negative number fails it. */
static accel_status deferred_gate(const accel_call *call)
{
	return defer_to(call, finish_later);
}

static accel_status finish_at_once(const accel_call *call)
{
	accel_call_defer(call);
	accel_call_finish(call, increment(call));
	return ACCEL_INTERNAL;
}

static accel_status fail(const accel_call *call)
{
	const accel_attr *message = accel_call_attr(call, call->attrs, "message");
	int64_t code = ACCEL_INTERNAL;

	accel_call_attr_int(call, "code", &code);
	if (message)
		return accel_call_fail(call, (accel_status)code, "%s", (const char *)message->data);
	return (accel_status)code;
}

/* Adds the sum of all the arguments' elements, each weighted by its argument's number. */
static accel_status sum(const accel_call *call)
{
	for (uint32_t i = 0; i < call->arg_count; i++) {
		for (size_t j = 0; j < call->args[i].count; j++)
			result(call)[0] += (i + 1) * ((const int64_t *)call->args[i].data)[j];
	}
	return ACCEL_OK;
}

static accel_status dims(const accel_call *call)
{
	memcpy(result(call), call->args[0].dims, call->args[0].rank * sizeof(int64_t));
	result(call)[call->args[0].rank] = (int64_t)call->args[0].count;
	return ACCEL_OK;
}

/* A rule that is wrong on symbols, and so has to be run again on the real dimensions. */
static accel_status even_only(const accel_call *call, accel_shape *results)
{
	if (call->args[0].dims[0] > 0 && call->args[0].dims[0] % 2)
		return accel_call_fail(call, ACCEL_INVALID_ARGUMENT, "%s is odd",
				       accel_call_shape_text(call, &call->args[0]));
	return ACCEL_OK;
}

/* Result: [n, 1000 * x, the nested dictionary's array summed]. */
static accel_status attributes(const accel_call *call)
{
	const accel_attr *inner = accel_call_attr(call, call->attrs, "inner");
	const accel_attr *array = accel_call_attr(call, inner, "array");
	double x = 0.25;
	accel_status status = accel_call_attr_int(call, "n", result(call))
				      ?: accel_call_attr_float(call, "x", &x);

	result(call)[1] = (int64_t)(1000 * x);
	for (size_t i = 0; array && i < array->count; i++)
		result(call)[2] += ((const int32_t *)array->data)[i];
	return status;
}

static atomic_int live_states;

static accel_status make_state(const accel_call *call, void **state)
{
	int64_t start = 0;
	int64_t delay_ms = 0;

	accel_call_attr_int(call, "start", &start);
	accel_call_attr_int(call, "delay_ms", &delay_ms);
	usleep((useconds_t)(1000 * delay_ms));
	if (start < 0)
		return accel_call_fail(call, ACCEL_OUT_OF_RANGE, "start is negative");
	*state = malloc(sizeof(_Atomic int64_t));
	if (!*state)
		return ACCEL_RESOURCE_EXHAUSTED;
	*(_Atomic int64_t *)*state = start;
	live_states++;
	return ACCEL_OK;
}

static void destroy_state(void *state)
{
	free(state);
	live_states--;
}

static accel_status counter(const accel_call *call)
{
	result(call)[0] = ++*(_Atomic int64_t *)call->state;
	return ACCEL_OK;
}

static accel_status count_states(const accel_call *call)
{
	result(call)[0] = live_states;
	return ACCEL_OK;
}

struct cover {
	const accel_call *call;
	int64_t *marks;
	size_t count;
	size_t grain;
	bool nest;
};

/* Adds 1 to each element of the range, or 1000 if the range breaks the rule about grains. */
static void cover_range(void *context, size_t begin, size_t end)
{
	const struct cover *job = context;
	bool whole = begin % job->grain == 0 && (end % job->grain == 0 || end == job->count);
	struct cover inner = { job->call, job->marks + begin, end - begin, 1 };

	if (job->nest && whole) {
		accel_call_parallel_for(job->call, inner.count, 1, cover_range, &inner);
		return;
	}
	for (size_t i = begin; i < end; i++)
		job->marks[i] += whole ? 1 : 1000;
}

static accel_status cover(const accel_call *call)
{
	struct cover job = { call, result(call), call->results[0].count };
	int64_t grain = 1;
	int64_t nest = 0;

	accel_call_attr_int(call, "grain", &grain);
	accel_call_attr_int(call, "nest", &nest);
	job.grain = (size_t)grain;
	job.nest = nest;
	accel_call_parallel_for(call, job.count, job.grain, cover_range, &job);
	return ACCEL_OK;
}

/* Returns only when every thread is inside it at once. */
static void meet_range(void *context, size_t begin, size_t end)
{
	const accel_call *call = context;
	_Atomic int64_t *arrived = call->results[0].data;

	++*arrived;
	while (*arrived < call->threads)
		usleep(100);
}

static accel_status meet(const accel_call *call)
{
	accel_call_parallel_for(call, call->threads, 1, meet_range, (void *)call);
	return ACCEL_OK;
}

/* Takes the size from its result, and leaves the address there. */
static accel_status scratch(const accel_call *call)
{
	size_t size = (size_t)result(call)[0];
	void *memory = accel_call_scratch(call, size);

	if (memory)
		memset(memory, 1, size);
	result(call)[0] = (int64_t)(uintptr_t)memory;
	return ACCEL_OK;
}

/* Bytes in, bytes out, all depending on all: any change of order shows. */
static accel_status mix(const accel_call *call)
{
	uint8_t hash = 1;

	for (uint32_t i = 0; i < call->arg_count + call->result_count; i++) {
		for (size_t j = 0; j < call->args[i].count; j++)
			hash = (uint8_t)(hash * 37 + ((const uint8_t *)call->args[i].data)[j]);
	}
	for (size_t j = 0; j < call->results[0].count; j++)
		((uint8_t *)call->results[0].data)[j] = (uint8_t)(hash + j);
	return ACCEL_OK;
}

static void *mix_and_finish(void *call)
{
	accel_call_finish(call, mix(call));
	return NULL;
}

static accel_status mix_later(const accel_call *call)
{
	return defer_to(call, mix_and_finish);
}

/* Argument: [arrived, wanted], which it writes behind the graph's back. Waits for the others. */
static accel_status rendezvous(const accel_call *call)
{
	_Atomic int64_t *state = call->args[0].data;

	for (state[0]++; state[0] < state[1] && !accel_call_cancelled(call);)
		usleep(100);
	return ACCEL_OK;
}

static accel_status thread_id(const accel_call *call)
{
	int64_t delay_us = 0;

	accel_call_attr_int(call, "delay_us", &delay_us);
	if (delay_us)
		usleep((useconds_t)delay_us);
	result(call)[0] = (int64_t)pthread_self();
	return ACCEL_OK;
}

/* clang-format off */
ACCEL_MODULE(
	{ "increment", increment, "-> s64", "", .summary = "adds one" },
	{ "gate", gate },
	{ "deferred_gate", deferred_gate },
	{ "finish_at_once", finish_at_once },
	{ "fail", fail },
	{ "sum", sum },
	{ "dims", dims, .result_shapes = even_only },
	{ "typed", increment, "f32, s8|u8, any -> s64", "alpha, beta" },
	{ "attributes", attributes },
	{ "counter", counter, .instantiate = make_state, .destroy = destroy_state },
	{ "count_states", count_states },
	{ "cover", cover },
	{ "meet", meet },
	{ "mix", mix },
	{ "mix_later", mix_later },
	{ "rendezvous", rendezvous },
	{ "thread_id", thread_id },
	{ "scratch", scratch });
/* clang-format on */
