/* SPDX-License-Identifier: MIT */
#include "hlo_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

accel_hlo *parsed(const char *format, ...)
{
	static accel_hlo *hlo;
	va_list args;
	char *text;

	va_start(args, format);
	CHECK(vasprintf(&text, format, args) >= 0);
	va_end(args);
	accel_hlo_destroy(hlo);
	CHECK_OK(accel_hlo_parse(text, strlen(text), &hlo));
	free(text);
	return hlo;
}

const char *printed(const accel_hlo *hlo)
{
	static char *text;
	accel_hlo *again;
	char *second;
	size_t size;

	free(text);
	CHECK_OK(accel_hlo_print(hlo, &text, &size));
	CHECK_EQ(size, strlen(text));
	if (accel_hlo_parse(text, size, &again))
		FAIL("%s, in\n%s", accel_error_message(), text);
	CHECK_OK(accel_hlo_print(again, &second, NULL));
	if (strcmp(text, second))
		FAIL("%s\nreads back as\n%s", text, second);
	accel_hlo_destroy(again);
	free(second);
	return text;
}

size_t occurrences(const char *text, const char *part)
{
	const char *end = text + strlen(text);
	size_t count = 0;

	for (; text < end; text++)
		count += *text == *part && !strncmp(text, part, strlen(part));
	return count;
}
