/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "ps.h"

static int print_text(const accel_stats *stats)
{
	char *text;

	if (accel_stats_print_metrics(stats, &text, NULL))
		return print_library_error();
	fputs(text, stdout);
	free(text);
	return 0;
}

static int show_metrics(const struct options *options)
{
	accel_stats *stats;
	int status;

	if (ps_take(options, &stats))
		return EXIT_FAILURE;
	status = options->json ? print_json(stdout, ps_describe(stats, NULL)) : print_text(stats);
	accel_stats_destroy(stats);
	return status;
}

const struct command metrics_command = {
	.name = "metrics",
	.summary = "print their figures for Prometheus",
	.details =
		"Prints the counters and gauges of the processes that ps lists, in Prometheus's\n"
		"text format. With --json it prints what ps does, without the rates.\n",
	.examples = "  accelctl metrics\n"
		    "  accelctl metrics --pid 4242 | grep restarts\n"
		    "  accelctl metrics > accel.new && mv accel.new accel.prom\n",
	.options = OPTION(PID) | OPTION(JSON),
	.run = show_metrics,
};
