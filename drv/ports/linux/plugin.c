/* SPDX-License-Identifier: MIT */
/* The device's side of the XLA plug-in, which it loads from beside itself when first needed. */
#include "ports/linux/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static xla_adapt_fn *adapt;
static __thread struct xla_scope *current;

void xla_scope_enter(struct xla_scope *scope)
{
	current = scope;
}

static struct xla_scope *current_scope(void)
{
	return current;
}

void xla_scope_clear(struct xla_scope *scope)
{
	while (scope->handlers) {
		struct xla_registered *handler = scope->handlers;

		scope->handlers = handler->next;
		free(handler);
	}
	free(scope->types);
	free(scope->probed);
	*scope = (struct xla_scope){ 0 };
}

static void set_running(const char *target)
{
	port_set_running(target, 0, 0);
}

static accel_status load(const char *why, char *message)
{
	static const struct xla_host host = {
		XLA_PLUGIN_ABI, current_scope, xla_scope_enter, set_running, thread_start,
	};
	const char *program = program_path();
	char path[PATH_MAX];
	xla_attach_fn *attach;
	void *library;

	snprintf(path, sizeof(path), "%.*sxla.so", (int)(basename(program) - program), program);
	if (access(path, F_OK))
		return fw_fail(message, ACCEL_UNIMPLEMENTED,
			       "%s. XLA FFI handlers need a plug-in: run 'make setup xla' in "
			       "libaccel's source, and 'make install' if it is installed. "
			       "There is no %s",
			       why, path);
	/* Global, so that modules find its XLA_FFI_GetApi(). */
	library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
	if (!library)
		return fw_fail(message, ACCEL_FAILED_PRECONDITION,
			       "the XLA plug-in does not load: %s", dlerror());
	attach = dlsym(library, "accel_xla_attach");
	adapt = attach ? attach(&host) : NULL;
	if (adapt)
		return ACCEL_OK;
	dlclose(library);
	return fw_fail(message, ACCEL_FAILED_PRECONDITION,
		       "%s belongs to another version of libaccel: build it again with 'make xla'",
		       path);
}

accel_status xla_require(const char *why, char *message)
{
	accel_status status;

	pthread_mutex_lock(&lock);
	status = adapt ? ACCEL_OK : load(why, message);
	pthread_mutex_unlock(&lock);
	return status;
}

accel_status xla_adapt(struct port_module *module, struct xla_bundle *bundle, accel_kernel *kernel,
		       void **state, char *message)
{
	char text[ACCEL_MESSAGE_SIZE];
	accel_status status;

	fw_say(text, "'%s' is a function, not a kernel. " XLA_LEGACY_HINT, bundle->name);
	status = xla_require(text, message);
	if (status)
		return status;
	bundle->threads = module->threads;
	xla_scope_enter(&module->scope);
	port_set_running(bundle->name, 0, 0);
	status = adapt(bundle, kernel, state, text);
	port_set_running(NULL, 0, 0);
	xla_scope_enter(NULL);
	if (status)
		return fw_fail(message, status, "function '%s': %s", bundle->name, text);
	module->has_handlers = true;
	return ACCEL_OK;
}
