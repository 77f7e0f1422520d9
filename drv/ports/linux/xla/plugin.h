/* SPDX-License-Identifier: MIT */
/* The line between the device and its XLA plug-in. It needs none of XLA's headers. */
#ifndef XLA_PLUGIN_H
#define XLA_PLUGIN_H

#include <accel/kernel.h>
#include <pthread.h>

/* Changes with anything in this file. */
#define XLA_PLUGIN_ABI 1

#define XLA_LEGACY_HINT \
	"If it is a legacy custom call, give api_version 1, 2 or 3 (accelctl: --api-version)"

/* A handler that code has registered under a name. */
struct xla_registered {
	struct xla_registered *next;
	void *execute;
	void *instantiate; /* or NULL */
	char name[];
};

/* What the FFI knows of one module. The plug-in fills it with malloc(), and the device frees it. */
struct xla_scope {
	struct xla_registered *handlers;
	struct xla_type *types;
	size_t type_count;
	struct xla_probed *probed;
	size_t probed_count;
};

/* What a target names. Only name and execute are required. */
struct xla_bundle {
	const char *name; /* lasts as long as the module */
	void *execute;
	void *instantiate;
	void *type_id;	 /* an XLA_FFI_TypeId */
	void *type_info; /* an XLA_FFI_TypeInfo */
	uint32_t threads;
};

/* The device, for the plug-in. */
struct xla_host {
	uint32_t abi;
	/* Of the module that this thread is loading or making a thunk from, or NULL. */
	struct xla_scope *(*scope)(void);
	void (*enter_scope)(struct xla_scope *scope);
	void (*set_running)(const char *target);
	int (*thread_start)(pthread_t *thread, const char *name, void *(*fn)(void *), void *arg);
};

/* As port_module_adapt(), within the module's scope. */
typedef accel_status xla_adapt_fn(const struct xla_bundle *bundle, accel_kernel *kernel,
				  void **state, char *message);

/* The plug-in's accel_xla_attach(). NULL if it was built for another ABI. */
typedef xla_adapt_fn *xla_attach_fn(const struct xla_host *host);

#endif
