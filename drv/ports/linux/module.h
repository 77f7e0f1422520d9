/* SPDX-License-Identifier: MIT */
/* A loaded module, and the ways to call a function of it that is not in its table. */
#ifndef PORTS_LINUX_MODULE_H
#define PORTS_LINUX_MODULE_H

#include "ports/linux/linux.h"
#include "ports/linux/xla/plugin.h"

struct port_module {
	struct port_module *next; /* among those that are loaded */
	void *library;
	struct link_map *map;
	int fd;
	uint32_t threads;
	char name[48];

	const char **functions; /* sorted */
	size_t function_count;

	struct xla_scope scope;
	bool has_handlers; /* XLA FFI code of it has run */
	char path[];	   /* that the host copied it from */
};

/* Lists the functions that the module itself exports, and the handlers that it has registered. */
accel_status symbols_read(struct port_module *module, char *message);

/* The list's own copy of a name, or NULL. */
const char *symbols_find(const struct port_module *module, const char *name);

/* The address of a function or a variable that the module itself exports, or NULL. */
void *symbols_address(const struct port_module *module, const char *name, bool *is_function);

/* As port_module_adapt(), for API versions 1 to 3. */
accel_status legacy_adapt(const struct port_module *module, void *function, uint32_t api_version,
			  bool tuple, accel_kernel *kernel, void **state, char *message);

/* Loads the XLA plug-in unless that has been done. A failure's message starts with why. */
accel_status xla_require(const char *why, char *message);

/* As port_module_adapt(), for API version 4. */
accel_status xla_adapt(struct port_module *module, struct xla_bundle *bundle, accel_kernel *kernel,
		       void **state, char *message);

/* Says whose code this thread is about to run, or NULL. */
void xla_scope_enter(struct xla_scope *scope);
void xla_scope_clear(struct xla_scope *scope);

#endif
