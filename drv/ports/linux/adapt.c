/* SPDX-License-Identifier: MIT */
/* Reads a target that names functions: "F", or "F,instantiate=G,type_id=H,type_info=I". */
#include "ports/linux/module.h"

#include <stdlib.h>
#include <string.h>

/* The variable that a symbol is, or that it returns the address of. */
static void *variable(void *symbol, bool is_function)
{
	return is_function ? ((void *(*)(void))symbol)() : symbol;
}

static accel_status read_part(const struct port_module *module, char *part,
			      struct xla_bundle *bundle, char *message)
{
	const char *key = strsep(&part, "=");
	void **slot = !strcmp(key, "instantiate") ? &bundle->instantiate
		      : !strcmp(key, "type_id")	  ? &bundle->type_id
		      : !strcmp(key, "type_info") ? &bundle->type_info
						  : NULL;
	bool wants_function = slot == &bundle->instantiate;
	bool is_function;
	void *symbol;

	if (!slot || !part)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "function '%s': expected instantiate=, type_id= or type_info=, "
			       "not '%s'",
			       bundle->name, key);
	if (*slot)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "function '%s' already has its %s",
			       bundle->name, key);
	symbol = symbols_address(module, part, &is_function);
	if (!symbol || (wants_function && !is_function))
		return fw_fail(message, ACCEL_NOT_FOUND,
			       "function '%s': the module does not export its %s, '%s'",
			       bundle->name, key, part);
	port_set_running(part, 0, 0);
	*slot = wants_function ? symbol : variable(symbol, is_function);
	port_set_running(NULL, 0, 0);
	if (!*slot)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "function '%s' returned NULL",
			       part);
	return ACCEL_OK;
}

/* A name that the module has registered wins over a symbol. Returns whether it is one. */
static bool find_handlers(const struct port_module *module, struct xla_bundle *bundle)
{
	bool is_function;

	for (const struct xla_registered *at = module->scope.handlers; at; at = at->next) {
		if (strcmp(at->name, bundle->name) != 0)
			continue;
		bundle->execute = at->execute;
		bundle->instantiate = at->instantiate;
		return true;
	}
	bundle->execute = symbols_address(module, bundle->name, &is_function);
	return false;
}

static accel_status read_target(const struct port_module *module, char *target, bool typed,
				struct xla_bundle *bundle, char *message)
{
	const char *name = strsep(&target, ",");
	accel_status status = ACCEL_OK;
	bool registered;

	bundle->name = symbols_find(module, name);
	registered = bundle->name && find_handlers(module, bundle);
	if (!bundle->execute)
		return fw_fail(message, ACCEL_NOT_FOUND, "no target '%s'", name);
	if (!typed && (registered || target))
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "'%s' is named as an XLA FFI handler, not a legacy function: "
			       "leave out api_version (accelctl: --api-version)",
			       name);
	while (target && !status)
		status = read_part(module, strsep(&target, ","), bundle, message);
	return status;
}

accel_status port_module_adapt(struct port_module *module, const char *target, uint32_t api_version,
			       bool tuple, accel_kernel *kernel, void **state, char *message)
{
	bool typed = api_version == ACCEL_API_TYPED;
	struct xla_bundle bundle = { 0 };
	char *copy = strdup(target);
	accel_status status =
		copy ? read_target(module, copy, typed, &bundle, message) : fw_no_memory(message);

	free(copy);
	if (status)
		return status;
	status = typed ? xla_adapt(module, &bundle, kernel, state, message)
		       : legacy_adapt(module, bundle.execute, api_version, tuple, kernel, state,
				      message);
	kernel->name = bundle.name;
	return status;
}
