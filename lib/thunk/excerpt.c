/* SPDX-License-Identifier: MIT */
#include "thunk/excerpt.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

size_t utf8_size(const unsigned char *text, size_t size)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (*text < 0xc0 || *text >= 0xf8)
		return *text < 0x80;

	size_t length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
	uint32_t code = *text & (0x7fu >> length);

	for (size_t i = 1; i < length; i++) {
		if (i == size || (text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/* U+2028 to U+202E and U+2066 to U+2069 break a line, or reverse what follows. */
static bool disturbs_layout(const unsigned char text[static 3])
{
	return text[0] == 0xe2 && ((text[1] == 0x80 && text[2] >= 0xa8 && text[2] <= 0xae) ||
				   (text[1] == 0x81 && text[2] >= 0xa6 && text[2] <= 0xa9));
}

/* As utf8_size(), and 0 for a control character. */
static size_t printable_size(const unsigned char *text, size_t size)
{
	size_t length = utf8_size(text, size);

	if (*text < ' ' || *text == 0x7f || (length == 2 && *text == 0xc2 && text[1] < 0xa0))
		return 0;
	return length == 3 && disturbs_layout(text) ? 0 : length;
}

const char *excerpt_into(char *out, size_t room, const char *text, size_t size)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t used = 0;
	size_t i = 0;

	while (i < size && used + 4 + sizeof("...") <= room) {
		size_t length = printable_size(bytes + i, size - i);

		if (length)
			memcpy(out + used, bytes + i, length);
		else
			snprintf(out + used, 4, "\\%02X", bytes[i]);
		used += length ?: 3;
		i += length ?: 1;
	}
	snprintf(out + used, room - used, "%s", i < size ? "..." : "");
	return out;
}
