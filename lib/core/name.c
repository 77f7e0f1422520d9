/* SPDX-License-Identifier: MIT */
#include "core/name.h"

#include "core/text.h"
#include "transport/error.h"

#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024
#define MAX_SPIN_US 100000

static accel_status parse_number(const char *key, const char *value, uint32_t low, uint32_t high,
				 uint32_t *number)
{
	char *end;
	unsigned long parsed = strtoul(value, &end, 10);

	if (value[0] < '0' || value[0] > '9' || *end || parsed < low || parsed > high)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "%s is '%s', but must be a number from %u to %u", key, value, low,
			    high);
	*number = (uint32_t)parsed;
	return ACCEL_OK;
}

static accel_status parse_io(const char *value, enum io_choice *io)
{
	if (!strcmp(value, "auto"))
		*io = IO_AUTO;
	else if (!strcmp(value, "io_uring"))
		*io = IO_URING;
	else if (!strcmp(value, "syscalls"))
		*io = IO_SYSCALLS;
	else
		return fail(ACCEL_INVALID_ARGUMENT,
			    "io is '%s', but must be auto, io_uring or syscalls", value);
	return ACCEL_OK;
}

static accel_status parse_option(char *option, struct device_name *name)
{
	const char *key = strsep(&option, "=");
	const char *value = option ?: "";

	if (!strcmp(key, "io"))
		return parse_io(value, &name->io);
	if (!strcmp(key, "threads"))
		return parse_number(key, value, 1, MAX_THREADS, &name->threads);
	if (!strcmp(key, "spin_us"))
		return parse_number(key, value, 0, MAX_SPIN_US, &name->spin_us);
	return fail(ACCEL_INVALID_ARGUMENT,
		    "unknown option '%s'; there are io, threads and spin_us", key);
}

static accel_status parse_kind(const char *kind, struct device_name *name)
{
	struct guess guess = { kind };

	for (size_t i = 0; transports[i]; i++) {
		name->ops = transports[i];
		if (!strcmp(kind, name->ops->name))
			return ACCEL_OK;
		guess_consider(&guess, name->ops->name);
	}
	return fail(ACCEL_NOT_FOUND, "there is no such device; the nearest is '%s'", guess.best);
}

accel_status name_parse(const char *text, struct device_name *name)
{
	bool from_environment = !text || !text[0];
	char copy[NAME_SIZE];
	char *rest = copy;
	accel_status status;

	if (from_environment)
		text = secure_getenv("ACCEL_DEVICE");
	if (!text || !text[0])
		text = transports[0]->name;
	if (strlen(text) >= NAME_SIZE)
		return fail(ACCEL_INVALID_ARGUMENT, "a device's name has at most %d bytes",
			    NAME_SIZE - 1);
	*name = (struct device_name){ .spin_us = SPIN_UNSET };
	memcpy(name->text, text, strlen(text));
	memcpy(copy, name->text, NAME_SIZE);

	status = parse_kind(strsep(&rest, ":"), name);
	while (!status && rest && rest[0])
		status = parse_option(strsep(&rest, ","), name);
	if (status)
		return fail(status, "device '%s'%s: %s", text,
			    from_environment ? " (from ACCEL_DEVICE)" : "", error_message());
	return ACCEL_OK;
}
