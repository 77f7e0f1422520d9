/* SPDX-License-Identifier: MIT */
#include "firmware/text.h"

size_t text_length(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

int text_compare(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return (unsigned char)*a - (unsigned char)*b;
}

bool text_lists(const char *list, size_t size, const char *word)
{
	size_t length = text_length(word);
	size_t start = 0;

	for (size_t i = 0; i <= size; i++) {
		if (i < size && list[i] != ',' && list[i] != '|' && list[i] != ' ')
			continue;
		if (length && i - start == length && !__builtin_memcmp(list + start, word, length))
			return true;
		start = i + 1;
	}
	return false;
}

void text_append(char *text, size_t size, const char *format, ...)
{
	size_t used = text_length(text);
	va_list args;

	va_start(args, format);
	port_format(text + used, size - used, format, args);
	va_end(args);
}

void fw_say(char *message, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	port_format(message, ACCEL_MESSAGE_SIZE, format, args);
	va_end(args);
}

const char *text_of_shape(char *text, size_t size, accel_dtype dtype, uint32_t rank,
			  const int64_t *dims)
{
	text[0] = '\0';
	text_append(text, size, "%s[", accel_dtype_name(dtype) ?: "?");
	for (uint32_t i = 0; i < rank; i++) {
		const char *comma = i ? "," : "";

		if (dims[i] < 0)
			text_append(text, size, "%s?%lld", comma, (long long)(-1 - dims[i]));
		else
			text_append(text, size, "%s%lld", comma, (long long)dims[i]);
	}
	text_append(text, size, "]");
	return text;
}
