/* SPDX-License-Identifier: MIT */
/* Which bytes of a user's text are characters, and which of those a terminal may be given. */
#ifndef COMMON_UTF8_H
#define COMMON_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For `size`, when a NUL ends the text. */
#define UTF8_ENDED SIZE_MAX

#define UTF8_PIECE_SIZE 5

/* Bytes in the character at text, which has at least one; 0 if it is not UTF-8. */
static inline size_t utf8_decode(const char *text, size_t size, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = 2 + (*bytes >= 0xe0) + (*bytes >= 0xf0);

	*code = *bytes;
	if (*code < 0xc0 || *code >= 0xf8)
		return *code < 0x80;
	*code &= 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if (i == size || (bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static inline size_t utf8_size(const char *text, size_t size)
{
	return utf8_decode(text, size, &(uint32_t){ 0 });
}

/* 0 too for C0, DEL and C1, and for the characters that break a line or reverse what follows. */
static inline size_t utf8_printable_size(const char *text, size_t size)
{
	uint32_t code;
	size_t length = utf8_decode(text, size, &code);
	bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0) ||
			  (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return is_control ? 0 : length;
}

/*
 * What iconv calls the encoding of a file, or NULL for UTF-8. Source code starts with ASCII, whose
 * zeros tell as much as a byte order mark does.
 */
static inline const char *utf8_other_encoding(const char *bytes, size_t size)
{
	if (size < 4)
		return NULL;
	if (!bytes[2] && !bytes[3])
		return "UTF-32LE";
	if (!bytes[0] && !bytes[1])
		return "UTF-32BE";
	if (!__builtin_memcmp(bytes, "\xff\xfe", 2) || (!bytes[1] && !bytes[3]))
		return "UTF-16LE";
	if (!__builtin_memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && !bytes[2]))
		return "UTF-16BE";
	return NULL;
}

/* Takes a printable character from a string, or else one byte as \xNN. Returns piece. */
static inline const char *utf8_take_escaped(const char **text, char piece[static UTF8_PIECE_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	size_t length = utf8_printable_size(*text, UTF8_ENDED);
	unsigned char first = (unsigned char)**text;
	const char escape[] = { '\\', 'x', digits[first >> 4], digits[first & 15] };
	size_t size = length ?: sizeof(escape);

	__builtin_memcpy(piece, length ? *text : escape, size);
	piece[size] = '\0';
	*text += length ?: 1;
	return piece;
}

#endif
