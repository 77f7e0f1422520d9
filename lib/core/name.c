/* SPDX-License-Identifier: MIT */
#include "core/name.h"

#include "core/text.h"
#include "debug/debug.h"
#include "transport/error.h"
#include "transport/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024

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

static accel_status parse_memory(const char *value, bool *discrete)
{
	*discrete = !strcmp(value, "discrete");
	if (*discrete || !strcmp(value, "unified"))
		return ACCEL_OK;
	return fail(ACCEL_INVALID_ARGUMENT, "memory is '%s', but must be unified or discrete",
		    value);
}

/* Bytes, or with K, M, G or T their powers of 1024. */
static accel_status parse_size(const char *key, const char *value, uint64_t *size)
{
	static const char units[] = "KMGT";
	char *end;
	unsigned long long number = strtoull(value, &end, 10);
	const char *unit = *end ? strchr(units, *end & ~0x20) : NULL;
	int shift = unit && *unit ? 10 * (int)(unit - units + 1) : 0;

	if (shift)
		end += strcmp(end + 1, "iB") ? 1 : 3;
	if (value[0] < '0' || value[0] > '9' || *end || !number ||
	    number > (uint64_t)INT64_MAX >> shift)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "%s is '%s', but must be a size such as 1048576, 512M or 4G", key,
			    value);
	*size = number << shift;
	return ACCEL_OK;
}

static accel_status parse_node(const char *key, const char *value, int *node)
{
	uint32_t id = 0;
	accel_status status = parse_number(key, value, 0, INT32_MAX, &id);

	*node = (int)id;
	return status;
}

static accel_status parse_numa(const char *value, struct placement_request *numa)
{
	if (!strcmp(value, "device"))
		numa->policy = ACCEL_NUMA_DEVICE;
	else if (!strcmp(value, "caller"))
		numa->policy = ACCEL_NUMA_CALLER;
	else if (!strcmp(value, "interleave"))
		numa->policy = ACCEL_NUMA_INTERLEAVE;
	else if (!parse_node("numa", value, &numa->node))
		numa->policy = ACCEL_NUMA_NODE;
	else
		return fail(
			ACCEL_INVALID_ARGUMENT,
			"numa is '%s', but must be device, caller, interleave or a node's number",
			value);
	return ACCEL_OK;
}

static accel_status parse_numa_mode(const char *value, bool *strict)
{
	*strict = !strcmp(value, "strict");
	if (*strict || !strcmp(value, "preferred"))
		return ACCEL_OK;
	return fail(ACCEL_INVALID_ARGUMENT, "numa_mode is '%s', but must be preferred or strict",
		    value);
}

static accel_status parse_time(const char *key, const char *value, uint64_t *ns)
{
	uint32_t ms = 0;
	accel_status status = parse_number(key, value, 0, UINT32_MAX, &ms);

	/* In the options, 0 would mean the default. */
	*ns = ms * ACCEL_MILLISECOND ?: 1;
	return status;
}

static accel_status parse_watchdog(const char *key, const char *value, uint64_t *ns)
{
	*ns = ACCEL_FOREVER;
	if (!strcmp(value, "off") || (!parse_time(key, value, ns) && *ns > 1))
		return ACCEL_OK;
	return fail(ACCEL_INVALID_ARGUMENT, "%s is '%s', but must be off or a number above 0", key,
		    value);
}

static accel_status parse_flag(const char *key, const char *value, const char *without,
			       const char *with, uint32_t flag, uint32_t *flags)
{
	*flags = strcmp(value, with) ? *flags & ~flag : *flags | flag;
	if (*flags & flag || !strcmp(value, without))
		return ACCEL_OK;
	return fail(ACCEL_INVALID_ARGUMENT, "%s is '%s', but must be %s or %s", key, value, without,
		    with);
}

static accel_status parse_guard(const char *value, uint32_t *aids)
{
	*aids &= ~(uint32_t)ACCEL_HELLO_GUARDS;
	if (!strcmp(value, "after"))
		*aids |= ACCEL_HELLO_GUARD_AFTER;
	else if (!strcmp(value, "before"))
		*aids |= ACCEL_HELLO_GUARD_BEFORE;
	else if (strcmp(value, "off") != 0)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "guard is '%s', but must be off, after or before", value);
	return ACCEL_OK;
}

