/* SPDX-License-Identifier: MIT */
/* Results that are more than a number or a handle. */
#include "tvm/function.h"

#include <stdlib.h>
#include <string.h>

/* TVM's C interface makes containers only through its global functions. */
static int call_global(const char *name, TVMFFIAny *items, size_t count, TVMFFIAny *result)
{
	TVMFFIObjectHandle function;
	int failed;

	if (TVMFFIFunctionGetGlobal(&(TVMFFIByteArray){ name, strlen(name) }, &function))
		return -1;
	if (!function)
		return raise_error("RuntimeError", "this TVM-FFI has no function %s", name);
	failed = TVMFFIFunctionCall(function, items, (int32_t)count, result);
	TVMFFIObjectDecRef(function);
	return failed;
}

int result_map(TVMFFIAny *items, size_t count, TVMFFIAny *result)
{
	return call_global("ffi.Map", items, count, result);
}

int result_array(TVMFFIAny *items, size_t count, TVMFFIAny *result)
{
	return call_global("ffi.Array", items, count, result);
}

int result_list(item_fn *item, const void *context, size_t count, TVMFFIAny *result)
{
	TVMFFIAny *items = count <= INT32_MAX ? calloc(count ?: 1, sizeof(*items)) : NULL;
	int failed = 0;

	if (!items)
		return raise_no_memory();
	for (size_t i = 0; !failed && i < count; i++)
		failed = item(context, i, &items[i]);
	if (!failed)
		failed = result_array(items, count, result);
	for (size_t i = 0; i < count; i++)
		result_clear(&items[i]);
	free(items);
	return failed;
}

int result_text(const char *text, TVMFFIAny *result)
{
	size_t length = strlen(text);
	char *copy = malloc(length + 1);
	int failed;

	if (!copy)
		return raise_no_memory();
	copy_as_utf8(copy, length + 1, text);
	failed = TVMFFIStringFromByteArray(&(TVMFFIByteArray){ copy, length }, result);
	free(copy);
	return failed;
}

void result_clear(TVMFFIAny *result)
{
	if (result->type_index >= kTVMFFIStaticObjectBegin)
		TVMFFIObjectDecRef(result->v_obj);
	*result = (TVMFFIAny){ kTVMFFINone };
}
