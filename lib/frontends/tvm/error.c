/* SPDX-License-Identifier: MIT */
#include "tvm/function.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE 1024

/* The bytes in the character that starts here, or 0 if none does. */
static size_t character_length(const unsigned char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0xffu >> length);

	if (*text < 0xc0)
		return *text < 0x80;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}

/* Python would raise UnicodeDecodeError in place of the error that has such a byte. */
void copy_as_utf8(char *to, size_t size, const char *from)
{
	snprintf(to, size, "%s", from);
	while (*to) {
		size_t length = character_length((unsigned char *)to);

		if (!length)
			*to = '?';
		to += length ?: 1;
	}
}

/* With no backtrace, which takes TVM milliseconds and would show only this module. */
static void set_error(const char *kind, const char *message)
{
	char text[MESSAGE_SIZE];
	TVMFFIObjectHandle error;

	copy_as_utf8(text, sizeof(text), message);
	if (TVMFFIErrorCreate(&(TVMFFIByteArray){ kind, strlen(kind) },
			      &(TVMFFIByteArray){ text, strlen(text) }, &(TVMFFIByteArray){ "", 0 },
			      &error)) {
		TVMFFIErrorSetRaisedFromCStr(kind, text);
		return;
	}
	TVMFFIErrorSetRaised(error);
	TVMFFIObjectDecRef(error);
}

void error_raise(const char *kind, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	set_error(kind, message);
}

void error_raise_status(accel_status status, const char *message)
{
	char kind[64];

	snprintf(kind, sizeof(kind), "accel.%s", accel_status_name(status));
	set_error(kind, message);
}
