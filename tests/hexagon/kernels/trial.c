/* SPDX-License-Identifier: MIT */
/* Kernels for the tests of the Hexagon port, which link them in as a user would. */
#include <accel/kernel.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Adds 1 to the first and the last byte of each result, however large. */
static accel_status ends(const accel_call *call)
{
	for (uint32_t i = 0; i < call->result_count; i++) {
		uint8_t *bytes = call->results[i].data;

		bytes[0]++;
		bytes[call->results[i].count - 1]++;
	}
	return ACCEL_OK;
}

/* Keeps its operands mapped until the host opens it. The first result is [open, entered]. */
static accel_status gate(const accel_call *call)
{
	_Atomic int64_t *state = call->results[0].data;

	for (state[1] = 1; !state[0];)
		usleep(200);
	return ACCEL_OK;
}

/* How far its second argument lies above its first. */
static accel_status distance(const accel_call *call)
{
	*(uint32_t *)call->results[0].data =
		(uintptr_t)call->args[1].data - (uintptr_t)call->args[0].data;
	return ACCEL_OK;
}

static accel_status root(const accel_call *call)
{
	const accel_tensor *x = &call->args[0];

	for (size_t i = 0; i < x->count; i++) {
		if (x->dtype == ACCEL_F32)
			((float *)call->results[0].data)[i] = sqrtf(((const float *)x->data)[i]);
		else
			((double *)call->results[0].data)[i] = sqrt(((const double *)x->data)[i]);
	}
	return ACCEL_OK;
}

/* Writes to its argument, which is the address to write to if it is not 0. */
static accel_status scribble(const accel_call *call)
{
	uintptr_t address = *(const uint32_t *)call->args[0].data;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	*(volatile char *)(address ? (void *)address : call->args[0].data) = 1;
	return ACCEL_OK;
}

static accel_status recurse(const accel_call *call)
{
	volatile char frame[1000] = { 0 };

	return call->threads ? recurse(call) + frame[0] : ACCEL_OK;
}

static accel_status give_up(const accel_call *call)
{
	abort();
}

static accel_status spin(const accel_call *call)
{
	while (*(const volatile uint32_t *)&call->threads)
		continue;
	return ACCEL_OK;
}

ACCEL_MODULE({ "ends", ends }, { "gate", gate }, { "distance", distance }, { "root", root },
	     { "scribble", scribble }, { "recurse", recurse }, { "give_up", give_up },
	     { "spin", spin });
