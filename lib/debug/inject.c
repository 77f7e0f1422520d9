/* SPDX-License-Identifier: MIT */
/* The host's side of fault injection. The firmware's inject.c does all but the allocations. */
#include "core/device.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const inject_names[ACCEL_INJECT_KINDS] = {
	[ACCEL_INJECT_FAIL] = "fail", [ACCEL_INJECT_CRASH] = "crash",
	[ACCEL_INJECT_HANG] = "hang", [ACCEL_INJECT_FLIP] = "flip",
	[ACCEL_INJECT_DROP] = "drop", [ACCEL_INJECT_ALLOC] = "alloc",
};

/* Takes `mark` and a number other than 0 off the front of *text. */
static bool take_count(const char **text, char mark, uint64_t *count)
{
	char *end;

	if (**text != mark || !isdigit((unsigned char)(*text)[1]))
		return false;
	errno = 0;
	*count = strtoull(*text + 1, &end, 10);
	*text = end;
	return *count && !errno;
}

accel_status inject_parse(const char *text, struct accel_injection *injections)
{
	for (uint32_t kind = 1; kind < ACCEL_INJECT_KINDS; kind++) {
		size_t length = strlen(inject_names[kind]);
		struct accel_injection parsed = { 0 };
		const char *rest;

		if (strncmp(text, inject_names[kind], length) != 0)
			continue;
		rest = text + length;
		if (!take_count(&rest, '@', &parsed.left) ||
		    (*rest && !take_count(&rest, '+', &parsed.period)) || *rest)
			break;
		injections[kind] = parsed;
		return ACCEL_OK;
	}
	return fail(ACCEL_INVALID_ARGUMENT,
		    "inject is '%s', but must be KIND@N or KIND@N+PERIOD, where the numbers are "
		    "from 1 and the kinds are fail, crash, hang, flip, drop and alloc",
		    text);
}

static void tell_device(accel_device *device)
{
	bool any = false;

	for (uint32_t kind = 1; kind < ACCEL_INJECT_KINDS; kind++)
		any |= kind != ACCEL_INJECT_ALLOC && device->debug.injections[kind].left;
	accel_write_once(&device_diagnostics(device)->injecting, any);
}

static void set(accel_device *device, uint32_t kind, uint64_t nth, uint64_t period)
{
	struct accel_injection *shared = &device_diagnostics(device)->injections[kind];

	device->debug.injections[kind] = (struct accel_injection){ nth, period };
	if (kind == ACCEL_INJECT_ALLOC)
		return;
	accel_announce(&shared->left, 0);
	accel_write_once(&shared->period, period);
	accel_write_once(&shared->fired, 0);
	/* Pairs with the firmware's is_due(). */
	accel_publish(&shared->left, nth);
	tell_device(device);
}

void inject_start(accel_device *device)
{
	const struct accel_injection *named = device->name.injections;

	device_lock(device);
	for (uint32_t kind = 1; kind < ACCEL_INJECT_KINDS; kind++) {
		if (named[kind].left)
			set(device, kind, named[kind].left, named[kind].period);
	}
	device_unlock(device);
}

void inject_repair(accel_device *device)
{
	for (uint32_t kind = 1; kind < ACCEL_INJECT_KINDS; kind++) {
		struct accel_injection *shared = &device_diagnostics(device)->injections[kind];

		accel_write_once(&shared->period, device->debug.injections[kind].period);
		if (!device->debug.injections[kind].left)
			accel_write_once(&shared->left, 0);
	}
	tell_device(device);
}

accel_status inject_allocation(accel_device *device, uint64_t size)
{
	struct accel_injection *injection = &device->debug.injections[ACCEL_INJECT_ALLOC];

	if (--injection->left)
		return ACCEL_OK;
	injection->left = injection->period;
	injection->fired++;
	return fail(ACCEL_RESOURCE_EXHAUSTED,
		    "cannot create a buffer of %" PRIu64 " bytes: injected failure", size);
}

accel_status accel_device_inject(accel_device *device, uint32_t kind, uint64_t nth, uint64_t period)
{
	if (!device || device_inherited(device))
		return device_refuse(device);
	if (!kind || kind >= ACCEL_INJECT_KINDS)
		return fail(ACCEL_INVALID_ARGUMENT, "%u is no ACCEL_INJECT_* kind", kind);
	if (period && !nth)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "an nth of 0 turns an injection off, so it takes no period");
	device_lock(device);
	set(device, kind, nth, period);
	device_unlock(device);
	return ACCEL_OK;
}
