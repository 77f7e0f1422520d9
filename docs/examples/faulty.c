/* Kernels with the bugs that docs/debugging.md finds. */
#include <accel/kernel.h>
#include <stdio.h>
#include <stdlib.h>

static accel_status chatty(const accel_call *call)
{
	accel_call_log(call, "the argument is %s", accel_call_shape_text(call, &call->args[0]));
	fprintf(stderr, "printing works too\n");
	return ACCEL_OK;
}

static float weigh(const float *weights, float x)
{
	return weights[0] * x;
}

/* It has no instantiate hook, so its state is NULL. */
static accel_status stateless(const accel_call *call)
{
	const float *x = call->args[0].data;
	float *y = call->results[0].data;

	y[0] = weigh(call->state, x[0]);
	return ACCEL_OK;
}

/* It reads one element too many. */
static accel_status difference(const accel_call *call)
{
	const float *x = call->args[0].data;
	float *y = call->results[0].data;

	for (size_t i = 0; i < call->args[0].count; i++)
		y[i] = x[i + 1] - x[i];
	return ACCEL_OK;
}

/* Its temporary array is one element short. */
static accel_status reverse(const accel_call *call)
{
	size_t count = call->args[0].count;
	const float *x = call->args[0].data;
	float *y = call->results[0].data;
	float *held = calloc(count, sizeof(*held));

	if (!held)
		return ACCEL_RESOURCE_EXHAUSTED;
	for (size_t i = 0; i < count; i++)
		held[count - i] = x[i];
	for (size_t i = 0; i < count; i++)
		y[i] = held[i + 1];
	free(held);
	return ACCEL_OK;
}

static accel_status slow(const accel_call *call)
{
	float *y = call->results[0].data;

	for (int i = 1; i < 1000000; i++)
		y[0] = y[0] / 2 + 1 / (float)i;
	return ACCEL_OK;
}

ACCEL_MODULE({ "chatty", chatty }, { "stateless", stateless }, { "difference", difference },
	     { "reverse", reverse }, { "slow", slow });
