/* SPDX-License-Identifier: MIT */
/* From a file's bytes to text that the lexer can read, or to what the file is instead. */
#include "common/utf8.h"
#include "program/hlo_parse.h"

#include <errno.h>
#include <iconv.h>

#define HOW_TO_GET_HLO                                                                     \
	"in JAX, use jax.jit(f).lower(x).as_text(\"hlo\"); for a file, use xla-translate " \
	"--stablehlo-to-hlo-text"

static bool starts_with(const char *bytes, size_t size, const char *prefix, size_t length)
{
	return size >= length && !memcmp(bytes, prefix, length);
}

/* *made is the room in out, and then how much of it is used. */
static accel_status convert(const char *encoding, const char *bytes, size_t size, char *out,
			    size_t *made)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	char *in = (char *)bytes;
	size_t room = *made;

	if ((intptr_t)converter == -1)
		return fail_errno(errno, "cannot convert text from %s", encoding);
	iconv(converter, &in, &size, &out, &room);
	iconv_close(converter);
	*made -= room;
	if (size)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "the text starts as %s, but byte %zu is not that", encoding,
			    (size_t)(in - bytes));
	return ACCEL_OK;
}

/* out may be the same as in. XLA escapes every control character, so none belongs here. */
static accel_status clean(const char *in, size_t size, char *out)
{
	struct lexer lex = { .start = out };
	const char *end = in + size;

	while (starts_with(in, (size_t)(end - in), "\xef\xbb\xbf", 3))
		in += 3;
	while (in < end) {
		unsigned char c = (unsigned char)*in++;

		if (c == '\r') {
			if (in < end && *in == '\n')
				continue;
			c = '\n';
		} else if ((c < ' ' && c != '\n' && c != '\t') || c == 0x7f) {
			return lex_fail(&lex, out,
					"byte 0x%02x is not text; a serialized module must be "
					"printed as HLO text first",
					c);
		}
		*out++ = (char)c;
	}
	*out = '\0';
	return ACCEL_OK;
}

accel_status hlo_decode(const void *bytes, size_t size, char **text)
{
	*text = NULL;
	if (size > ACCEL_MAX_HLO_SIZE)
		return fail(ACCEL_RESOURCE_EXHAUSTED, "the text is too large; the limit is %d MiB",
			    (int)(ACCEL_MAX_HLO_SIZE >> 20));
	if (starts_with(bytes, size, "ML\xefR", 4))
		return fail(
			ACCEL_INVALID_ARGUMENT,
			"this is StableHLO or other MLIR bytecode, not HLO text; " HOW_TO_GET_HLO);

	const char *encoding = utf8_other_encoding(bytes, size);
	size_t room = encoding ? size + size / 2 : size;

	*text = malloc(room + 1);
	if (!*text)
		return fail_no_memory();
	if (!encoding)
		return clean(bytes, size, *text);
	return convert(encoding, bytes, size, *text, &room) ?: clean(*text, room, *text);
}

static bool is_mlir(struct lexer lex)
{
	if (lex_char(&lex, '#'))
		return lex_word(&lex).size && lex_char(&lex, '=');
	lex_char(&lex, '"');
	return lex_keyword(&lex, "module") || lex_keyword(&lex, "builtin.module") ||
	       lex_keyword(&lex, "func.func");
}

accel_status hlo_check_format(const char *text)
{
	struct lexer lex = { text, text };
	struct lexer ahead = lex;

	if (is_mlir(lex))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "this is StableHLO or other MLIR, not HLO text; " HOW_TO_GET_HLO);
	if (lex_keyword(&ahead, "HloModule") || lex_keyword(&ahead, "ENTRY"))
		return ACCEL_OK;
	/* XLA lets the first line be left out. */
	if (lex_name(&ahead).size && (lex_char(&ahead, '{') || lex_char(&ahead, '(')))
		return ACCEL_OK;
	return lex_expected(&lex, "HLO text, which starts with 'HloModule'");
}
