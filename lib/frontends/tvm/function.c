/* SPDX-License-Identifier: MIT */
/* TVM passes any number of arguments, of any types. This holds them to a function's parameters. */
#include "tvm/function.h"

#include <stdlib.h>
#include <string.h>

/* A queue, a thunk and its operands. */
#define MAX_ARGUMENTS (2 + ACCEL_MAX_OPERANDS)

/* What follows an object's header. */
static const void *cell_of(const TVMFFIAny *value)
{
	return value->v_obj + 1;
}

bool value_bytes(const TVMFFIAny *value, TVMFFIByteArray *bytes)
{
	switch (value->type_index) {
	case kTVMFFIRawStr:
		*bytes = (TVMFFIByteArray){ value->v_c_str, strlen(value->v_c_str) };
		return true;
	case kTVMFFISmallStr:
	case kTVMFFISmallBytes:
		*bytes = (TVMFFIByteArray){ value->v_bytes, value->small_str_len };
		return true;
	case kTVMFFIByteArrayPtr:
		*bytes = *(const TVMFFIByteArray *)value->v_ptr;
		return true;
	case kTVMFFIStr:
	case kTVMFFIBytes:
		*bytes = *(const TVMFFIByteArray *)cell_of(value);
		return true;
	default:
		return false;
	}
}

static int mismatch(const char *name, const struct parameter *parameter, const TVMFFIAny *any)
{
	static const char *const wanted[] = {
		[KIND_NUMBER] = "an int below 2**63",
		[KIND_TEXT] = "a str",
		[KIND_BYTES] = "a str or bytes",
		[KIND_TENSOR] = "a Tensor",
	};
	TVMFFIByteArray got = TVMFFIGetTypeInfo(any->type_index)->type_key;

	return raise_error("TypeError", "%s: %s must be %s%s, not %.*s", name, parameter->name,
			   parameter->type ? "an " : "",
			   parameter->type ? parameter->type->key : wanted[parameter->kind],
			   (int)got.size, got.data);
}

static int read_text(const char *name, const struct parameter *parameter, TVMFFIByteArray bytes,
		     struct value *value)
{
	if (memchr(bytes.data, 0, bytes.size))
		return raise_error("ValueError", "%s: %s holds a NUL", name, parameter->name);
	value->text = strndup(bytes.data, bytes.size);
	return value->text ? 0 : raise_no_memory();
}

static int read_value(const char *name, const struct parameter *parameter, const TVMFFIAny *any,
		      struct value *value)
{
	TVMFFIByteArray bytes;

	*value = (struct value){ 0 };
	if (parameter->optional && any->type_index == kTVMFFINone)
		return 0;
	value->any = any;
	if (parameter->kind == KIND_HANDLE && handle_is(any, parameter->type)) {
		value->handle = any->v_obj;
		if (parameter->type == &device_type && !device_use(value->handle))
			return raise_status(ACCEL_FAILED_PRECONDITION,
					    "the device has been closed");
	} else if (parameter->kind == KIND_NUMBER && any->type_index == kTVMFFIInt) {
		if (any->v_int64 < 0)
			return raise_error("ValueError", "%s: %s is negative", name,
					   parameter->name);
		value->number = any->v_uint64;
	} else if (parameter->kind == KIND_TEXT && value_bytes(any, &bytes)) {
		return read_text(name, parameter, bytes, value);
	} else if (parameter->kind == KIND_BYTES && value_bytes(any, &bytes)) {
		value->bytes = bytes;
	} else if (parameter->kind == KIND_TENSOR && any->type_index == kTVMFFITensor) {
		/* Not a bare DLTensor, since nothing would keep its memory alive. */
		value->tensor = cell_of(any);
	} else if (parameter->kind != KIND_ANY) {
		return mismatch(name, parameter, any);
	}
	return 0;
}

static void release_values(struct value *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(values[i].text);
		if (values[i].handle && values[i].any->type_index == device_type.index)
			device_end_use(values[i].handle);
	}
}

/* Returns how many values the body may look at, or -1. */
static int count_values(const char *name, const struct parameter *parameters, int count)
{
	int least = 0;
	int fixed = 0;
	int most;

	for (; parameters[fixed].name && !parameters[fixed].repeats; fixed++)
		least = parameters[fixed].optional ? least : fixed + 1;
	most = parameters[fixed].repeats ? MAX_ARGUMENTS : fixed;
	if (count >= least && count <= most)
		return count > fixed ? count : fixed;
	if (least == most)
		return raise_error("TypeError", "%s takes %d argument%s, not %d", name, most,
				   most == 1 ? "" : "s", count);
	return raise_error("TypeError", "%s takes %d to %d arguments, not %d", name, least, most,
			   count);
}

int function_call(const char *name, const struct parameter *parameters, function_body *body,
		  const TVMFFIAny *args, int32_t count, TVMFFIAny *result)
{
	static const TVMFFIAny none = { kTVMFFINone };
	const struct parameter *parameter = parameters;
	struct value values[MAX_ARGUMENTS];
	int wanted = count_values(name, parameters, count);
	struct listening listening;
	int ready = 0;
	int failed;

	orphans_release();
	while (ready < wanted &&
	       !read_value(name, parameter, ready < count ? &args[ready] : &none, &values[ready])) {
		parameter += !parameter->repeats;
		ready++;
	}
	signals_listen(&listening);
	failed = ready == wanted ? body(values, (size_t)ready, result) : -1;
	release_values(values, (size_t)ready);
	if (signals_end(&listening))
		failed =
			raise_error("EnvErrorAlreadySet", "a signal's handler raised an exception");
	if (failed)
		result_clear(result);
	return failed;
}
