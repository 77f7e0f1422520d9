/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "hlo_file.h"

#include <string.h>
#include <unistd.h>

/* Adds an entry to *passes for each. */
static int run_passes(const struct options *options, accel_hlo *hlo, json_t **passes)
{
	for (size_t i = 0; i < options->passes.count; i++) {
		bool changed;
		accel_status status =
			accel_hlo_run_pass(hlo, options->passes.at[i], options->threads.at,
					   options->threads.count, &changed);

		if (status == ACCEL_NOT_FOUND)
			return print_usage_error("%s", accel_error_message());
		if (status)
			return hlo_file_error(options->operands.at[0]);
		json_append(passes, json_pack("{s:s, s:b}", "name", options->passes.at[i],
					      "changed", changed));
	}
	return 0;
}

/* Strings in the program are the user's, so a terminal gets them escaped. */
static int print_program(const struct options *options, const accel_hlo *hlo, json_t *passes)
{
	int status = 0;
	char *text;
	size_t size;

	if (accel_hlo_print(hlo, &text, &size))
		return print_library_error();
	if (options->json) {
		status = print_json(stdout, json_pack("{s:O, s:o}", "passes", passes, "program",
						      json_text(text)));
	} else if (isatty(STDOUT_FILENO)) {
		for (char *rest = text; *rest;)
			print_line(stdout, "%s", strsep(&rest, "\n"));
	} else {
		fwrite(text, 1, size, stdout);
	}
	free(text);
	return status;
}

static int optimise(const struct options *options)
{
	accel_hlo *hlo;

	if (options->operands.count != 1)
		return print_usage_error("opt takes one program, but %zu are given",
					 options->operands.count);

	json_t *passes = json_array();
	int status = hlo_file_read(options->operands.at[0], &hlo);

	if (!status)
		status = run_passes(options, hlo, &passes) ?: print_program(options, hlo, passes);
	json_decref(passes);
	accel_hlo_destroy(hlo);
	return status;
}

const struct command opt_command = {
	.name = "opt",
	.summary = "rewrite an HLO program and print it",
	.operands = "PROGRAM.hlo",
	.details = "Reads XLA's HLO text, applies each --pass in turn and prints the result.\n"
		   "- is standard input. The passes, in the order in which they are meant to run:\n"
		   "  host-compute-to-async\n"
		   "  host-offloading-prepare-elide-move-to-host\n"
		   "  host-offloading-prepare-convert-to-custom-call\n",
	.examples = "  accelctl opt program.hlo\n"
		    "  accelctl opt --pass host-compute-to-async --thread main program.hlo\n",
	/* -d changes nothing here, but a script may put it before every command. */
	.options = OPTION(DEVICE) | OPTION(PASS) | OPTION(THREAD) | OPTION(JSON),
	.run = optimise,
};
