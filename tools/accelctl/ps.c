/* SPDX-License-Identifier: MIT */
/* ps and top. A rate takes two reports, so ps is one round of top. */
#include "ps.h"

#include "command.h"

#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define FIRST_INTERVAL (200 * ACCEL_MILLISECOND)
#define TOP_INTERVAL ACCEL_SECOND

#define TAB_WIDTH 8
#define CLEAR_SCREEN "\033[H\033[J"

static void pause_for(uint64_t ns)
{
	nanosleep(&(struct timespec){ (time_t)(ns / ACCEL_SECOND), (long)(ns % ACCEL_SECOND) },
		  NULL);
}

/* Replaces *report with the next. */
static int renew(const struct options *options, json_t **report)
{
	accel_stats *stats;
	json_t *next;

	if (ps_take(options, &stats))
		return EXIT_FAILURE;
	next = ps_describe(stats, *report);
	accel_stats_destroy(stats);
	json_decref(*report);
	*report = next;
	return next ? 0 : print_no_memory();
}

/* Takes a byte for a column, which can only cut too soon, and cuts between characters. */
static void put_cut(const char *line, size_t length, size_t columns)
{
	size_t indent = *line == '\t' ? TAB_WIDTH - 1 : 0;

	if (length + indent > columns) {
		length = columns > indent ? columns - indent : 0;
		while (length && (line[length] & 0xc0) == 0x80)
			length--;
	}
	printf("%.*s\n", (int)length, line);
}

/* What does not fit is left out, or the heading would scroll away. */
static int fill_screen(const json_t *report, bool in_full, struct winsize window)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);
	const char *line;
	const char *end;

	if (stream)
		ps_print(stream, report, in_full);
	if (!stream || fclose(stream)) {
		free(text);
		return print_no_memory();
	}
	fputs(CLEAR_SCREEN, stdout);
	for (line = text; --window.ws_row && (end = strchr(line, '\n')); line = end + 1)
		put_cut(line, (size_t)(end - line), window.ws_col);
	free(text);
	return 0;
}

static bool has_screen(struct winsize *window)
{
	return !ioctl(STDOUT_FILENO, TIOCGWINSZ, window) && window->ws_row && window->ws_col &&
	       strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

static int show(const struct options *options, json_t *report, bool redraw)
{
	struct winsize window;

	if (options->json)
		return print_json(stdout, json_incref(report));
	if (redraw && has_screen(&window))
		return fill_screen(report, options->pid, window);
	ps_print(stdout, report, options->pid);
	return 0;
}

static int show_once(const struct options *options)
{
	json_t *report = NULL;
	int status = renew(options, &report);

	if (!status && json_array_size(json_object_get(report, "devices"))) {
		pause_for(options->seconds_ns ?: FIRST_INTERVAL);
		status = renew(options, &report);
	}
	status = status ?: show(options, report, false);
	json_decref(report);
	return status;
}

static int show_repeatedly(const struct options *options)
{
	uint64_t interval = options->seconds_ns ?: TOP_INTERVAL;
	json_t *report = NULL;
	int status = renew(options, &report);

	for (uint64_t i = 0; !status && (!options->rounds || i < options->rounds); i++) {
		pause_for(i || interval < FIRST_INTERVAL ? interval : FIRST_INTERVAL);
		status = renew(options, &report) ?: show(options, report, true) ?: print_flush();
	}
	json_decref(report);
	return status;
}

const struct command ps_command = {
	.name = "ps",
	.summary = "list the processes that have a device open",
	.details = "Lists each open device of your processes, or as root of everyone's, with its\n"
		   "queues, load, memory, restarts and latest error. --pid adds the device's pid,\n"
		   "every queue and earlier errors. Rates are over --seconds, by default 0.2.\n",
	.examples = "  accelctl ps\n"
		    "  accelctl ps --pid 4242\n"
		    "  accelctl ps --json | jq '.devices[] | select(.restarts > 0) | .pid'\n",
	.options = OPTION(PID) | OPTION(SECONDS) | OPTION(JSON),
	.run = show_once,
};

const struct command top_command = {
	.name = "top",
	.summary = "watch those processes",
	.details = "Shows what ps does every --seconds, by default 1, until Ctrl-C or --count.\n"
		   "On a terminal each report replaces the last.\n",
	.examples = "  accelctl top\n"
		    "  accelctl top --pid 4242 --seconds 0.5\n"
		    "  accelctl top --json --count 60 | jq '.devices[0].rate'\n",
	.options = OPTION(PID) | OPTION(SECONDS) | OPTION(ROUNDS) | OPTION(JSON),
	.run = show_repeatedly,
};
