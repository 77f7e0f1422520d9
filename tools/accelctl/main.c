/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "nearest.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
	&list_command,	&info_command, &run_command,	  &opt_command,
	&bench_command, &topo_command, &validate_command, &doctor_command,
	&ps_command,	&top_command,  &metrics_command,  &trace_command,
	NULL,
};

static void print_tool_help(void)
{
	printf("Usage: accelctl [-d DEVICE] COMMAND [OPERAND]... [OPTION]...\n\n"
	       "Inspect accelerators and run kernels on them.\n\nCommands:\n");
	for (size_t i = 0; commands[i]; i++)
		printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
	printf("\nOptions may stand anywhere, and -- ends them:\n");
	options_describe(OPTION(DEVICE) | OPTION(JSON) | OPTION(HELP) | OPTION(VERSION));
	printf("\nExamples:\n"
	       "  accelctl info\n"
	       "  accelctl run matmul a.npy b.npy -o product.npy\n"
	       "  accelctl run scale x.npy -o y.npy --module ./scale.so\n"
	       "  accelctl run --help\n\n"
	       "The exit status is 0 on success, 1 on failure and 2 for a usage error.\n"
	       "See accelctl(1).\n");
}

static void print_command_help(const struct command *command)
{
	printf("Usage: accelctl %s", command->name);
	if (command->operands)
		printf(" %s", command->operands);
	printf(" [OPTION]...\n\n%s\nOptions:\n", command->details);
	options_describe(command->options | OPTION(HELP));
	printf("\nExamples:\n%s", command->examples);
}

static int find_command(const char *name, const struct command **command)
{
	struct nearest nearest = { .word = name, .length = strlen(name) };

	for (size_t i = 0; commands[i]; i++) {
		*command = commands[i];
		if (!strcmp(name, commands[i]->name))
			return 0;
		nearest_offer(&nearest, commands[i]->name);
	}
	if (nearest.best)
		return print_usage_error("unknown command '%s'; did you mean '%s'?", name,
					 nearest.best);
	return print_usage_error("unknown command '%s'", name);
}

/* Sets *command once it is known, also if it then fails. */
static int dispatch(const struct options *options, const struct command **command)
{
	const char *name = options->command;
	bool help = options->given & OPTION(HELP);
	const struct command *found;

	if (options->given & OPTION(VERSION)) {
		printf("accelctl %s (libaccel %s)\n", ACCEL_VERSION, accel_version());
		return 0;
	}
	if (name && !strcmp(name, "help")) {
		name = options->operands.at[0];
		help = true;
	}
	if (!name && !help)
		return print_usage_error("no command is given");
	if (!name) {
		print_tool_help();
		return 0;
	}
	if (find_command(name, &found))
		return EXIT_USAGE;
	*command = found;
	if (help) {
		print_command_help(found);
		return 0;
	}
	if (options_check(options, found->options))
		return EXIT_USAGE;
	if (!found->operands && options->operands.count)
		return print_usage_error("%s takes no operands, but '%s' is given", name,
					 options->operands.at[0]);
	return found->run(options);
}

/*
 * Were a standard descriptor left closed, the next open would take its number, and our output
 * could land in device memory. The stand-in faces the wrong way, so that using it still fails.
 */
static int reserve_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		int mode = fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;

		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", mode) < 0)
			return print_error("/dev/null: %s", strerror(errno));
	}
	return 0;
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	struct options options;
	int status;

	setvbuf(stderr, NULL, _IOLBF, 0);
	/* A write that fails is then reported and undone like any other failure. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (reserve_standard_fds())
		return EXIT_FAILURE;

	status = options_parse(argc, argv, &options) ?: dispatch(&options, &command);
	if (status == EXIT_USAGE && command)
		fprintf(stderr, "Try 'accelctl %s --help'.\n", command->name);
	else if (status == EXIT_USAGE)
		fprintf(stderr, "Try 'accelctl --help'.\n");
	options_free(&options);
	return status ?: print_flush();
}
