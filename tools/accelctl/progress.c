/* SPDX-License-Identifier: MIT */
#include "progress.h"

#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define INTERVAL (200 * ACCEL_MILLISECOND)

#define ERASE_LINE "\r\033[K"

/* Not from the background, where it would write over the prompt. */
static bool is_watched(void)
{
	const char *terminal = getenv("TERM");
	pid_t group = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && (group < 0 || group == getpgrp()) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}

struct progress progress_start(const char *name)
{
	uint64_t now = measure_now();

	return (struct progress){ name, now, now + INTERVAL };
}

/* A line that wraps cannot be erased, so the name is cut to fit, and has a column for each byte. */
static void draw(const char *figures, const char *name)
{
	struct winsize window = { 0 };
	char line[256];

	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	snprintf(line, sizeof(line), "%s%s", figures, name);
	for (char *at = line; *at; at++) {
		if (*at < ' ' || *at > '~')
			*at = '?';
	}
	fprintf(stderr, ERASE_LINE "%.*s", (window.ws_col ?: 80) - 1, line);
}

accel_status progress_show(void *context, uint64_t done, uint64_t total)
{
	struct progress *progress = context;
	uint64_t now = measure_now();
	char figures[96];

	if (now < progress->due)
		return ACCEL_OK;
	progress->due = now + INTERVAL;
	if (!is_watched())
		return ACCEL_OK;
	snprintf(figures, sizeof(figures),
		 "%3.0f%% of %.0f MiB at %.2f GB/s: ", 100.0 * (double)done / (double)total,
		 (double)total / (1 << 20), (double)done / (double)(now - progress->began));
	draw(figures, progress->name);
	progress->shown = true;
	return ACCEL_OK;
}

void progress_end(const struct progress *progress)
{
	if (progress->shown)
		fputs(ERASE_LINE, stderr);
}
