/* SPDX-License-Identifier: MIT */
/* Formatting, through stb_sprintf, which needs no C library. */
#include "firmware/port.h"

#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOUNALIGNED
#include <stb_sprintf.h>

void port_format(char *text, size_t size, const char *format, va_list args)
{
	if (size)
		stbsp_vsnprintf(text, (int)size, format, args);
}
