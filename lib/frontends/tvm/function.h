/* SPDX-License-Identifier: MIT */
/*
 * The module's functions. Each declares its parameters, and its body runs only if the arguments
 * match them. As in TVM, an int is 0 for success, or -1 with the error raised.
 */
#ifndef TVM_FUNCTION_H
#define TVM_FUNCTION_H

#include "tvm/handle.h"

enum kind {
	KIND_HANDLE,
	KIND_NUMBER, /* an int, not negative */
	KIND_TEXT,   /* a str or bytes with no NUL */
	KIND_BYTES,  /* the same, with any bytes */
	KIND_TENSOR,
	KIND_ANY,
};

struct parameter {
	const char *name;
	enum kind kind;
	const struct handle_type *type;
	bool optional; /* it may be None, or left out at the end */
	bool repeats;  /* the last one: any number of handles */
};

#define HANDLE(name, type, ...)                              \
	{                                                    \
		name, KIND_HANDLE, &type##_type, __VA_ARGS__ \
	}
#define NUMBER(name, ...)                            \
	{                                            \
		name, KIND_NUMBER, NULL, __VA_ARGS__ \
	}
#define TEXT(name, ...)                            \
	{                                          \
		name, KIND_TEXT, NULL, __VA_ARGS__ \
	}
#define BYTES(name, ...)                            \
	{                                           \
		name, KIND_BYTES, NULL, __VA_ARGS__ \
	}
#define TENSOR(name)              \
	{                         \
		name, KIND_TENSOR \
	}
#define ANY(name)                                \
	{                                        \
		name, KIND_ANY, .optional = true \
	}

/* An argument. All of it is zero if it is None or left out. */
struct value {
	const TVMFFIAny *any;
	void *handle; /* a device is in use for the length of the call */
	uint64_t number;
	char *text;
	TVMFFIByteArray bytes;
	const DLTensor *tensor;
};

/* If this fails, what it has left in *result is released. */
typedef int function_body(const struct value *args, size_t count, TVMFFIAny *result);

int function_call(const char *name, const struct parameter *parameters, function_body *body,
		  const TVMFFIAny *args, int32_t count, TVMFFIAny *result);

/* FUNCTION(name, parameters...) { body } exports a function. */
#define FUNCTION(name, ...)                                                                       \
	static function_body name##_body;                                                         \
	ACCEL_API int __tvm_ffi_##name(void *, const TVMFFIAny *, int32_t, TVMFFIAny *);          \
	int __tvm_ffi_##name(void *self, const TVMFFIAny *args, int32_t count, TVMFFIAny *result) \
	{                                                                                         \
		static const struct parameter parameters[] = { __VA_ARGS__ __VA_OPT__(, ){ 0 } }; \
                                                                                                  \
		return function_call(#name, parameters, name##_body, args, count, result);        \
	}                                                                                         \
	static int name##_body(const struct value *args, size_t count, TVMFFIAny *result)

/* False unless the value is a str or bytes, which *bytes then points into. */
bool value_bytes(const TVMFFIAny *value, TVMFFIByteArray *bytes);

/* error.c */

/* kind is a Python exception's name, such as "TypeError". */
__attribute__((format(printf, 2, 3))) void error_raise(const char *kind, const char *format, ...);

/* The error's kind is "accel." and the status's name. */
void error_raise_status(accel_status status, const char *message);

#define raise_error(...) (error_raise(__VA_ARGS__), -1)
#define raise_status(status, message) (error_raise_status(status, message), -1)
#define raise_no_memory() raise_error("MemoryError", "out of host memory")

/* Raises the library's latest failure, if status is one. */
static inline int check(accel_status status)
{
	return status ? raise_status(status, accel_error_message()) : 0;
}

/* Copies text, cut to fit, with '?' for each byte that is not part of a UTF-8 character. */
void copy_as_utf8(char *to, size_t size, const char *from);

/* signals.c */

/* Between these, the host's signal handlers run while the library blocks. They nest. */
struct listening {
	struct listening *outer;
	bool raised;
};

void signals_listen(struct listening *listening);

/* True if a handler has raised an exception, which is then pending in the host. */
bool signals_end(struct listening *listening);

/* result.c */

static inline TVMFFIAny any_number(uint64_t number)
{
	return (TVMFFIAny){ kTVMFFIInt, .v_uint64 = number };
}

/* A view, for the two calls below, which copy it. */
static inline TVMFFIAny any_text(const char *text)
{
	return (TVMFFIAny){ kTVMFFIRawStr, .v_c_str = text };
}

/* An Array of these items, or a Map of these keys and values in turn. */
int result_array(TVMFFIAny *items, size_t count, TVMFFIAny *result);
int result_map(TVMFFIAny *items, size_t count, TVMFFIAny *result);

#define RESULT_MAP(result, ...)                  \
	result_map((TVMFFIAny[]){ __VA_ARGS__ }, \
		   sizeof((TVMFFIAny[]){ __VA_ARGS__ }) / sizeof(TVMFFIAny), result)

/* An Array of what item() makes of each index. */
typedef int item_fn(const void *context, size_t index, TVMFFIAny *item);
int result_list(item_fn *item, const void *context, size_t count, TVMFFIAny *result);

/* A str, as copy_as_utf8() leaves it. */
int result_text(const char *text, TVMFFIAny *result);

/* Releases what a value owns, and makes it None. */
void result_clear(TVMFFIAny *result);

#endif
