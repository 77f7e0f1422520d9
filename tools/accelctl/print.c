/* SPDX-License-Identifier: MIT */
#include "print.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

/* The length of the UTF-8 sequence at text, or 0 if it is malformed, overlong or a surrogate. */
static size_t decode(const char *text, uint32_t *point)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*point = bytes[0];
	if (*point < 0x80)
		return 1;
	if (*point < 0xc0 || *point >= 0xf8)
		return 0;
	*point &= 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3f);
	}
	if (*point < smallest[length] || *point > 0x10ffff || (*point & ~0x7ffu) == 0xd800)
		return 0;
	return length;
}

/* C0, DEL and C1, and the code points that break a line or reverse what follows. */
static bool is_control(uint32_t point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
	       (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static void print_escaped(FILE *stream, const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0) {
		fputs("(out of memory)\n", stream);
		return;
	}
	for (const char *at = text; *at;) {
		uint32_t point;
		size_t length = decode(at, &point);

		if (length && !is_control(point)) {
			fwrite(at, 1, length, stream);
			at += length;
		} else {
			fprintf(stream, "\\x%02x", (unsigned char)*at++);
		}
	}
	fputc('\n', stream);
	free(text);
}

void print_line(FILE *stream, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_escaped(stream, format, args);
	va_end(args);
}

void print_message(const char *format, ...)
{
	va_list args;

	fputs("accelctl: ", stderr);
	va_start(args, format);
	print_escaped(stderr, format, args);
	va_end(args);
}

const char *time_text(uint64_t ns, char text[static TIME_TEXT_SIZE])
{
	if (ns < 10000)
		snprintf(text, TIME_TEXT_SIZE, "%u ns", (unsigned)ns);
	else if (ns < 10 * ACCEL_MILLISECOND)
		snprintf(text, TIME_TEXT_SIZE, "%.1f us", (double)ns / 1e3);
	else
		snprintf(text, TIME_TEXT_SIZE, "%.1f ms", (double)ns / 1e6);
	return text;
}

json_t *json_text(const char *text)
{
	static const char replacement[] = "\xef\xbf\xbd";
	char *clean = calloc(strlen(text) + 1, strlen(replacement));
	char *end = clean;
	json_t *value;

	if (!clean)
		return NULL;
	while (*text) {
		uint32_t point;
		size_t length = decode(text, &point);

		end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
		text += length ?: 1;
	}
	value = json_string(clean);
	free(clean);
	return value;
}

void json_append(json_t **array, json_t *value)
{
	if (json_array_append_new(*array, value)) {
		json_decref(*array);
		*array = NULL;
	}
}

int print_json(FILE *stream, json_t *value)
{
	/* ASCII, because C1 controls are legal in JSON and it is often read on a terminal. */
	char *text = json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));

	json_decref(value);
	if (!text)
		return print_no_memory();
	fprintf(stream, "%s\n", text);
	free(text);
	return 0;
}

int print_flush(void)
{
	if (fflush(stdout))
		return print_error("cannot write to standard output: %s", strerror(errno));
	if (ferror(stdout))
		return print_error("cannot write to standard output");
	return 0;
}
