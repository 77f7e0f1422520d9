/* SPDX-License-Identifier: MIT */
/* Kernels that stray from their operands or into the device's page, and one that dies slowly. */
#include <accel/control.h>
#include <accel/kernel.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Attributes: which operand, the offset of one byte from its start, and whether to write it. */
static accel_status touch(const accel_call *call)
{
	int64_t operand = 0;
	int64_t offset = 0;
	int64_t writes = 0;
	volatile char *byte;

	accel_call_attr_int(call, "operand", &operand);
	accel_call_attr_int(call, "offset", &offset);
	accel_call_attr_int(call, "writes", &writes);
	byte = (char *)call->args[operand].data + offset;
	if (writes)
		*byte = 1;
	else
		*(char *)call->results[0].data = *byte;
	return ACCEL_OK;
}

static void *touch_and_finish(void *call)
{
	accel_call_finish(call, touch(call));
	return NULL;
}

static accel_status touch_later(const accel_call *call)
{
	pthread_t thread;

	accel_call_defer(call);
	if (pthread_create(&thread, NULL, touch_and_finish, (void *)call))
		abort();
	pthread_detach(thread);
	return ACCEL_OK;
}

/* Leaves how far its result is from its first argument. */
static accel_status distance(const accel_call *call)
{
	*(int64_t *)call->results[0].data =
		(char *)call->results[0].data - (char *)call->args[0].data;
	return ACCEL_OK;
}

/* Fills the page's diagnostics with noise, and ends without a word. */
static accel_status scribble(const accel_call *call)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct accel_device_page *page = NULL;
	struct accel_diagnostics *diagnostics;
	unsigned seed = 1;
	char line[512];

	while (maps && !page && fgets(line, sizeof(line), maps)) {
		if (strstr(line, "accel-device"))
			sscanf(line, "%p", (void **)&page);
	}
	if (!page)
		abort();
	diagnostics = &page->diagnostics;
	for (size_t i = 0; i < sizeof(*diagnostics); i++)
		((char *)diagnostics)[i] = (char)(rand_r(&seed) | 1);
	for (uint32_t kind = 0; kind < ACCEL_INJECT_KINDS; kind++)
		diagnostics->injections[kind] = (struct accel_injection){ 1, 1 };
	diagnostics->line_count = 1000;
	diagnostics->lines[999 % ACCEL_TEXT_LINES].count = 1000;
	page->crash = (struct accel_crash){ 1, 11, .has_address = 1 };
	_Exit(0);
}

/* Its core takes a while to write. */
static accel_status bloat(const accel_call *call)
{
	static char *volatile heap;
	size_t size = (size_t)48 << 20;

	heap = malloc(size);
	if (heap)
		memset(heap, 1, size);
	abort();
}

static void trip(void);
static void (*volatile stumble)(void) = trip;

/* Once the module is stripped, this is the nearest name before trip(). */
__attribute__((visibility("default"), section(".text.fall"))) accel_status
stray_fall(const accel_call *call);

accel_status stray_fall(const accel_call *call)
{
	stumble();
	return ACCEL_OK;
}

__attribute__((section(".text.trip"))) static void trip(void)
{
	__builtin_trap();
}

static accel_status jump(const accel_call *call)
{
	/* It has no state, so this is NULL. */
	((void (*)(void))call->state)();
	return ACCEL_OK;
}

ACCEL_MODULE({ "jump", jump }, { "fall", stray_fall }, { "touch", touch },
	     { "touch_later", touch_later }, { "distance", distance }, { "scribble", scribble },
	     { "bloat", bloat });