static accel_status parse_option(char *option, struct device_name *name)
{
	const char *key = strsep(&option, "=");
	const char *value = option ?: "";

	if (!strcmp(key, "inject"))
		return inject_parse(value, name->injections);
	if (!strcmp(key, "backoff_ms"))
		return parse_time(key, value, &name->options.max_backoff_ns);
	if (!strcmp(key, "crash_limit"))
		return parse_number(key, value, 1, UINT32_MAX, &name->options.crash_limit);
	if (!strcmp(key, "debug"))
		return parse_flag(key, value, "off", "on", ACCEL_HELLO_DEBUG, &name->aids);
	if (!strcmp(key, "guard"))
		return parse_guard(value, &name->aids);
	if (!strcmp(key, "io"))
		return parse_io(value, &name->io);
	if (!strcmp(key, "memory"))
		return parse_memory(value, &name->discrete);
	if (!strcmp(key, "memory_limit"))
		return parse_size(key, value, &name->options.memory_limit);
	if (!strcmp(key, "node"))
		return parse_node(key, value, &name->numa.device_node);
	if (!strcmp(key, "numa"))
		return parse_numa(value, &name->numa);
	if (!strcmp(key, "numa_mode"))
		return parse_numa_mode(value, &name->numa.strict);
	if (!strcmp(key, "restart"))
		return parse_flag(key, value, "auto", "manual", ACCEL_DEVICE_MANUAL_RESTART,
				  &name->options.flags);
	if (!strcmp(key, "watchdog_ms"))
		return parse_watchdog(key, value, &name->options.watchdog_ns);
	if (!strcmp(key, "writable"))
		return parse_flag(key, value, "keep", "lose", ACCEL_DEVICE_LOSE_WRITABLE,
				  &name->options.flags);
	if (!strcmp(key, "threads"))
		return parse_number(key, value, 1, MAX_THREADS, &name->threads);
	if (!strcmp(key, "spin_us"))
		return parse_number(key, value, 0, MAX_SPIN_US, &name->spin_us);
	return fail(ACCEL_INVALID_ARGUMENT,
		    "unknown option '%s'; there are backoff_ms, crash_limit, debug, guard, inject, "
		    "io, memory, memory_limit, node, numa, numa_mode, restart, spin_us, threads, "
		    "watchdog_ms and writable",
		    key);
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

static accel_status read_options(const accel_device_desc *options, struct placement_request *numa)
{
	if (options->flags & ~(uint32_t)(ACCEL_DEVICE_MANUAL_RESTART | ACCEL_DEVICE_LOSE_WRITABLE))
		return fail(ACCEL_INVALID_ARGUMENT, "unknown device flags %#x", options->flags);
	if (options->numa_policy > ACCEL_NUMA_INTERLEAVE)
		return fail(ACCEL_INVALID_ARGUMENT, "numa_policy %u is unknown",
			    options->numa_policy);
	if (options->numa_flags & ~ACCEL_NUMA_STRICT)
		return fail(ACCEL_INVALID_ARGUMENT, "numa_flags 0x%llx has an unknown flag",
			    (unsigned long long)options->numa_flags);
	if (options->numa_node > INT32_MAX)
		return fail(ACCEL_INVALID_ARGUMENT, "numa_node %u is no node's number",
			    options->numa_node);
	if (options->numa_node && options->numa_policy != ACCEL_NUMA_NODE)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "numa_node is set, but numa_policy is not ACCEL_NUMA_NODE");
	*numa = (struct placement_request){
		.policy = options->numa_policy,
		.strict = options->numa_flags & ACCEL_NUMA_STRICT,
		.node = (int)options->numa_node,
		.device_node = NO_NODE,
	};
	return ACCEL_OK;
}

/* Someone at a debugger may hold the device up for any time, and wants it left as it is. */
static void allow_for_debugger(struct device_name *name)
{
	accel_device_desc *options = &name->options;

	name->aids |= ACCEL_HELLO_DEBUG;
	options->watchdog_ns = ACCEL_FOREVER;
	options->flags |= ACCEL_DEVICE_MANUAL_RESTART;
	options->control_timeout_ns = options->control_timeout_ns ?: ACCEL_FOREVER;
	options->close_timeout_ns = options->close_timeout_ns ?: ACCEL_FOREVER;
}

accel_status name_parse(const char *text, const accel_device_desc *options,
			struct device_name *name)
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
	*name = (struct device_name){ .spin_us = SPIN_UNSET, .options = *options };
	memcpy(name->text, text, strlen(text));
	memcpy(copy, name->text, NAME_SIZE);

	status = read_options(options, &name->numa);
	if (status)
		return status;
	status = parse_kind(strsep(&rest, ":"), name);
	if (!status && name->ops->has_paths && rest && rest[0] && strchr("./0123456789", rest[0]))
		snprintf(name->path, sizeof(name->path), "%s", strsep(&rest, ","));
	while (!status && rest && rest[0])
		status = parse_option(strsep(&rest, ","), name);
	if (status)
		return fail(status, "device '%s'%s: %s", text,
			    from_environment ? " (from ACCEL_DEVICE)" : "", error_message());
	if (name->aids & ACCEL_HELLO_DEBUG || image_has_wrapper())
		allow_for_debugger(name);
	return ACCEL_OK;
}

accel_status name_resolve(struct device_name *name)
{
	accel_status status = ACCEL_OK;
	struct found found = { 0 };
	char *end;

	if (!name->ops->numa_node)
		return ACCEL_OK;
	if (name->path[0] != '/') {
		size_t index = strtoul(name->path, &end, 10);

		if (*end)
			return fail(ACCEL_INVALID_ARGUMENT,
				    "'%s' is neither a number nor an absolute path", name->path);
		status = name->ops->find(name->ops, index, &found);
		snprintf(name->path, sizeof(name->path), "%s", found.path);
	}
	if (!status && name->numa.device_node == NO_NODE)
		name->numa.device_node = name->ops->numa_node(name->path);
	return status;
}
