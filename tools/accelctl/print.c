/* SPDX-License-Identifier: MIT */
#include "print.h"

#include "common/utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static void print_escaped(FILE *stream, const char *format, va_list args)
{
	char piece[UTF8_PIECE_SIZE];
	char *text;

	if (vasprintf(&text, format, args) < 0) {
		fputs("(out of memory)\n", stream);
		return;
	}
	for (const char *at = text; *at;)
		fputs(utf8_take_escaped(&at, piece), stream);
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
		size_t length = utf8_size(text, UTF8_ENDED);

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
