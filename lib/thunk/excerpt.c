/* SPDX-License-Identifier: MIT */
#include "thunk/excerpt.h"

#include "common/utf8.h"

#include <stdio.h>
#include <string.h>

const char *excerpt_into(char *out, size_t room, const char *text, size_t size)
{
	size_t used = 0;
	size_t i = 0;

	while (i < size && used + 4 + sizeof("...") <= room) {
		size_t length = utf8_printable_size(text + i, size - i);

		if (length)
			memcpy(out + used, text + i, length);
		else
			snprintf(out + used, 4, "\\%02X", (unsigned char)text[i]);
		used += length ?: 3;
		i += length ?: 1;
	}
	snprintf(out + used, room - used, "%s", i < size ? "..." : "");
	return out;
}
