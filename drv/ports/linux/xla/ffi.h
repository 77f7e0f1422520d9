/* SPDX-License-Identifier: MIT */
/* What the plug-in's files share. It gives the FFI's opaque types their bodies. */
#ifndef XLA_FFI_PLUGIN_H
#define XLA_FFI_PLUGIN_H

#include "plugin.h"

#include <stdio.h>

#pragma GCC visibility push(default)
#include <xla/ffi/api/c_api.h>
#pragma GCC visibility pop

#if XLA_FFI_API_MAJOR != 0 || XLA_FFI_API_MINOR < 2
#error "The plug-in needs the headers of jaxlib 0.8.1 or later. It runs older handlers too."
#endif

#define say(message, status, ...) \
	(snprintf(message, ACCEL_MESSAGE_SIZE, __VA_ARGS__), (accel_status)(status))
#define no_memory(message) say(message, ACCEL_RESOURCE_EXHAUSTED, "out of device memory")

struct XLA_FFI_Error {
	accel_status code;
	char message[ACCEL_MESSAGE_SIZE];
};

/* Only the blocks change after instantiate, so calls on several queues can share the rest. */
struct thunk {
	XLA_FFI_Handler *execute;
	XLA_FFI_Handler *instantiate;
	int instantiate_minor; /* the FFI version that it was built for */
	struct xla_scope *scope;
	uint32_t threads;
	XLA_FFI_Attrs attrs;

	void *state;
	int64_t state_type;
	void (*deleter)(void *state);

	pthread_mutex_t lock; /* of blocks */
	struct block *blocks;
};

/* What a handler's ctx points to. It lasts until the call ends, with its future if it has one. */
struct context {
	struct thunk *thunk;
	const char *target;
	XLA_FFI_ExecutionStage stage;
	int64_t run_id; /* 0 until it is asked for */
};

static inline struct context *context_of(XLA_FFI_ExecutionContext *ctx)
{
	return (struct context *)ctx;
}

extern const struct xla_host *host;
extern XLA_FFI_Api api;

/* call.c */
xla_adapt_fn thunk_adapt;

/* A frame with no context, operands or attributes. */
XLA_FFI_CallFrame frame_empty(XLA_FFI_ExecutionStage stage);

/* guard.cc: calls the handler, and makes an error of a C++ exception. */
XLA_FFI_Error *guarded_call(XLA_FFI_Handler *handler, XLA_FFI_CallFrame *frame);

/* error.c */
__attribute__((format(printf, 2, 3))) XLA_FFI_Error *error_new(accel_status code,
							       const char *format, ...);
void error_free(XLA_FFI_Error *error);

/* Frees an error, which may be NULL, and makes it the call's outcome. */
accel_status error_report(const accel_call *call, XLA_FFI_Error *error);

/* Whether this is the latest error that the calling thread has made. */
bool error_is_latest(const XLA_FFI_Error *error);

XLA_FFI_Error_Create error_create;
XLA_FFI_Error_Destroy error_destroy;

/* probe.c: checks that a function is a handler that we can run, and gives its FFI version. */
accel_status probe(XLA_FFI_Handler *handler, int *minor, char *message);

/* attrs.c. Call attrs_free() whatever attrs_convert() returns. */
bool attrs_convert(const accel_attr *dict, XLA_FFI_Attrs *attrs);
void attrs_free(XLA_FFI_Attrs *attrs);

/* registry.c */
bool type_add(XLA_FFI_TypeId *id, void (*deleter)(void *));
void (*type_deleter(const struct xla_scope *scope, int64_t id))(void *);
XLA_FFI_Type_Register type_register;
XLA_FFI_Handler_Register handler_register;

/* state.c */
XLA_FFI_State_Set state_set;
XLA_FFI_State_Get state_get;

/* future.c. Both take over the future, and an error that came with it, which wins. */
void future_defer(XLA_FFI_Future *future, XLA_FFI_Error *error, const accel_call *call);
XLA_FFI_Error *future_wait(XLA_FFI_Future *future, XLA_FFI_Error *error);
XLA_FFI_Future_Create future_create;
XLA_FFI_Future_SetAvailable future_set_available;
XLA_FFI_Future_SetError future_set_error;

/* pool.c */
XLA_FFI_ThreadPool_Schedule pool_schedule;
XLA_FFI_ThreadPool_NumThreads pool_num_threads;

/* memory.c */
void memory_release(struct thunk *thunk);
XLA_FFI_DeviceMemory_Allocate memory_allocate;
XLA_FFI_DeviceMemory_Free memory_free;

#endif
