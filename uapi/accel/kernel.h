/* SPDX-License-Identifier: MIT */
/*
 * What a kernel sees. This is the only header that a module needs, and it links against nothing:
 * every service comes through the call. See accel_kernel(7).
 */
#ifndef ACCEL_KERNEL_H
#define ACCEL_KERNEL_H

#include <accel/types.h>
#include <stdarg.h>

#ifdef __cplusplus
#define ACCEL_EXTERN extern "C"
#else
#define ACCEL_EXTERN extern
#endif

#define ACCEL_KERNEL_ABI 1

/* An argument or a result. Before the first execution data is NULL. */
typedef struct accel_tensor {
	void *data;	     /* aligned to an element; to 128 bytes at the start of a buffer */
	const int64_t *dims; /* outside execute, a dimension may be an ACCEL_DIM() */
	size_t count;	     /* elements; 0 while a dimension is an ACCEL_DIM() */
	accel_dtype dtype;
	uint32_t rank;
} accel_tensor;

/*
 *   kind               data                                           count
 *   ACCEL_ATTR_SCALAR  one value of dtype                             1
 *   ACCEL_ATTR_ARRAY   values of dtype                                values
 *   ACCEL_ATTR_STRING  bytes, then a NUL                              bytes
 *   ACCEL_ATTR_DICT    accel_attr entries, sorted by name, bytewise   entries
 */
typedef struct accel_attr {
	const char *name;
	const void *data;
	size_t count;
	uint32_t kind;
	accel_dtype dtype;
} accel_attr;

/* One use of a kernel. The device owns it, and it lasts until the hook, or deferred work, ends. */
typedef struct accel_call {
	const struct accel_services *services;
	const char *target;
	const accel_tensor *args;
	const accel_tensor *results;
	uint32_t arg_count;
	uint32_t result_count;
	const accel_attr *attrs; /* a dictionary that lasts as long as the thunk */
	void *state;		 /* from instantiate; runs on different queues share it */
	uint32_t threads;	 /* the most threads that accel_call_parallel_for() uses */
} accel_call;

typedef void accel_range_fn(void *context, size_t begin, size_t end);

/* Only name and execute are required. */
typedef struct accel_kernel {
	const char *name;
	accel_status (*execute)(const accel_call *call);

	/*
	 * The operands that the kernel takes, such as "f32, s8|s32 -> any". A thunk with other
	 * counts or types is refused. NULL accepts all.
	 */
	const char *signature;

	/* The attribute names that it knows, such as "eps, axis". NULL accepts all. */
	const char *attributes;

	/*
	 * Checks the arguments' shapes and gives the results'. On entry results[] holds
	 * call->result_count shapes: the caller's, or else copies of the first argument's. A thunk
	 * whose caller asked for others than the hook leaves is refused. call->results is NULL.
	 * With ACCEL_DIM()s it runs again, on the real dimensions, before each execution.
	 */
	accel_status (*result_shapes)(const accel_call *call, accel_shape *results);

	/* Runs once for each thunk, after result_shapes. A failure fails the thunk's creation. */
	accel_status (*instantiate)(const accel_call *call, void **state);
	void (*destroy)(void *state);

	const char *summary; /* one line, for listings */
} accel_kernel;

typedef struct accel_module_info {
	uint32_t abi;
	uint32_t kernel_size; /* the stride of kernels[], so that accel_kernel can grow */
	uint32_t kernel_count;
	const accel_kernel *kernels;
} accel_module_info;

/* A firmware image that links several modules gives each its own symbol. */
#ifndef ACCEL_MODULE_SYMBOL
#define ACCEL_MODULE_SYMBOL accel_module_table
#endif

/* Lists a module's kernels, once: ACCEL_MODULE({ .name = "f", .execute = f }, ...); */
#define ACCEL_MODULE(...)                                                                       \
	static const accel_kernel accel_module_kernels[] = { __VA_ARGS__ };                     \
	ACCEL_EXTERN __attribute__((visibility("default")))                                     \
	const accel_module_info ACCEL_MODULE_SYMBOL;                                            \
	const accel_module_info ACCEL_MODULE_SYMBOL = { ACCEL_KERNEL_ABI, sizeof(accel_kernel), \
							sizeof(accel_module_kernels) /          \
								sizeof(accel_kernel),           \
							accel_module_kernels }

