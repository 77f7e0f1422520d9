/* SPDX-License-Identifier: MIT */
/* The device's log: its latest lines of text, in its page, where they outlast a crash. */
#include "firmware/firmware.h"

void fw_log(struct fw *fw, const char *format, ...)
{
	struct accel_diagnostics *diagnostics = fw->diagnostics;
	struct accel_text_line *line;
	char text[sizeof(line->text)] = "";
	uint64_t index;
	va_list args;

	if (!diagnostics)
		return;
	va_start(args, format);
	port_format(text, sizeof(text), format, args);
	va_end(args);

	index = __atomic_fetch_add(&diagnostics->line_count, 1, __ATOMIC_RELAXED);
	line = &diagnostics->lines[index % ACCEL_TEXT_LINES];
	/* Pairs with the host, which reads count before and after it copies the line. */
	accel_announce(&line->count, 0);
	accel_publish(&line->time_ns, port_clock_ns());
	for (size_t i = 0; i < sizeof(text); i++)
		accel_publish(&line->text[i], text[i]);
	accel_publish(&line->count, index + 1);
}
