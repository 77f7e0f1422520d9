/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "installed.h"
#include "measure.h"

#define TRIPS 100000
#define WAKES 1000
#define ROUNDS 9

enum figure {
	ROUND_TRIP_P50,
	ROUND_TRIP_P99,
	PIPELINED,
	WAKE_P50,
	OPEN,
	FIGURE_COUNT,
};

static const struct {
	const char *key;
	const char *label;
	const char *unit;
} figures[FIGURE_COUNT] = {
	[ROUND_TRIP_P50] = { "round_trip_p50_ns", "Round trip, median", "ns" },
	[ROUND_TRIP_P99] = { "round_trip_p99_ns", "Round trip, 99th percentile", "ns" },
	[PIPELINED] = { "pipelined_ns", "Each call, back to back", "ns" },
	[WAKE_P50] = { "wake_p50_ns", "Round trip, device asleep", "ns" },
	[OPEN] = { "open_ms", "Open to first result", "ms" },
};

static const char *measure_calls(struct subject *subject, double *values)
{
	static double samples[TRIPS];
	const char *failure = subject_round_trips(subject, samples, TRIPS);

	values[ROUND_TRIP_P50] = measure_percentile(samples, TRIPS, 0.5);
	values[ROUND_TRIP_P99] = measure_percentile(samples, TRIPS, 0.99);
	for (int i = 0; !failure && i < ROUNDS; i++)
		failure = subject_pipelined(subject, &samples[i]);
	values[PIPELINED] = measure_percentile(samples, ROUNDS, 0.5);
	if (!failure)
		failure = subject_wakes(subject, samples, WAKES);
	values[WAKE_P50] = measure_percentile(samples, WAKES, 0.5);
	return failure;
}

static const char *measure_all(const char *device, const char *module, double *values)
{
	struct subject subject;
	double opens[ROUNDS] = { 0 };
	const char *failure =
		subject_open(&subject, device, module) ?: measure_calls(&subject, values);

	subject_close(&subject);
	for (int i = 0; !failure && i < ROUNDS; i++)
		failure = measure_open(device, module, &opens[i]);
	values[OPEN] = measure_percentile(opens, ROUNDS, 0.5);
	return failure;
}

static int report_json(const double *values)
{
	json_t *report = json_object();

	for (int i = 0; i < FIGURE_COUNT; i++) {
		if (json_object_set_new(report, figures[i].key, json_real(values[i]))) {
			json_decref(report);
			return print_no_memory();
		}
	}
	return print_json(stdout, report);
}

static int run_bench(const struct options *options)
{
	char path[PATH_MAX];
	const char *module = options->module ?: installed_path("empty.so", path);
	double values[FIGURE_COUNT];
	const char *failure = module ? measure_all(options->device, module, values)
				     : "cannot tell where libaccel is installed; use --module";

	if (failure)
		return print_error("%s", failure);
	if (options->json)
		return report_json(values);
	for (int i = 0; i < FIGURE_COUNT; i++)
		print_line(stdout, "%-28s %9.1f %s", figures[i].label, values[i], figures[i].unit);
	return 0;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "measure a device's dispatch latency",
	.details =
		"Times an empty kernel with three buffers, through the public API. With --module\n"
		"it times that module's target `empty` instead. It takes a second or two.\n",
	.examples = "  accelctl bench\n"
		    "  accelctl -d soft:io=syscalls bench --json\n",
	.options = OPTION(DEVICE) | OPTION(MODULE) | OPTION(JSON),
	.run = run_bench,
};