/* Use the accel_call_*() functions below. The table only grows; size tells how far it has. */
typedef struct accel_services {
	size_t size;
	void (*fail)(const accel_call *call, const char *format, va_list args);
	void (*log)(const accel_call *call, const char *format, va_list args);
	const accel_attr *(*attr)(const accel_attr *dict, const char *name);
	accel_status (*attr_int)(const accel_call *call, const char *name, int64_t *value);
	accel_status (*attr_float)(const accel_call *call, const char *name, double *value);
	const char *(*shape_text)(const accel_call *call, const accel_tensor *tensor);
	void *(*scratch)(const accel_call *call, size_t size);
	void (*parallel_for)(const accel_call *call, size_t count, size_t grain, accel_range_fn *fn,
			     void *context);
	void (*defer)(const accel_call *call);
	void (*finish)(const accel_call *call, accel_status status);
	bool (*cancelled)(const accel_call *call);
} accel_services;

/* Sets the message of a failure and returns status: return accel_call_fail(call, ...). */
__attribute__((format(printf, 3, 4))) static inline accel_status
accel_call_fail(const accel_call *call, accel_status status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	call->services->fail(call, format, args);
	va_end(args);
	return status;
}

/* Writes a line to the device's log, which on soft is the host's standard error. */
__attribute__((format(printf, 2, 3))) static inline void accel_call_log(const accel_call *call,
									const char *format, ...)
{
	va_list args;

	va_start(args, format);
	call->services->log(call, format, args);
	va_end(args);
}

/* The entry of dict, which is call->attrs or a dictionary within it, or NULL. */
static inline const accel_attr *accel_call_attr(const accel_call *call, const accel_attr *dict,
						const char *name)
{
	return call->services->attr(dict, name);
}

/*
 * Read a scalar attribute: a bool or an integer of any width, or an f32 or f64. If it is absent,
 * *value keeps its default. If it has another type, they fail with a message that names it.
 */
static inline accel_status accel_call_attr_int(const accel_call *call, const char *name,
					       int64_t *value)
{
	return call->services->attr_int(call, name, value);
}

static inline accel_status accel_call_attr_float(const accel_call *call, const char *name,
						 double *value)
{
	return call->services->attr_float(call, name, value);
}

/* A shape as text, "f32[4,3]", for a message. The latest four stay valid. */
static inline const char *accel_call_shape_text(const accel_call *call, const accel_tensor *tensor)
{
	return call->services->shape_text(call, tensor);
}

/*
 * Uninitialised memory, aligned to 128 bytes, that lasts until the call ends or asks again.
 * NULL if there is none. It is reused from call to call, so asking is cheap.
 */
static inline void *accel_call_scratch(const accel_call *call, size_t size)
{
	return call->services->scratch(call, size);
}

/*
 * Runs fn on disjoint ranges that cover [0, count), on up to call->threads threads, and returns
 * when all are done. Each range but the last is a multiple of grain long. Of the other services,
 * fn may use those that only read: attr, cancelled, log and parallel_for itself.
 */
static inline void accel_call_parallel_for(const accel_call *call, size_t count, size_t grain,
					   accel_range_fn *fn, void *context)
{
	call->services->parallel_for(call, count, grain, fn, context);
}

/*
 * Lets execute, and no other hook, return before its work is done. After accel_call_defer() its
 * return value is ignored, and the call ends when any thread calls accel_call_finish(), exactly
 * once. Later work on the queue waits, but no worker does.
 */
static inline void accel_call_defer(const accel_call *call)
{
	call->services->defer(call);
}

static inline void accel_call_finish(const accel_call *call, accel_status status)
{
	call->services->finish(call, status);
}

/* Whether the host has cancelled this call. A kernel that gives up returns ACCEL_CANCELLED. */
static inline bool accel_call_cancelled(const accel_call *call)
{
	return call->services->cancelled(call);
}

#endif
