/* SPDX-License-Identifier: MIT */
/* A command is one file that defines a struct command, and one row in main.c's table. */
#ifndef ACCELCTL_COMMAND_H
#define ACCELCTL_COMMAND_H

#include "options.h"
#include "print.h"

struct command {
	const char *name;
	const char *summary;  /* one line, for the tool's --help */
	const char *operands; /* as its synopsis shows them; NULL if it takes none */
	const char *details;  /* whole lines, for its own --help */
	const char *examples; /* likewise */
	unsigned options;     /* the OPTION() of each that it takes, besides --help and --version */

	/* Returns the exit status, having printed the reason if it is not 0. */
	int (*run)(const struct options *options);
};

extern const struct command bench_command;
extern const struct command doctor_command;
extern const struct command info_command;
extern const struct command list_command;
extern const struct command metrics_command;
extern const struct command opt_command;
extern const struct command ps_command;
extern const struct command run_command;
extern const struct command top_command;
extern const struct command topo_command;
extern const struct command trace_command;
extern const struct command validate_command;

#endif
