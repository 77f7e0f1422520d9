/* SPDX-License-Identifier: MIT */
#include "command.h"

static int run_bench(const struct options *options)
{
	return print_error("this build cannot measure a device");
}

const struct command bench_command = {
	.name = "bench",
	.summary = "measure a device's dispatch latency",
	.details = "Measures how long an empty kernel takes to submit and wait for.\n",
	.examples = "  accelctl bench\n"
		    "  accelctl bench --json\n",
	.options = OPTION(DEVICE) | OPTION(MODULE) | OPTION(JSON),
	.run = run_bench,
};
