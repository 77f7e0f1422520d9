/* SPDX-License-Identifier: MIT */
#include "signature.h"

#include <string.h>

#define ARROW "->"

const char *signature_of(const accel_module *module, const char *target)
{
	accel_target_info info = { .struct_size = sizeof(info) };

	for (size_t i = 0; i < accel_module_target_count(module); i++) {
		if (!accel_module_get_target(module, i, &info) && !strcmp(info.name, target))
			return strstr(info.signature, ARROW) ? info.signature : NULL;
	}
	return NULL;
}

static size_t count_operands(const char *at, const char *end)
{
	size_t count = at + strspn(at, " \t") < end;

	for (; at < end; at++)
		count += *at == ',';
	return count;
}

size_t signature_arg_count(const char *signature)
{
	return count_operands(signature, strstr(signature, ARROW));
}

size_t signature_result_count(const char *signature)
{
	return count_operands(strstr(signature, ARROW) + strlen(ARROW), strchr(signature, '\0'));
}

static bool is_word(const char *at, size_t length, const char *word)
{
	return length == strlen(word) && !memcmp(at, word, length);
}

bool signature_accepts(const char *signature, size_t arg, accel_dtype dtype)
{
	const char *end = strstr(signature, ARROW);
	size_t index = 0;

	for (const char *at = signature; at < end; at++) {
		size_t length = strcspn(at, " \t|,-");

		if (index == arg &&
		    (is_word(at, length, "any") || is_word(at, length, accel_dtype_name(dtype))))
			return true;
		at += length;
		index += *at == ',';
	}
	return false;
}
