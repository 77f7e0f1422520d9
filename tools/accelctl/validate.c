/* SPDX-License-Identifier: MIT */
/* The conformance suite is a program of its own, so that the other commands need no CUnit. */
#include "command.h"
#include "installed.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int run_suite(const struct options *options)
{
	char **argv = options->argv;
	char path[PATH_MAX];
	size_t count = 1;

	if (!installed_path("validate/conformance", path))
		return print_error("cannot tell where libaccel is installed");
	for (size_t i = 1; argv[i]; i++) {
		if (argv[i] != options->command)
			argv[count++] = argv[i];
	}
	argv[count] = NULL;
	execv(path, argv);
	if (errno == ENOENT)
		return print_error("the conformance suite is not at %s; in a checkout, "
				   "`make conformance` builds it",
				   path);
	return print_error("%s: %s", path, strerror(errno));
}

const struct command validate_command = {
	.name = "validate",
	.summary = "run the conformance suite on a device",
	.details = "Runs each case in a process of its own, for at most 120 s or --timeout. A case "
		   "is\n"
		   "skipped only for a capability that the device lacks. An absent device or an\n"
		   "unexpected restart is a failure. Each round of --repeat takes the next seed.\n",
	.examples =
		"  accelctl validate\n"
		"  accelctl validate --filter 'memory.*' --repeat 100 --seed 7\n"
		"  accelctl -d soft:memory=discrete validate --destructive --junit report.xml\n",
	.options = VALIDATE_OPTIONS,
	.run = run_suite,
};
